"""What the web page shows of a complete crawl, kept in the store so that it needs no fold."""

from collections import Counter

from spidey_project.crawls.pruning import overview_key
from spidey_project.crawls.runs import Run
from spidey_project.options.config import LINK_CHECKER
from spidey_project.plan.jobs import Job, Outcome, Page
from spidey_project.processors.findings import Finding, Referrer, Verdict
from spidey_project.processors.word_counter import WordCounter
from spidey_project.reports.model import Census, Report
from spidey_project.store.packing import pack, unpack

_TOP_WORDS = 100


def save_overview(report: Report) -> None:
    overview = {
        "census": vars(report.census),
        "findings": [(each.url, each.verdict, each.referrers) for each in report.findings]
        if report.checks_links
        else None,
        "words": report.top_words(_TOP_WORDS),
        "changes": report.changes,
        "has_history": report.has_history,
    }
    report.view.store.notes.put(overview_key(report.crawl.id), pack(overview))


def load_overview(run: Run) -> Report | None:
    """A report that is whole but for its `results`, so it is for showing and not for writing."""
    if not (note := run.store.notes.get(overview_key(run.crawl.id))):
        return None
    overview = unpack(note)
    results: dict[str, object] = {WordCounter.name: dict(overview["words"])}
    if overview["findings"] is not None:
        results[LINK_CHECKER] = [
            Finding(url, Verdict(*verdict), [Referrer(*each) for each in referrers])
            for url, verdict, referrers in overview["findings"]
        ]
    report, census = Report(run, results), overview["census"]
    report.changes, report.has_history = overview["changes"], overview["has_history"]
    report.census = Census(
        Counter(census["states"]),
        Counter({int(depth): count for depth, count in census["depths"].items()}),
        Counter(census["statuses"]),
        census["externals"],
        census["redirects"],
        [Page(Job(*job), Outcome.from_stored(outcome[0], outcome[1:])) for job, outcome in census["troubled"]],
    )
    return report
