"""What changed since the last good run.

Each series has a note of its own, which outlives pruning. The links in it are those of the whole site: a run takes them
over from whichever series of that site ran last.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

from spidey_project.base.quirks import WIKI_TOOL
from spidey_project.crawls.pruning import changes_key, series_key
from spidey_project.crawls.runs import site_key
from spidey_project.plan.outcomes import is_page
from spidey_project.processors.broken_link_detector import referrers_of
from spidey_project.processors.findings import MISSING_ANCHOR, Suggestion
from spidey_project.reports.link_history import LinkHistory, is_conclusive
from spidey_project.reports.model import Comparison, Report
from spidey_project.store.base import Store
from spidey_project.store.packing import pack, unpack
from spidey_project.store.view import CrawlView

Note = dict[str, Any]
# A site that stays small is taken for the new normal after this many runs.
MOST_SHRUNK_RUNS = 7
_MOST_FIXED = 10_000


def compare(report: Report) -> tuple[Comparison, dict[str, Any] | None]:
    """Give the comparison with the last good run before this one, and what the series is to remember.

    A run that has been recorded keeps its comparison, so writing its reports again changes nothing.
    """
    store, crawl = report.view.store, report.crawl
    own = store.notes.get(changes_key(crawl.id))
    if own:
        return Comparison(**unpack(own)), None
    last = _series_note(store, crawl.series)
    if last and last["crawl"] == [crawl.id, crawl.created]:
        return Comparison(**last["comparison"]), last
    # Release 0.2.0 did not date its notes. Among those, the series' own counts.
    of_site = max(filter(None, [last, *_other_notes(report)]), key=lambda note: note.get("recorded", 0), default=None)
    if last and last["crawl"][1] > crawl.created:
        last = of_site = _earlier_run(report, of_site or last)
    return _Differ(report, last, of_site).compare()


def record(report: Report) -> None:
    """Keep this run's comparison, and make it the baseline of its series unless a later run is."""
    if report.memory is None:
        return
    store, crawl = report.view.store, report.crawl
    comparison = vars(report.comparison)
    last = _series_note(store, crawl.series)
    if last is None or last["crawl"][1] <= crawl.created:
        told = report.comparison.known_warnings
        if report.config.fail_on == "new":
            told = [warning.key for warning in report.warnings] + [finding.url for finding in report.unread]
        # It holds the comparison too, in case of a crash between the two writes.
        own = {"crawl": [crawl.id, crawl.created], "comparison": comparison, "warnings": told, "recorded": store.now()}
        store.notes.put(series_key(crawl.series), pack(report.memory | own))
    store.notes.put(changes_key(crawl.id), pack(comparison))


def _series_note(store: Store, series: str) -> Note | None:
    note = store.notes.get(series_key(series))
    return unpack(note) if note else None


def _other_notes(report: Report) -> Iterator[Note | None]:
    """Give the notes of the other series that check the same site, the latest first."""
    store, own = report.view.store, report.crawl
    starts, site = set(report.config.starts), site_key(own)
    for series, crawl in {crawl.series: crawl for crawl in reversed(store.crawls.all())}.items():
        if series != own.series and set(crawl.starts) == starts and site_key(crawl) == site:
            yield _series_note(store, series)


def _earlier_run(report: Report, latest: Note) -> Note | None:
    """Stand in for the series' note as it was before this run began, which a later run has replaced."""
    store = report.view.store
    for crawl in reversed(store.crawls.all()):
        if crawl.series == report.crawl.series and crawl.created < report.crawl.created:
            note = store.notes.get(changes_key(crawl.id))
            if note:
                links = {
                    url: {**latest["links"].get(url, {}), "streak": streak, "referrers": []}
                    for url, streak in unpack(note)["streaks"].items()
                }
                return {"crawl": [crawl.id, crawl.created], "links": links}
    return None


def _view_of(store: Store, note: Note | None) -> CrawlView | None:
    """Give None if the run has been pruned."""
    crawl = store.crawls.get(note["crawl"][0]) if note else None
    return CrawlView(store, crawl) if note and crawl and crawl.created == note["crawl"][1] else None


def _has_other_text(url: str, before: str | None, now: str | None) -> bool:
    """Without both digests nothing is known, as after a run of release 0.1.0."""
    return None not in (before, now) and before != now and not WIKI_TOOL.search(url)


class _Digests(NamedTuple):
    body: str | None
    text: str | None


