"""The rows of pages.csv, links.csv and redirects.csv. Those of pages and links stream from the store."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence

from spidey_project.base.net.urls import is_file
from spidey_project.plan.folders import Folders
from spidey_project.plan.outcomes import destination
from spidey_project.processors.base import CrawledPage, StoredCrawl
from spidey_project.processors.site_audit.indexing import Indexing, without_index_file
from spidey_project.processors.site_audit.redirects import Answers, Chain
from spidey_project.processors.site_audit.survey import PageFacts, targets_of

Rows = Iterator[Sequence[object]]

_PAGE_COLUMNS = (
    "url,status,content_type,bytes,depth,title,description,h1,canonical,indexable,language,words,inlinks,outlinks"
)
_HOMES = ("index.html", "index.htm", "README.md")


class Tables:
    def __init__(self, crawl: StoredCrawl, answers: Answers) -> None:
        self._crawl = crawl
        self._answers = answers
        self._folders = Folders(crawl.config)

    def page_rows(self, facts: Iterator[PageFacts], indexing: Indexing, inlinks: Mapping[str, int]) -> Rows:
        depths = Depths(self._crawl)
        pages = (page for page in self._crawl.pages() if self._answers.respelt(page.url) == page.url)
        yield _PAGE_COLUMNS.split(",")
        for page, known in _paired(pages, facts):
            yield (
                self.public(page.url),
                page.status or page.error,
                page.content_type,
                known.size,
                depths.of(page.url, page.depth),
                known.title,
                known.description,
                known.h1,
                self.public(known.canonicals[0]) if known.canonicals else known.invalid_canonical,
                str(indexing.is_indexable(page.url)).lower(),
                known.language,
                known.words,
                inlinks.get(page.url, 0),
                len(targets_of(known, self._answers.respelt)),
            )

    def link_rows(self, facts: Iterable[PageFacts]) -> Rows:
        yield "page", "target", "text", "rel"
        for page in facts:
            source = self.public(page.url)
            for target, text, rel in page.links:
                yield source, self.public(target), text, rel

    def redirect_rows(self, chains: Iterable[Chain]) -> Rows:
        yield "start", "end", "hops", "status"
        for chain in chains:
            start, end = chain.urls[0], chain.urls[-1]
            status = "redirect-loop" if chain.is_endless else self._answers.status_of(end)
            yield self.public(start), self.public(end), chain.hops, status

    def public(self, url: str) -> str:
        """Give a file by one URL, however the link spells it. Under `base_url`, that is the one that it will have."""
        if not is_file(url):
            return url
        page, hash_sign, fragment = url.partition("#")
        page = self._answers.respelt(page)
        if self._folders.site:
            page = without_index_file(self._folders.public_url(page))
        return page + hash_sign + fragment


def _paired(pages: Iterable[CrawledPage], facts: Iterator[PageFacts]) -> Iterator[tuple[CrawledPage, PageFacts]]:
    """Both come in nearly the same order, and only a fetched page has facts."""
    # A cookie walk puts a page before its value, and workers may commit between the two reads.
    early: dict[str, PageFacts] = {}
    for page in pages:
        if page.state == "fetched" and page.url not in early:
            for each in facts:
                early[each.url] = each
                if each.url == page.url:
                    break
        yield page, early.pop(page.url, PageFacts(page.url))


class Depths:
    """How many clicks lead to a page. A folder's files are all listed at once, so their jobs' depths do not tell."""

    def __init__(self, crawl: StoredCrawl) -> None:
        self._of_files = _click_depths(crawl) if crawl.config.path else {}

    def of(self, url: str, job_depth: int) -> int | None:
        """A file that no link leads to has none."""
        return self._of_files.get(url) if is_file(url) else job_depth


def _click_depths(crawl: StoredCrawl) -> dict[str, int]:
    view, redirects = crawl.view, crawl.view.redirects()
    places = {job.url: job.place for job, _ in view.own_pages()}
    ends = {url: places.get(destination(url, redirects) or "", place) for url, place in places.items()}
    # A large site has millions of links.
    links = {place: array("q", (ends[url] for url in urls if url in ends)) for place, urls in view.links()}
    starts = [*crawl.config.starts, *(folder + name for folder in crawl.config.path for name in _HOMES)]
    depths = {ends[url]: 0 for url in starts if url in ends}
    waiting = deque(depths)
    while waiting:
        place = waiting.popleft()
        for target in links.get(place, ()):
            if target not in depths:
                depths[target] = depths[place] + 1
                waiting.append(target)
    return {url: depths[end] for url, end in ends.items() if end in depths}
