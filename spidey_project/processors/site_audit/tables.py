"""The rows of pages.csv, links.csv and redirects.csv. Those of pages and links stream from the store."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from spidey_project.processors.base import CrawledPage
from spidey_project.processors.site_audit.indexing import Indexing
from spidey_project.processors.site_audit.reading import PageFacts
from spidey_project.processors.site_audit.redirects import Answers, Chain
from spidey_project.processors.site_audit.survey import targets_of

Rows = Iterator[Sequence[object]]

_PAGE_COLUMNS = (
    "url,status,content_type,bytes,depth,title,description,h1,canonical,indexable,language,words,inlinks,outlinks"
)


def page_rows(
    pages: Iterable[CrawledPage], facts: Iterator[PageFacts], indexing: Indexing, inlinks: Mapping[str, int]
) -> Rows:
    yield _PAGE_COLUMNS.split(",")
    for page, known in _paired(pages, facts):
        yield (
            page.url,
            page.status or page.error,
            page.content_type,
            known.size,
            page.depth,
            known.title,
            known.description,
            known.h1,
            next(iter(known.canonicals), known.invalid_canonical),
            str(indexing.is_indexable(page.url)).lower(),
            known.language,
            known.words,
            inlinks.get(page.url, 0),
            len(targets_of(known)),
        )


def link_rows(facts: Iterable[PageFacts]) -> Rows:
    yield "page", "target", "text", "rel"
    for page in facts:
        for link in page.links:
            yield page.url, *link


def redirect_rows(chains: Iterable[Chain], answers: Answers) -> Rows:
    yield "start", "end", "hops", "status"
    for chain in chains:
        start, end = chain.urls[0], chain.urls[-1]
        yield start, end, chain.hops, "redirect-loop" if chain.is_endless else answers.status_of(end)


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
