"""What changed since the last good run of a series.

The series has a note of its own, with each broken link's streak, so that streaks outlive pruning.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from spidey_project.crawls.pruning import changes_key
from spidey_project.net.responses import is_success
from spidey_project.net.urls import authority_of, without_fragment
from spidey_project.plan.jobs import Outcome, State
from spidey_project.plan.redirects import destination
from spidey_project.processors.findings import judge
from spidey_project.reports.model import Comparison, Report
from spidey_project.store.packing import pack, unpack
from spidey_project.store.view import CrawlView

# By URL: its `streak` of broken runs, and its `referrers`.
BrokenLinks = dict[str, dict[str, Any]]
# A site that stays small is taken for the new normal after this many runs.
MOST_SHRUNK_RUNS = 7
# A wiki's views of its own state. A crawl itself changes them: it locks pages, and sets the wiki's indexer off.
_WIKI_TOOL = re.compile(
    r"[?&](do|action)=(edit|history|revisions|diff|recent|backlink|index|media|info)(&|$)"
    r"|/lib/exe/(detail|mediamanager)\.php|/_detail/"
)


def compare(report: Report) -> tuple[Comparison, dict[str, Any] | None]:
    """Give the comparison with the last good run before this one, and what the series is to remember.

    A run that has been recorded keeps its comparison, so writing its reports again changes nothing.
    """
    store, crawl = report.view.store, report.crawl
    own = store.notes.get(changes_key(crawl.id))
    if own:
        return Comparison(**unpack(own)), None
    last = _series_note(report)
    if last and last["crawl"] == [crawl.id, crawl.created]:
        return Comparison(**last["comparison"]), last
    if last and last["crawl"][1] > crawl.created:
        last = _earlier_run(report)
    if last is None:
        return _Differ(report, None).compare({"links": {}}, has_history=False)
    baseline = store.crawls.get(last["crawl"][0])
    if baseline and baseline.created == last["crawl"][1]:
        return _Differ(report, CrawlView(store, baseline)).compare(last, has_history=True)
    return _Differ(report, None).compare(last, has_history=True)


def record(report: Report) -> None:
    """Keep this run's comparison, and make it the baseline of its series unless a later run is."""
    if report.memory is None:
        return
    notes, crawl = report.view.store.notes, report.crawl
    comparison = vars(report.comparison)
    last = _series_note(report)
    if last is None or last["crawl"][1] <= crawl.created:
        # It holds the comparison too, in case of a crash between the two writes.
        own = {"crawl": [crawl.id, crawl.created], "comparison": comparison}
        warnings = {"warnings": [warning.key for warning in report.warnings]}
        notes.put(f"series/{crawl.series}", pack(report.memory | own | warnings))
    notes.put(changes_key(crawl.id), pack(comparison))


def _series_note(report: Report) -> dict[str, Any] | None:
    note = report.view.store.notes.get(f"series/{report.crawl.series}")
    return unpack(note) if note else None


def _earlier_run(report: Report) -> dict[str, Any] | None:
    """Stand in for the series' note as it was before this run began, which a later run has replaced."""
    store = report.view.store
    for crawl in reversed(store.crawls.all()):
        if crawl.series == report.crawl.series and crawl.created < report.crawl.created:
            note = store.notes.get(changes_key(crawl.id))
            if note:
                streaks = unpack(note)["streaks"]
                links = {url: {"streak": streak, "referrers": []} for url, streak in streaks.items()}
                return {"crawl": [crawl.id, crawl.created], "links": links}
    return None


def _is_page(outcome: Outcome) -> bool:
    return outcome.state is State.FETCHED and is_success(outcome.status)


def _is_conclusive(outcome: Outcome) -> bool:
    """Whether it shows what a URL holds now, or that it holds nothing. An outage shows neither."""
    return _is_page(outcome) or outcome.state is State.REDIRECTED or outcome.status in (404, 410)


def _linking_pages(view: CrawlView, urls: list[str]) -> dict[str, set[str]]:
    """Find the pages that link to each of `urls`, directly or by way of redirects."""
    redirects = view.redirects()
    ends = {url: url for url in urls} | {source: destination(source, redirects) or "" for source in redirects}
    linking: dict[str, set[str]] = {url: set() for url in urls}
    pages = view.pages()
    for place, links in view.links():
        page = next(job.url for job, _ in pages if job.place == place)
        for link in ends.keys() & links:
            if ends[link] in linking:
                linking[ends[link]].add(page)
    return linking


def _has_other_text(url: str, before: str | None, now: str | None) -> bool:
    """Without both digests nothing is known, as after a run of release 0.1.0."""
    return None not in (before, now) and before != now and not _WIKI_TOOL.search(url)


