"""What the web page shows of a complete crawl, kept in the store so that it needs no fold."""

from collections import Counter
from typing import Any

from spidey_project.crawls.pruning import overview_key
from spidey_project.crawls.runs import Run
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.plan.jobs import Job, Outcome, Page
from spidey_project.processors.base import Notice, StoredCrawl, Summary
from spidey_project.processors.findings import Finding, Referrer, Verdict
from spidey_project.processors.results import Results
from spidey_project.reports.census import Census
from spidey_project.reports.headline import save_headline
from spidey_project.reports.model import Acceptance, Comparison, Report
from spidey_project.store.packing import pack, unpack

# An overview only saves time, so one of another format is passed over and the crawl is folded again.
_FORMAT = 2


def save_overview(report: Report) -> None:
    overview = {
        "census": vars(report.census),
        "checks_links": report.checks_links,
        "findings": [(each.url, each.verdict, each.referrers) for each in report.findings],
        "notices": report.notices,
        "summaries": report.summaries,
        "acceptance": vars(report.acceptance),
        "comparison": vars(report.comparison),
        "warnings": report.warnings,
    }
    report.view.store.notes.put(overview_key(report.crawl.id), pack({"format": _FORMAT, **overview}))
    save_headline(report)


def load_overview(run: Run) -> Report | None:
    """A report that is whole but for its `results`, so it is for showing and not for writing."""
    note = run.store.notes.get(overview_key(run.crawl.id))
    overview = unpack(note) if note else {}
    if overview.get("format") != _FORMAT:
        return None
    report = Report(run, Results(StoredCrawl(run.config, run.view()), {}, {}))
    report.checks_links = overview["checks_links"]
    report.findings = [
        Finding(url, Verdict(*verdict), [Referrer(*each) for each in referrers])
        for url, verdict, referrers in overview["findings"]
    ]
    report.notices = [Notice(*each) for each in overview.get("notices", [])]
    report.summaries = [Summary(*each) for each in overview["summaries"]]
    report.acceptance = Acceptance(**overview.get("acceptance", {}))
    report.comparison = Comparison(**overview["comparison"])
    report.warnings = [CrawlWarning(*each) for each in overview["warnings"]]
    report.census = _census(overview["census"])
    return report


def _census(stored: dict[str, Any]) -> Census:
    return Census(
        Counter(stored["states"]),
        Counter(stored["kinds"]),
        Counter({int(depth): count for depth, count in stored["depths"].items()}),
        Counter(stored["statuses"]),
        stored["externals"],
        stored["redirects"],
        [Page(Job(*job), Outcome.from_stored(outcome[0], outcome[1:])) for job, outcome in stored["troubled"]],
        Counter(stored["skipped"]),
        stored["long_url"],
        endings=stored.get("endings", []),
    )
