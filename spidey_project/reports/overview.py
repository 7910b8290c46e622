"""What the web page shows of a complete crawl, kept in the store so that it needs no fold."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from spidey_project.crawls.pruning import headline_key, overview_key
from spidey_project.crawls.runs import Run
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.plan.jobs import Job, Outcome, Page
from spidey_project.processors.base import Notice, StoredCrawl, Summary
from spidey_project.processors.findings import Finding, Referrer, Source, Suggestion, Verdict
from spidey_project.processors.results import Results
from spidey_project.reports.accepted import accepted_links
from spidey_project.reports.census import Census
from spidey_project.reports.model import Acceptance, Comparison, Report
from spidey_project.store.base import Store
from spidey_project.store.entries import digest_of
from spidey_project.store.packing import pack, unpack

# Overviews and headlines only save time, so one of another format is passed over and made again.
_FORMAT = 2
_HEADLINE_FORMAT = 2


def save_overview(report: Report) -> None:
    overview = {
        "census": vars(report.census),
        "checks_links": report.checks_links,
        "findings": [(each.url, each.verdict, each.referrers, each.suggestion) for each in report.findings],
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
    if overview.get("acceptance", {}).get("notes", {}) != accepted_links(run.store, run.crawl):
        return None
    report = Report(run, Results(StoredCrawl(run.config, run.view()), {}, {}))
    report.checks_links = overview["checks_links"]
    report.findings = [_finding(*each) for each in overview["findings"]]
    report.notices = [Notice(*each) for each in overview.get("notices", [])]
    report.summaries = [Summary(*each) for each in overview["summaries"]]
    report.acceptance = Acceptance(**overview.get("acceptance", {}))
    report.comparison = Comparison(**overview["comparison"])
    report.warnings = [CrawlWarning(*each) for each in overview["warnings"]]
    report.census = _census(overview["census"])
    return report


def _finding(url: str, verdict: list[Any], referrers: list[list[Any]], suggestion: Any = None) -> Finding:
    places = (Referrer(*each) for each in referrers)
    with_sources = [each._replace(source=Source(*each.source)) if each.source else each for each in places]
    return Finding(url, Verdict(*verdict), with_sources, suggestion and Suggestion(*suggestion))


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


@dataclass(frozen=True)
class Headline:
    pages: int
    # A digest of each broken link, so that accepting one changes every run's count at once. None if none was sought.
    links: list[str] | None
    notices: int
    warnings: int
    is_thorough: bool
    error: str | None
    # The links that were broken, and that this run could not see.
    unseen: int

    @classmethod
    def of(cls, report: Report) -> "Headline":
        broken = [finding.url for finding in report.broken] + report.acceptance.noted_broken
        links = list(map(_digest, broken)) if report.checks_links else None
        notices, warnings, unseen = len(report.notices), len(report.warnings), report.comparison.unseen
        return cls(report.census.kinds["html"], links, notices, warnings, report.is_thorough, report.error, unseen)

    def without(self, accepted: Iterable[str]) -> "Headline":
        left_out = set(map(_digest, accepted))
        return replace(self, links=self.links and [each for each in self.links if each not in left_out])

    @property
    def broken(self) -> int | None:
        return None if self.links is None else len(self.links)

    @property
    def is_all_clear(self) -> bool:
        return self.broken == 0 and self.is_thorough and not self.unseen


def _digest(url: str) -> str:
    return digest_of(url)[:12]


def save_headline(report: Report) -> None:
    report.view.store.notes.put(headline_key(report.crawl.id), pack([_HEADLINE_FORMAT, vars(Headline.of(report))]))


def load_headline(store: Store, crawl_id: str) -> Headline | None:
    note = store.notes.get(headline_key(crawl_id))
    if note is None:
        return None
    version, fields = unpack(note)
    return Headline(**fields) if version == _HEADLINE_FORMAT else None