class _Digests(NamedTuple):
    body: str | None
    text: str | None


class _Differ:
    def __init__(self, report: Report, baseline: CrawlView | None) -> None:
        self.report = report
        self.now = report.view
        self.baseline = baseline
        self.trusted = report.crawl.complete and not report.error
        self._settled: dict[str, bool] = {}

    def compare(self, last: dict[str, Any], *, has_history: bool) -> tuple[Comparison, dict[str, Any]]:
        before: BrokenLinks = last["links"]
        broken = {
            finding.url: {
                "streak": before.get(finding.url, {}).get("streak", 0) + 1,
                "referrers": list(dict.fromkeys(referrer.page for referrer in finding.referrers)),
            }
            for finding in self.report.broken
        }
        kinds = self.report.census.kinds
        size = kinds["html"] + kinds["files"]
        usual_size = last["size"] if "size" in last else len(self._old_pages)
        has_shrunk = self.trusted and size <= usual_size / 2 and usual_size - size >= 2
        # An accepted link is not fixed, and it loses its streak, so that a new link to it is news.
        still_there = broken.keys() | self.report.acceptance.urls
        missing = {url: link for url, link in before.items() if url not in still_there}
        fixed = self._fixed(missing, has_shrunk) if self.trusted and missing else {}
        links = {
            "new": [url for url in broken if url not in before],
            "still_broken": [url for url in broken if url in before],
            "fixed": list(fixed),
            "new_places": self._with_new_places(broken, before),
        }
        # A link that could not be checked keeps its streak, so that it is not news again tomorrow.
        undecided = {url: link for url, link in missing.items() if url not in fixed}
        shrunk_runs = last.get("shrunk_runs", 0) + 1 if has_shrunk else 0
        if shrunk_runs >= MOST_SHRUNK_RUNS:
            memory = {"links": broken, "size": size}
        else:
            memory = {
                "links": broken | undecided,
                "size": usual_size if has_shrunk else size,
                "shrunk_runs": shrunk_runs,
            }
        comparison = Comparison(
            changes={"links": links, "pages": self._pages()},
            streaks={url: link["streak"] for url, link in broken.items()},
            has_history=has_history,
            known_warnings=last.get("warnings", []),
            shrank_from=usual_size if has_shrunk else None,
        )
        return comparison, memory

    def _with_new_places(self, broken: BrokenLinks, before: BrokenLinks) -> list[str]:
        """List the links that were broken before, and that a further page has now."""
        urls = [url for url in broken if url in before]
        if urls and self.baseline and not self.report.config.checks_every_link:
            # Without the link checker, a finding names only the first page that has the link.
            then, now = _linking_pages(self.baseline, urls), _linking_pages(self.now, urls)
        else:
            then = {url: set(before[url]["referrers"]) for url in urls}
            now = {url: set(broken[url]["referrers"]) for url in urls}
        # With no earlier place on record, nothing is known.
        return [url for url in urls if then[url] and not all(map(self._was_hidden, now[url] - then[url]))]

    def _was_hidden(self, url: str) -> bool:
        """Whether the baseline failed to read the page, or the one by which it is reached now."""
        seen = set()
        while self.baseline and url not in seen:
            seen.add(url)
            old = self.baseline.visit(url)
            if old:
                return not _is_conclusive(old.outcome)
            page = self.now.visit(url)
            parent = self.now.at(page.job.parent) if page else None
            if parent:
                url = parent.job.url
        return False

    def _fixed(self, links: BrokenLinks, has_shrunk: bool) -> BrokenLinks:
        linked = {url for url in self._all_links() if url in links}

        def is_fixed(url: str) -> bool:
            if has_shrunk and url not in linked:
                return False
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
        verdict = judge(page.outcome)
        return answered and (verdict is None or verdict.kind == "not-read")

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

    @cached_property
    def _old_pages(self) -> dict[str, _Digests]:
        """The digests of each good page of the baseline. `_pages` uses it up."""
        pages = self.baseline.own_pages() if self.baseline else ()
        return {job.url: _Digests(outcome.digest, outcome.text_digest) for job, outcome in pages if _is_page(outcome)}

    def _pages(self) -> dict[str, list[str]]:
        before = self._old_pages
        added, changed, text_changed = [], [], []
        for job, outcome in self.now.own_pages():
            if not _is_page(outcome):
                continue
            old = before.pop(job.url, None)
            if old is None:
                added.append(job.url)
            elif old.body != outcome.digest:
                changed.append(job.url)
                if _has_other_text(job.url, old.text, outcome.text_digest):
                    text_changed.append(job.url)
        removed = [url for url in before if self._is_settled(url)] if self.trusted else []
        return {"added": added, "removed": removed, "changed": changed, "text_changed": text_changed}
