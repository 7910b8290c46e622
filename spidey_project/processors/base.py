"""The one interface of every processor, built in or not."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

from spidey_project.base.net.responses import ContentType, HttpResponse
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import BODIES, PIECES, Page
from spidey_project.processors.findings import Finding
from spidey_project.processors.monoids import Monoid
from spidey_project.processors.sitemaps import SitemapCoverage, sitemap_coverage
from spidey_project.readers.documents import Part
from spidey_project.store.bodies import read_pieces
from spidey_project.store.packing import decompress
from spidey_project.store.view import CrawlView

T = TypeVar("T")


class CrawledPage(NamedTuple):
    """One of the `pages` of report.json."""

    url: str
    depth: int
    state: str
    status: int | None
    content_type: str | None
    redirect_to: str | None
    error: str | None


def _crawled(page: Page) -> CrawledPage:
    job, outcome = page
    state, target = outcome.state.value, outcome.redirect_to or None
    return CrawledPage(job.url, job.depth, state, outcome.status, outcome.content_type, target, outcome.error)


@dataclass(frozen=True)
class StoredCrawl:
    """A crawl as the steps after the last page see it. Of its fields, only `config` is public."""

    config: SpideyConfig
    view: CrawlView
    # Each processor's values, by its `id`, since it need not be hashable.
    streams: Mapping[int, Iterable[Any]] = field(default_factory=dict)
    # What a processor has decoded, by its name. It is dropped when the fold ends.
    at_hand: dict[str, Iterable[Any]] = field(default_factory=dict)

    @property
    def complete(self) -> bool:
        return self.view.crawl.complete

    @property
    def folder(self) -> Path:
        """Where a processor's files belong: beside the reports, or where those would be."""
        return Path(self.config.output_dir or Path("spidey-out", self.view.crawl.id)).absolute()

    def pages(self) -> Iterator[CrawledPage]:
        """Stream the pages in crawl order."""
        return map(_crawled, self.view.own_pages())

    def external_pages(self) -> Iterator[CrawledPage]:
        """Stream the URLs that were requested only for their status, in crawl order."""
        return (_crawled(page) for page in self.view.visits() if page.job.external)

    def values(self, processor: "Processor[Any]") -> Iterable[Any]:
        """Give a processor's values in crawl order. Each pass streams them from the store again."""
        return self.streams[id(processor)]

    @cached_property
    def sitemap(self) -> SitemapCoverage | None:
        """What the site's sitemaps list, or None for a crawl that has nothing to do with sitemaps."""
        return sitemap_coverage(self.config, self.view)

    def bodies(self) -> Iterator[tuple[str, bytes]]:
        """The URL and body of each page that a processor asked to keep, in crawl order."""
        return ((url, b"".join(pieces)) for url, pieces in self.bodies_in_pieces())

    def bodies_in_pieces(self) -> Iterator[tuple[str, Iterable[bytes]]]:
        """The same, in little memory. It is not public."""
        store, pages = self.view.store, self.view.pages()
        kept = ((place, read_pieces(store.cache, keys)) for place, keys in self.view.values(PIECES))
        older = ((place, iter([decompress(body)])) for place, body in store.jobs.values(self.view.crawl.id, BODIES))
        for place, pieces in heapq.merge(kept, older, key=itemgetter(0)):
            yield next(job.url for job, _ in pages if job.place == place), pieces


class Summary(NamedTuple):
    """A result in brief: a line for the terminal, and perhaps a bar chart for the HTML report."""

    line: str
    chart_title: str = ""
    chart_rows: Sequence[tuple[str, int]] = ()


class Notice(NamedTuple):
    """Something worth mending that is no broken link. It fails a run only under `strict`."""

    kind: str
    urls: Sequence[str]
    message: str


class Processor(Generic[T]):
    """Maps each response to a value. `monoid` combines the values in crawl order.

    Only `monoid` and `apply` are required. The other steps stand in the order in which they run.
    """

    name: str = ""
    monoid: Monoid[T]
    # Its values are JSON data and an empty one adds nothing, so they are stored without being checked.
    has_plain_values = False
    # It is applied after the others, so that a page that fails in one of them leaves nothing behind.
    has_side_effects = False
    # It is applied to redirects too. They have no body.
    sees_redirects = False
    # The next three are not public. This is what it needs from the page's one parse.
    document_parts = Part.NONE
    # It only saves the bodies that it wants, and gets them by `pieces_of`.
    takes_pieces = False
    # Its values depend on nothing but what `engine.unchanged` takes the digest of, so an earlier run's will do.
    is_repeatable = False

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        """Make the instance that serves one crawl."""
        return cls()

    def wants_body(self, content_type: ContentType) -> bool:
        """A body with no links in it is downloaded only if a processor wants it."""
        return True

    async def apply(self, url: str, response: HttpResponse) -> T:
        """Give the value of one page. This runs on the event loop, and again if a crash loses the value."""
        raise NotImplementedError

    def keeps_body(self, response: HttpResponse) -> bool:
        """Say whether to store the body with its page, for `StoredCrawl.bodies`."""
        return False

    def encode(self, value: T) -> Any:
        """Give `value` as JSON data, for the store."""
        return value

    def decode(self, data: Any) -> T:
        """Undo `encode`."""
        # A Counter equals the dict that it comes back as, but combines in other ways.
        value: T = Counter(data) if isinstance(self.monoid.identity(), Counter) else data  # type: ignore[assignment]
        return value

    def review_values(self, values: Iterable[Any], crawl: StoredCrawl) -> Iterable[T]:
        """Give what is to be folded, now that all pages are known. `values` can be read more than once."""
        return values

    def finish_result(self, folded: T, crawl: StoredCrawl) -> Any:
        """Make the result from the folded value."""
        return folded

    def encode_result(self, result: Any) -> Any:
        """Give the result as JSON data, for report.json."""
        return self.encode(result)

    def list_findings(self, result: Any, crawl: StoredCrawl) -> Iterable[Finding] | None:
        """Give the faults that belong in every report, or None if this processor looks for none."""
        return None

    def list_notices(self, result: Any, crawl: StoredCrawl) -> Iterable[Notice]:
        """Give the advice that belongs in the reports."""
        return ()

    def list_links(self, crawl: StoredCrawl) -> Iterable[str]:
        """Give the links that it judged, where those differ from the crawl's by a fragment or by being invalid."""
        return ()

    def summarize_result(self, result: Any, crawl: StoredCrawl) -> Summary | None:
        """Give the result in brief, for people."""
        return None

    def reserve_files(self, result: Any, crawl: StoredCrawl) -> Iterable[str]:
        """Name its files among the reports, and raise ClashError if any other is in the way. It is not public."""
        return ()

    def write_files(self, result: Any, crawl: StoredCrawl) -> None:
        """Put in place whatever the crawl yields besides its reports."""
