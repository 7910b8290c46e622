"""What the link checker stores of each page, and reading that back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from spidey_project.options.config import LINK_CHECKER
from spidey_project.plan.jobs import Page
from spidey_project.processors.base import StoredCrawl
from spidey_project.readers.documents import References
from spidey_project.store.packing import unpack
from spidey_project.store.view import CrawlView

# This many links and anchors take about 100 MB.
_MOST_KEPT = 500_000


class PageLinks(NamedTuple):
    """What the link checker stores of a page. It is stored by position, so a new field goes last."""

    url: str
    references: References
    # None if links into the page can't be checked.
    anchors: list[str] | None
    refresh_to: str = ""
    is_soft_404: bool = False
    is_external: bool = False
    title: str = ""

    def to_stored(self) -> list[Any]:
        return [self.url, vars(self.references) | {"rels": ""}, *self[2:]]

    @classmethod
    def from_stored(cls, stored: Sequence[Any]) -> "PageLinks":
        url, references, *rest = stored
        if "targets" in references:
            return cls(url, References(**references), *rest)
        # Store format 2 has a row for each reference.
        return cls(url, References.of(_rows_of_format_3(references) if "urls" in references else references), *rest)


def _rows_of_format_3(columns: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    urls, texts = (each.split("\n") if isinstance(each, str) else each for each in (columns["urls"], columns["texts"]))
    invalid = set(columns.get("invalid", ()))
    return ((*row, place not in invalid) for place, row in enumerate(zip(urls, texts, columns["lines"], strict=True)))


class KeptPages:
    """The pages' links, to be gone through several times. Unless the site is large, they are decoded only once."""

    def __init__(self, values: Iterable[list[Any]]) -> None:
        self._values = values
        self._kept: list[PageLinks] | None = None

    def __iter__(self) -> Iterator[PageLinks]:
        return self._decode() if self._kept is None else iter(self._kept)

    def _decode(self) -> Iterator[PageLinks]:
        kept, size = [], 0
        for page in _pages(self._values):
            size += 1 + len(page.references) + len(page.anchors or ())
            if size <= _MOST_KEPT:
                kept.append(page)
            else:
                kept.clear()
            yield page
        if size <= _MOST_KEPT:
            self._kept = kept


def stored_pages(crawl: StoredCrawl) -> Iterable[PageLinks]:
    return crawl.at_hand.get(LINK_CHECKER) or _pages(value for _, value in crawl.view.values(LINK_CHECKER))


def stored_page(page: Page, view: CrawlView) -> PageLinks | None:
    stored = view.store.jobs.values(view.crawl.id, LINK_CHECKER, page.job.place, page.job.place + 1)
    return next(_pages(unpack(data) for _, data in stored), None)


def _pages(values: Iterable[list[Any]]) -> Iterator[PageLinks]:
    return map(PageLinks.from_stored, chain.from_iterable(values))
