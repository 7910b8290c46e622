"""The one fold, from a crawl's stored values to its results, and what processors make of those."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from spidey_project.base.errors import SpideyError, describe
from spidey_project.processors.base import Notice, Processor, StoredCrawl, Summary
from spidey_project.processors.findings import Finding, sift
from spidey_project.processors.keeping import StoredValues
from spidey_project.processors.registry import Processors
from spidey_project.store.view import CrawlView


@dataclass(frozen=True)
class _Values:
    """One processor's values. Each pass streams them from the store again."""

    kept: StoredValues
    name: str
    processor: Processor[Any]
    view: CrawlView

    def __iter__(self) -> Iterator[Any]:
        return self.kept.read(self.name, self.processor, self.view)


@dataclass(frozen=True)
class Results:
    """Each processor's result. Every method raises SpideyError, naming the processor, if one fails."""

    crawl: StoredCrawl
    processors: Processors
    by_name: dict[str, Any]

    @classmethod
    def fold(cls, crawl: StoredCrawl, processors: Processors, kept: StoredValues) -> "Results":
        streams = {id(each): _Values(kept, name, each, crawl.view) for name, each in processors.items()}
        crawl = replace(crawl, streams=streams)
        by_name = {}
        for name, processor in processors.items():
            with _blamed(name, "combine its values"):
                values = processor.review_values(crawl.values(processor), crawl)
                folded = processor.monoid.fold(iter(values))
                by_name[name] = processor.finish_result(folded, crawl)
        return cls(crawl, processors, by_name)

    def encoded(self, name: str) -> Any:
        with _blamed(name, "encode its result"):
            return self.processors[name].encode_result(self.by_name[name])

    def findings(self) -> list[Finding] | None:
        """The findings of all processors, or None if none of them looks for any."""
        lists = []
        for name, processor in self.processors.items():
            with _blamed(name, "list its findings"):
                found = processor.list_findings(self.by_name[name], self.crawl)
                if found is not None:
                    lists.append([finding.checked() for finding in found])
        return sift(lists) if lists else None

    def notices(self) -> list[Notice]:
        notices = []
        for name, processor in self.processors.items():
            with _blamed(name, "list its notices"):
                for kind, urls, message in processor.list_notices(self.by_name[name], self.crawl):
                    notices.append(Notice(kind, list(urls), message))
        return notices

    def links(self) -> Iterator[str]:
        for name, processor in self.processors.items():
            with _blamed(name, "list its links"):
                yield from processor.list_links(self.crawl)

    def summaries(self) -> list[Summary]:
        summaries = []
        for name, processor in self.processors.items():
            with _blamed(name, "summarize its result"):
                summary = processor.summarize_result(self.by_name[name], self.crawl)
            if summary:
                summaries.append(summary)
        return summaries

    def reserve_files(self) -> list[str]:
        names: list[str] = []
        for name, processor in self.processors.items():
            with _blamed(name, "name its files"):
                names += processor.reserve_files(self.by_name[name], self.crawl)
        return names

    def write_files(self) -> None:
        for name, processor in self.processors.items():
            with _blamed(name, "write its files"):
                processor.write_files(self.by_name[name], self.crawl)


@contextmanager
def _blamed(name: str, step: str) -> Iterator[None]:
    try:
        yield
    except SpideyError:
        raise
    except Exception as error:
        raise SpideyError(f"the processor {name!r} failed to {step}: {describe(error)}") from error
