"""The one fold, from a crawl's stored values to its results, and what processors make of those."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from spidey_project.errors import SpideyError, describe
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.findings import Finding, sift
from spidey_project.processors.keeping import StoredValues
from spidey_project.processors.registry import Processors


@dataclass(frozen=True)
class _Values:
    """One processor's values. Each pass streams them from the store again."""

    kept: StoredValues
    name: str
    processor: Processor[Any]
    crawl: StoredCrawl

    def __iter__(self) -> Iterator[Any]:
        return self.kept.read(self.name, self.processor, self.crawl.view)


@dataclass(frozen=True)
class Results:
    """Each processor's result. Every method raises SpideyError, naming the processor, if one fails."""

    crawl: StoredCrawl
    processors: Processors
    by_name: dict[str, Any]
    kept: StoredValues = field(default_factory=StoredValues)

    @classmethod
    def fold(cls, crawl: StoredCrawl, processors: Processors, kept: StoredValues) -> "Results":
        results = cls(crawl, processors, {}, kept)
        for name, processor in processors.items():
            own = results.crawl_for(name)
            with _blamed(name, "combine its values"):
                folded = processor.monoid.fold(iter(processor.review_values(own.values, own)))
                results.by_name[name] = processor.finish_result(folded, own)
        return results

    def crawl_for(self, name: str) -> StoredCrawl:
        """Give the crawl with that processor's values."""
        return replace(self.crawl, values=_Values(self.kept, name, self.processors[name], self.crawl))

    def encoded(self, name: str) -> Any:
        with _blamed(name, "encode its result"):
            return self.processors[name].encode_result(self.by_name[name])

    def findings(self) -> list[Finding] | None:
        """The findings of all processors, or None if none of them looks for any."""
        lists = []
        for name, processor in self.processors.items():
            with _blamed(name, "list its findings"):
                found = processor.list_findings(self.by_name[name], self.crawl_for(name))
                if found is not None:
                    lists.append([finding.checked() for finding in found])
        return sift(lists) if lists else None

    def links(self) -> Iterator[str]:
        for name, processor in self.processors.items():
            with _blamed(name, "list its links"):
                yield from processor.list_links(self.crawl_for(name))

    def summaries(self) -> list[Summary]:
        summaries = []
        for name, processor in self.processors.items():
            with _blamed(name, "summarize its result"):
                summary = processor.summarize_result(self.by_name[name], self.crawl_for(name))
            if summary:
                summaries.append(summary)
        return summaries

    def write_files(self) -> None:
        for name, processor in self.processors.items():
            with _blamed(name, "write its files"):
                processor.write_files(self.by_name[name], self.crawl_for(name))


@contextmanager
def _blamed(name: str, step: str) -> Iterator[None]:
    try:
        yield
    except SpideyError:
        raise
    except Exception as error:
        raise SpideyError(f"the processor {name!r} failed to {step}: {describe(error)}") from error
