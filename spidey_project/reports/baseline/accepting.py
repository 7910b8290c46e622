"""Holding a run's findings against its baseline."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from spidey_project.options.baseline_file import ANY_PAGE, BaselineFile, Comments, Entry, read_baseline
from spidey_project.processors.findings import Finding
from spidey_project.reports.baseline.naming import Site, possible_sites
from spidey_project.reports.baseline.notices import notice_entries, unaccepted_notices
from spidey_project.reports.baseline.staleness import is_on_disk, stale_entries
from spidey_project.reports.model import Acceptance, Report

# A link on this many pages most likely stands in a template, and will be on the next new page too.
_MANY_PAGES = 3


def apply_baseline(report: Report) -> BaselineFile | None:
    """Take what the baseline lists out of the report's findings and notices. Raises UsageError.

    If this run updates the baseline, give what is to be written.
    """
    config = report.config
    if not config.baseline:
        return None
    path = Path(config.baseline)
    baseline = read_baseline(path, may_be_missing=config.update_baseline)
    site = _best_site(baseline, report)
    listed = {site.respelt(entry) for entry in baseline.entries}
    acceptance = report.acceptance = Acceptance(str(path))
    # A run that failed or paused shows nothing to be fixed, and its findings are not all that there are.
    is_whole = report.crawl.complete and not report.error
    stale = _stale(listed, site, report) if is_whole else set()
    if is_whole and config.update_baseline:
        added = {entry for entry in _wanted(report, site) if not _is_listed(entry, listed)}
        acceptance.added = len(added)
    else:
        added = _moved(stale, _entries(report.broken, site) - listed)
        moved_links = {entry.link for entry in added}
        stale = {entry for entry in stale if entry.link not in moved_links}
    acceptance.stale = list(map(str, sorted(stale)))
    accepted = listed | added
    # A page that can't be read is at fault itself, whichever page links to it.
    named = {entry.link for entry in accepted}
    accepted |= {Entry(ANY_PAGE, link) for link in named.intersection(site.name(each.url) for each in report.unread)}
    report.findings = _unaccepted(report.findings, accepted, site, acceptance)
    report.notices = unaccepted_notices(report.notices, accepted, site)
    if acceptance.is_update and (added or stale or not path.exists()):
        return _updated(baseline, site, added, stale)
    return None


def baseline_of(report: Report) -> BaselineFile:
    """Give the baseline that accepts all that would fail this report."""
    site = possible_sites(report.config, report.view)[0]
    return _updated(BaselineFile(), site, _wanted(report, site), set())


def _wanted(report: Report, site: Site) -> set[Entry]:
    """Any other unverified link fails no run, and listing it would accept it on the day that it breaks."""
    entries = {Entry(ANY_PAGE, site.name(finding.url)) for finding in report.unread}
    places = _entries(report.broken, site)
    pages = Counter(entry.link for entry in places)
    entries |= {entry._replace(page=ANY_PAGE) if pages[entry.link] >= _MANY_PAGES else entry for entry in places}
    return entries | _notice_entries(report, site)


def _stale(listed: set[Entry], site: Site, report: Report) -> set[Entry]:
    found = _entries(report.findings, site) | _notice_entries(report, site)
    unmatched = listed - found - {entry._replace(page=ANY_PAGE) for entry in found}
    named = {entry.link for entry in listed}
    is_cut = any(entry.link.startswith("/") and entry.link not in named for entry in _entries(report.broken, site))
    return set(stale_entries(unmatched, site, report.results, may_hide_pages=is_cut))


def _moved(stale: set[Entry], unlisted: set[Entry]) -> set[Entry]:
    """Give the places of the links that are on no more pages than before, as when an excerpt moves down a blog."""
    left, joined = Counter(entry.link for entry in stale), Counter(entry.link for entry in unlisted)
    return {entry for entry in unlisted if joined[entry.link] <= left[entry.link]}


def _is_listed(entry: Entry, listed: set[Entry]) -> bool:
    return entry in listed or Entry(ANY_PAGE, entry.link) in listed


def _notice_entries(report: Report, site: Site) -> set[Entry]:
    return {entry for notice in report.notices for entry in notice_entries(notice, site)}


def _best_site(baseline: BaselineFile, report: Report) -> Site:
    """Place the site's top where the baseline fits best, so that it serves a check of one part of the site too."""
    sites = possible_sites(report.config, report.view)
    if len(sites) == 1 or not baseline.entries:
        return sites[0]

    def fit(site: Site) -> tuple[int, int]:
        listed = set(map(site.respelt, baseline.entries))
        pages = {entry.page for entry in listed}
        return len(listed & _entries(report.findings, site)), sum(is_on_disk(page, site) for page in pages)

    return max(sites, key=fit)


def _entries(findings: list[Finding], site: Site) -> set[Entry]:
    return {entry for finding in findings for entry in site.entries(finding)}


def _unaccepted(findings: list[Finding], listed: set[Entry], site: Site, acceptance: Acceptance) -> list[Finding]:
    left = []
    for finding in findings:
        is_listed = [_is_listed(entry, listed) for entry in site.entries(finding)]
        if any(is_listed):
            acceptance.urls.append(finding.url)
        if not all(is_listed):
            referrers = [each for each, known in zip(finding.referrers, is_listed, strict=False) if not known]
            left.append(replace(finding, referrers=referrers))
    return left


def _updated(baseline: BaselineFile, site: Site, added: set[Entry], stale: set[Entry]) -> BaselineFile:
    entries = {entry: Comments() for entry in added}
    for entry, comments in baseline.entries.items():
        respelt = site.respelt(entry)
        wider = Entry(ANY_PAGE, respelt.link)
        if wider in added:
            entries[wider].above += comments.above
            entries[wider].after += comments.after
        elif respelt not in stale:
            entries[entry] = comments
    return replace(baseline, entries=entries)
