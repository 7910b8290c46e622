"""How the pages' values wait for the fold."""

from collections.abc import Iterator
from typing import Any

from spidey_project.base.errors import SpideyError, describe
from spidey_project.base.net.urls import without_fragment
from spidey_project.plan import jobs
from spidey_project.processors.base import Processor
from spidey_project.readers.documents import Document, Sign
from spidey_project.store.packing import compress, decode, encode, pack
from spidey_project.store.view import CrawlView


class StoredValues:
    """Values go into the store as JSON."""

    def keep(self, name: str, processor: Processor[Any], value: Any) -> bytes | None:
        """Give what to compress and commit for `value`. Raises SpideyError if it would not come back equal."""
        if processor.has_plain_values:
            return encode(value) if value else None
        return self._encode(name, processor, value)

    def read(self, name: str, processor: Processor[Any], view: CrawlView) -> Iterator[Any]:
        """Stream the committed values in crawl order."""
        for _, data in view.values(name):
            yield data if processor.has_plain_values else self._restore(processor, data)

    def _encode(self, name: str, processor: Processor[Any], value: Any) -> bytes:
        try:
            data = encode(processor.encode(value))
            if processor.decode(decode(data)) == value:
                return data
            problem = "it would not come back equal"
        except Exception as error:
            problem = describe(error)
        raise SpideyError(
            f"the processor {name!r} gave a {type(value).__name__} that can't be stored as JSON ({problem}); "
            "define its encode and decode methods"
        )

    def _restore(self, processor: Processor[Any], data: Any) -> Any:
        return processor.decode(data)


class LiveValues(StoredValues):
    """For a library call with no store: values stay the objects they are, and a number is committed."""

    def __init__(self) -> None:
        self._values: list[Any] = []

    def _encode(self, name: str, processor: Processor[Any], value: Any) -> bytes:
        self._values.append(value)
        return encode(len(self._values) - 1)

    def _restore(self, processor: Processor[Any], data: Any) -> Any:
        return self._values[data]


def own_values(job: jobs.Job, document: Document) -> dict[str, bytes]:
    """Give what the planner and the reports need of a page, whichever processors run."""
    if job.external and not job.is_sitemap:
        # The anchors of an empty shell are not those that a visitor gets.
        if Sign.SCRIPT_ONLY in document.signs:
            return {}
        return {jobs.ANCHORS: pack([job.url, document.anchors, document.refresh_to])}
    lines = {
        jobs.LINKS: document.links,
        jobs.UNSAFE_LINKS: document.unsafe_links,
        jobs.IGNORED_LINKS: document.ignored_links,
        jobs.ASSETS: document.assets,
        jobs.STRAYS: document.strays,
        jobs.SIGNS: document.signs,
        jobs.FORWARDS_TO: [without_fragment(document.forwards_to)] if document.forwards_to else (),
    }
    values = {}
    if document.sitemap:
        values[jobs.SITEMAP] = pack(document.sitemap)
        lines[jobs.SITEMAPS] = [without_fragment(each.url) for each in document.sitemap.sitemaps if each.valid]
    return values | {name: compress("\n".join(each).encode()) for name, each in lines.items() if each}