class _Differ:
    def __init__(self, report: Report, of_series: Note | None, of_site: Note | None) -> None:
        self.report = report
        self.now = report.view
        self.baseline = _view_of(self.now.store, of_series or of_site)
        self.trusted = report.crawl.complete and not report.error
        self._of_series = of_series
        self._of_site = of_site or {}
        self._size = size = report.census.kinds["html"] + report.census.kinds["files"]
        usual_size = of_series.get("size", len(self._old_pages)) if of_series else size
        has_shrunk = self.trusted and size <= usual_size / 2 and usual_size - size >= 2
        self._shrank_from: int | None = usual_size if has_shrunk else None
        stored = self._of_site.get("links", {})
        self._links = LinkHistory(report, stored, is_trusted=self.trusted, has_shrunk=has_shrunk)
        self._settled: dict[str, bool] = {}

    def compare(self) -> tuple[Comparison, Note]:
        links, last = self._links, self._of_series or {}
        shrunk_runs = last.get("shrunk_runs", 0) + 1 if self._shrank_from else 0
        # For a target whose last run was before these.
        earlier = [url for url in self._of_site.get("fixed", []) if url not in links.broken][-_MOST_FIXED:]
        memory: Note = {"links": links.to_stored(), "fixed": earlier + links.fixed, "size": self._size}
        if 0 < shrunk_runs < MOST_SHRUNK_RUNS:
            memory |= {"size": self._shrank_from, "shrunk_runs": shrunk_runs}
        new = links.new
        changed = {
            "new": new,
            "still_broken": list(filterfalse(set(new).__contains__, links.broken)),
            "fixed": links.fixed,
        }
        changed["new_places"] = self._with_new_places(changed["still_broken"])
        pages = self._pages()
        memory["moves"] = self._moves(pages["removed"])
        comparison = Comparison(
            changes={"links": changed, "pages": pages},
            moves=memory["moves"],
            streaks={url: link.streak for url, link in links.broken.items()},
            has_history=bool(self._of_site),
            known_warnings=self._of_site.get("warnings", []),
            shrank_from=self._shrank_from,
            told=links.told,
            unseen=links.unseen,
        )
        return comparison, memory

    def _moves(self, removed: list[str]) -> dict[str, Suggestion]:
        """Those that were found before are kept, since the run that showed them will be pruned."""
        known = {url: Suggestion(*move) for url, move in self._of_site.get("moves", {}).items()}
        lost = {url: None for url in removed if url not in self.report.census.redirects} | {
            each.url: each.suggestion
            for each in self.report.broken
            if each.verdict.kind == "not-found" or (each.verdict == MISSING_ANCHOR and each.suggestion)
        }
        if not (self.trusted and self.report.config.checks_every_link and (lost or known)):
            return known
        from spidey_project.fixes.history import from_history

        return from_history(lost, self.report.results.crawl, self.baseline, known)

    def _with_new_places(self, urls: list[str]) -> list[str]:
        """List those of the links that were broken before, and that a further page has now."""
        then = {url: set(self._links.before[url].referrers) for url in urls}
        if self.baseline and not self.report.config.checks_every_link:
            # Without the link checker, release 0.2.0 remembered only the first page that had the link.
            then = {url: {each.page for each in places} for url, places in referrers_of(urls, self.baseline).items()}
        now = {url: set(self._links.broken[url].referrers) for url in urls}
        # With no earlier place on record, nothing is known.
        return [url for url in urls if then[url] and not all(map(self._was_hidden, now[url] - then[url]))]

    def _was_hidden(self, url: str) -> bool:
        """Whether the baseline failed to read the page, or the one by which it is reached now."""
        seen = set()
        while self.baseline and url not in seen:
            seen.add(url)
            old = self.baseline.visit(url)
            if old:
                return not is_conclusive(old.outcome)
            page = self.now.visit(url)
            parent = self.now.at(page.job.parent) if page else None
            if parent:
                url = parent.job.url
        return False

    def _is_settled(self, url: str) -> bool:
        """Whether this run saw the page or knows that it is gone, as opposed to hidden behind an outage."""
        lineage = []
        while url not in self._settled:
            lineage.append(url)
            if page := self.now.visit(url):
                self._settled[url] = is_conclusive(page.outcome)
            elif self.baseline and (old := self.baseline.visit(url)) and (up := self.baseline.at(old.job.parent)):
                url = up.job.url
                if url in lineage:
                    self._settled[url] = self._links.saw_everything
            else:
                self._settled[url] = self._links.saw_everything
        self._settled |= dict.fromkeys(lineage, self._settled[url])
        return self._settled[url]

    @cached_property
    def _old_pages(self) -> dict[str, _Digests]:
        """The digests of each good page of the baseline. `_pages` uses it up."""
        pages = self.baseline.own_pages() if self.baseline else ()
        return {job.url: _Digests(outcome.digest, outcome.text_digest) for job, outcome in pages if is_page(outcome)}

    def _pages(self) -> dict[str, list[str]]:
        before = self._old_pages
        added, changed, text_changed = [], [], []
        for job, outcome in self.now.own_pages():
            if not is_page(outcome):
                continue
            old = before.pop(job.url, None)
            if old is None:
                added.append(job.url)
            elif old.body != outcome.digest:
                changed.append(job.url)
                if _has_other_text(job.url, old.text, outcome.text_digest):
                    text_changed.append(job.url)
        # Under other options, a page may only be out of scope.
        removed = [url for url in before if self._is_settled(url)] if self.trusted and self._of_series else []
        return {"added": added, "removed": removed, "changed": changed, "text_changed": text_changed}
