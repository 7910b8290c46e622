"""Every URL of a crawl with the links between them, in memory, so that any order and filter is quick."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from spidey_project.base.net.urls import without_fragment
from spidey_project.options.config import LINK_CHECKER
from spidey_project.plan.jobs import Outcome, Page, State
from spidey_project.plan.outcomes import is_spelling
from spidey_project.processors.page_links import PageLinks
from spidey_project.processors.site_audit.tables import Depths
from spidey_project.reports.census import kind_of
from spidey_project.reports.model import Report
from spidey_project.reports.text import address, searchable

# The columns by which the table can be sorted.
COLUMNS = {
    "url": "URL",
    "status": "Status",
    "type": "Type",
    "depth": "Depth",
    "inlinks": "Links in",
    "outlinks": "Links out",
    "bad_links": "Bad links",
}


class Row(NamedTuple):
    url: str
    # The status code, or else a word for why there is none.
    status: str
    type: str
    # None for a file that no link leads to.
    depth: int | None
    inlinks: int
    outlinks: int
    bad_links: int
    # One of GROUPS.
    group: str
    has_notice: bool
    # What a search looks in.
    text: str


class Group(NamedTuple):
    label: str
    has: Callable[[Row], bool]


def _group(name: str, label: str) -> tuple[str, Group]:
    return name, Group(label, lambda row: row.group == name)


GROUPS = dict(
    [
        ("", Group("All of the site", lambda row: row.group != "external")),
        _group("html", "HTML pages"),
        _group("files", "Other files"),
        _group("redirect", "Redirects"),
        _group("errors", "Errors"),
        _group("blocked", "Blocked"),
        _group("ready", "Not reached"),
        ("bad", Group("With bad links", lambda row: row.bad_links > 0)),
        ("noticed", Group("With notices", lambda row: row.has_notice)),
        _group("external", "On other sites"),
    ]
)


def status_of(outcome: Outcome) -> str:
    return str(outcome.error or outcome.status or "not reached")


class PageTable:
    def __init__(self, report: Report) -> None:
        crawl = report.results.crawl
        visits = list(report.view.visits())
        spellings = {page.job.url: page.outcome.redirect_to for page in visits if is_spelling(page)}
        pages = [page for page in visits if page.job.url not in spellings]
        self._numbers = {page.job.url: number for number, page in enumerate(pages)}
        # The numbers of the pages that link or redirect to each. A large site has millions of links.
        self._sources = [array("I") for _ in pages]
        outlinks = self._read_links(report, pages, spellings)
        inlinks = list(map(len, self._sources))
        for number, page in enumerate(pages):
            if page.outcome.location:
                self._add_source(number, [page.outcome.redirect_to])
        depths = Depths(crawl)
        bad_links = Counter(page for each in report.findings for page in {place.page for place in each.referrers})
        noticed = {url for notice in report.notices for url in notice.urls}
        self._rows = []
        for number, page in enumerate(pages):
            url, outcome = page.job.url, page.outcome
            depth = depths.of(url, page.job.depth)
            links = (inlinks[number], outlinks[number], bad_links[url])
            facts = (url, status_of(outcome), outcome.content_type or "", depth, *links)
            self._rows.append(Row(*facts, _group_of(page), url in noticed, searchable(address(url))))
        self._orders = {column: sorted(self._rows, key=attrgetter(column)) for column in COLUMNS if column != "depth"}
        self._orders["depth"] = sorted(self._rows, key=lambda row: math.inf if row.depth is None else row.depth)

    def _read_links(self, report: Report, pages: Sequence[Page], spellings: Mapping[str, str]) -> Counter[int]:
        """Fill in the sources, and give how many URLs each page links to."""
        by_place = {page.job.place: number for number, page in enumerate(pages)}
        outlinks: Counter[int] = Counter()
        for place, links in _links_by_place(report):
            if place in by_place:
                number = by_place[place]
                targets = dict.fromkeys(map(spellings.get, links, links))
                others = [url for url in targets if url != pages[number].job.url]
                outlinks[number] = len(others)
                self._add_source(number, others)
        return outlinks

    def _add_source(self, source: int, links: Sequence[str]) -> None:
        for target in map(self._numbers.get, links):
            if target is not None and target != source:
                self._sources[target].append(source)

    def rows(self, text: str, group: str, depth: int | None, column: str, *, descending: bool) -> list[Row]:
        """With no column they are in crawl order."""
        rows = self._orders.get(column, self._rows)
        text = searchable(text)
        rows = [row for row in rows if text in row.text and depth in (None, row.depth)]
        rows = list(filter(GROUPS[group].has, rows))
        if descending:
            rows.reverse()
        return rows

    def count_sources(self, url: str) -> int:
        return len(self._sources[self._numbers[url]]) if url in self._numbers else 0

    def sources(self, url: str, offset: int) -> Iterator[Row]:
        """Give the pages that link or redirect to `url`."""
        if url in self._numbers:
            yield from map(self._rows.__getitem__, self._sources[self._numbers[url]][offset:])


def _links_by_place(report: Report) -> Iterator[tuple[int, list[str]]]:
    """Give the links that were checked, as pages.csv counts them. A plain crawl has only those that it followed."""
    if not report.checks_links:
        yield from report.view.links()
    for place, value in report.view.values(LINK_CHECKER):
        for page in map(PageLinks.from_stored, value):
            yield place, list(map(without_fragment, page.references.targets))


def _group_of(page: Page) -> str:
    job, outcome = page
    if job.external:
        return "external"
    if outcome.state in (State.BLOCKED, State.READY):
        return outcome.state.value
    if outcome.state is State.REDIRECTED:
        return "redirect"
    return kind_of(outcome)
