"""What changed since the last good run of a series.

The series has a note of its own, with each broken link's streak, so that streaks outlive pruning.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spidey_project.crawls.pruning import changes_key
from spidey_project.net.responses import is_success
from spidey_project.net.urls import authority_of, without_fragment
from spidey_project.plan.jobs import Outcome, State
from spidey_project.plan.redirects import destination
from spidey_project.processors.findings import judge
from spidey_project.reports.model import Changes, Report
from spidey_project.store.packing import pack, unpack
from spidey_project.store.view import CrawlView

# By URL: its `streak` of broken runs, and its `referrers`.
BrokenLinks = dict[str, dict[str, Any]]


@dataclass
class Comparison:
    changes: Changes
    # The streak of each link that is broken in this run.
    streaks: dict[str, int]
    has_history: bool
    # What the next run compares with, or None if this run has been recorded already.
    remembered: BrokenLinks | None = None

    def failing(self, fail_on: str, fail_after: int) -> list[str]:
        if fail_on == "never":
            return []
        due = self.streaks.items()
        return [url for url, streak in due if streak == fail_after or (fail_on == "broken" and streak > fail_after)]


def compare(report: Report) -> Comparison:
    """A run that has been recorded keeps its comparison, so writing its reports again changes nothing."""
    store, crawl = report.view.store, report.crawl
    if own := store.notes.get(changes_key(crawl.id)):
        return Comparison(**unpack(own))
    note = store.notes.get(f"series/{crawl.series}")
    last: dict[str, Any] = unpack(note) if note else {"crawl": ["", 0], "links": {}}
    if last["crawl"] == [crawl.id, crawl.created]:
        return Comparison(**last["comparison"], remembered=last["links"])
    baseline = store.crawls.get(last["crawl"][0])
    usable = baseline and baseline.created == last["crawl"][1]
    differ = _Differ(report, CrawlView(store, baseline) if baseline and usable else None)
    return differ.compare(last["links"], has_history=note is not None)


def record(report: Report, comparison: Comparison) -> None:
    """Make this run the baseline of its series."""
    if comparison.remembered is not None:
        notes, crawl = report.view.store.notes, report.crawl
        own = {
            "changes": comparison.changes,
            "streaks": comparison.streaks,
            "has_history": comparison.has_history,
        }
        # The series' note holds the comparison too, in case of a crash between the two writes.
        series = {"crawl": [crawl.id, crawl.created], "links": comparison.remembered, "comparison": own}
        notes.put(f"series/{crawl.series}", pack(series))
        notes.put(changes_key(crawl.id), pack(own))


def _is_page(outcome: Outcome) -> bool:
    return outcome.state is State.FETCHED and is_success(outcome.status)


def _is_conclusive(outcome: Outcome) -> bool:
    """Whether it shows what a URL holds now, or that it holds nothing. An outage shows neither."""
    return _is_page(outcome) or outcome.state is State.REDIRECTED or outcome.status in (404, 410)


class _Differ:
    def __init__(self, report: Report, baseline: CrawlView | None) -> None:
        self.report = report
        self.now = report.view
        self.baseline = baseline
        self.trusted = report.crawl.complete and not report.error
        self._settled: dict[str, bool] = {}

    def compare(self, before: BrokenLinks, *, has_history: bool) -> Comparison:
        broken = {
            finding.url: {
                "streak": before.get(finding.url, {}).get("streak", 0) + 1,
                "referrers": list(dict.fromkeys(referrer.page for referrer in finding.referrers)),
            }
            for finding in self.report.broken
        }
        missing = {url: link for url, link in before.items() if url not in broken}
        fixed = self._fixed(missing) if self.trusted and missing else {}
        links = {
            "new": [url for url in broken if url not in before],
            "still_broken": [url for url in broken if url in before],
            "fixed": list(fixed),
        }
        # A link that could not be checked keeps its streak, so that it is not news again tomorrow.
        undecided = {url: link for url, link in missing.items() if url not in fixed}
        streaks = {url: link["streak"] for url, link in broken.items()}
        return Comparison({"links": links, "pages": self._pages()}, streaks, has_history, broken | undecided)

    def _fixed(self, links: BrokenLinks) -> BrokenLinks:
        linked = {url for url in self._all_links() if url in links}

        def is_fixed(url: str) -> bool:
            # A missing anchor is only looked for while something links to it.
            if (url in linked or "#" not in url) and self._is_fine(url):
                return True
            referrers = links[url]["referrers"]
            return url not in linked and bool(referrers) and all(map(self._is_settled, referrers))

        return {url: link for url, link in links.items() if is_fixed(url)}

    def _all_links(self) -> Iterable[str]:
        yield from (url for _, urls in self.now.links() for url in urls)
        yield from self.report.results.links()
        if not self.report.config.checks_every_link:
            # Without the link checker, a finding names the end of the redirects.
            yield from self.report.census.redirects.values()

    def _is_fine(self, url: str) -> bool:
        linked = without_fragment(url)
        if (final := destination(linked, self.report.census.redirects)) is None:
            return False
        if (page := self.now.visit(final)) is None:
            # It now redirects to somewhere that is not checked.
            return final != linked and authority_of(final) not in self.report.crawl.frontier.unresponsive
        # A page that answered but could not be read shows that it exists, and nothing about its anchors.
        answered = page.outcome.status is not None if url == linked else page.outcome.state is State.FETCHED
        return answered and not judge(page.outcome)

    def _is_settled(self, url: str) -> bool:
        """Whether this run saw the page or knows that it is gone, as opposed to hidden behind an outage."""
        lineage = []
        while url not in self._settled:
            lineage.append(url)
            if page := self.now.visit(url):
                self._settled[url] = _is_conclusive(page.outcome)
            elif self.baseline and (old := self.baseline.visit(url)) and (up := self.baseline.at(old.job.parent)):
                url = up.job.url
                if url in lineage:
                    self._settled[url] = self._saw_everything
            else:
                self._settled[url] = self._saw_everything
        self._settled |= dict.fromkeys(lineage, self._settled[url])
        return self._settled[url]

    @cached_property
    def _saw_everything(self) -> bool:
        return all(_is_conclusive(outcome) for _, outcome in self.now.own_pages())

    def _pages(self) -> dict[str, list[str]]:
        old_pages = self.baseline.own_pages() if self.baseline else ()
        before = {job.url: outcome.digest for job, outcome in old_pages if _is_page(outcome)}
        added, changed = [], []
        for job, outcome in self.now.own_pages():
            if _is_page(outcome):
                if job.url not in before:
                    added.append(job.url)
                elif before.pop(job.url) != outcome.digest:
                    changed.append(job.url)
        removed = [url for url in before if self._is_settled(url)] if self.trusted else []
        return {"added": added, "removed": removed, "changed": changed}
