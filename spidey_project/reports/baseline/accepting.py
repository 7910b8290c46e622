"""Holding a run's findings against its baseline."""

from dataclasses import replace
from pathlib import Path

from spidey_project.options.baseline_file import BaselineFile, Comments, Entry, read_baseline
from spidey_project.processors.findings import Finding
from spidey_project.reports.baseline.naming import Site, possible_sites
from spidey_project.reports.baseline.staleness import is_on_disk, stale_entries
from spidey_project.reports.model import Acceptance, Report


def apply_baseline(report: Report) -> BaselineFile | None:
    """Take the places that the baseline lists out of the report's findings. Raises UsageError.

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
    stale = []
    if is_whole:
        stale = stale_entries(listed - _entries(report.findings, site), site, report.results)
    added = set()
    if is_whole and config.update_baseline:
        # An unverified link fails no run, and listing it would accept it on the day that it breaks.
        added = _entries(report.broken, site) - listed
        acceptance.added = len(added)
    acceptance.stale = list(map(str, stale))
    report.findings = _unaccepted(report.findings, listed | added, site, acceptance)
    if acceptance.is_update and (added or stale or not path.exists()):
        return _updated(baseline, site, added, set(stale))
    return None


def baseline_of(report: Report) -> BaselineFile:
    """Give the baseline that accepts this report's broken links."""
    site = possible_sites(report.config, report.view)[0]
    return _updated(BaselineFile(), site, _entries(report.broken, site), set())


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
        is_listed = [entry in listed for entry in site.entries(finding)]
        if any(is_listed):
            acceptance.urls.append(finding.url)
        if not all(is_listed):
            referrers = [each for each, known in zip(finding.referrers, is_listed, strict=False) if not known]
            left.append(replace(finding, referrers=referrers))
    return left


def _updated(baseline: BaselineFile, site: Site, added: set[Entry], stale: set[Entry]) -> BaselineFile:
    kept = {entry: comments for entry, comments in baseline.entries.items() if site.respelt(entry) not in stale}
    return replace(baseline, entries=kept | {entry: Comments() for entry in added})
