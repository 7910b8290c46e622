"""What one page links to, with the verdict on each link."""

from typing import NamedTuple

from spidey_project.base.net.routes import as_written, page_of_link
from spidey_project.base.net.urls import without_fragment
from spidey_project.plan.jobs import MAX_HOPS, Page, State
from spidey_project.plan.outcomes import is_spelling
from spidey_project.processors.findings import Finding, judge
from spidey_project.processors.page_links import stored_page
from spidey_project.readers.documents import Reference
from spidey_project.store.view import CrawlView
from spidey_project.web.browsing import links_of
from spidey_project.web.finding_list import FindingList
from spidey_project.web.page_table import status_of


class JudgedLink(NamedTuple):
    link: Reference
    verdict: str
    reason: str = ""
    # The URL under which the crawl has the link's target, if it has.
    target: str | None = None


class LinksOfPage:
    def __init__(self, view: CrawlView, page: Page, findings: FindingList | None) -> None:
        """Without `findings`, as while the crawl runs, a link has its target's status and no verdict."""
        self._view = view
        self._findings = findings
        self.links = sorted(_references(view, page), key=lambda link: self._finding(link) is None)

    def judged(self, link: Reference) -> JudgedLink:
        first = self._visit(link)
        target = first.job.url if first else None
        finding = self._finding(link)
        if finding:
            return JudgedLink(link, finding.verdict.verdict, finding.reason, target)
        last = self._end_of_redirects(first)
        reason = f"redirects to {first.outcome.redirect_to}" if first and first.outcome.location else ""
        if self._findings and not self._findings.accepted.isdisjoint(_spellings(link)):
            is_noted = any(url in self._findings.report.acceptance.notes for url in _spellings(link))
            return JudgedLink(link, "accepted", "for every run" if is_noted else "in the baseline", target)
        if last is None:
            return JudgedLink(link, "not checked", reason, target)
        if self._findings is None or last.outcome.state is not State.FETCHED or judge(last.outcome):
            # `accept` may take a bad status as fine, and without the link checker only a 404 is a finding.
            return JudgedLink(link, status_of(last.outcome), reason, target)
        return JudgedLink(link, "fine", reason, target)

    def _finding(self, link: Reference) -> Finding | None:
        by_url = self._findings.by_url if self._findings else {}
        return next((by_url[url] for url in _spellings(link) if url in by_url), None)

    def _visit(self, link: Reference) -> Page | None:
        routed, plain = page_of_link(link.url), without_fragment(link.url)
        page = self._view.visit(routed) if routed != plain else None
        page = page or self._view.visit(plain)
        return self._view.visit(page.outcome.redirect_to) if page and is_spelling(page) else page

    def _end_of_redirects(self, page: Page | None) -> Page | None:
        for _ in range(MAX_HOPS):
            if page and page.outcome.location:
                page = self._view.visit(page.outcome.redirect_to)
        return page


def _spellings(link: Reference) -> tuple[str, ...]:
    """Give the URLs that a finding on this link may have."""
    return as_written(link.url), page_of_link(link.url), without_fragment(link.url)


def _references(view: CrawlView, page: Page) -> list[Reference]:
    """Only the link checker keeps a link's text and line."""
    if stored := stored_page(page, view):
        return list(stored.references)
    return [Reference(url, "", None) for url in links_of(view, page)]
