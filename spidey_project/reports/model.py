"""What every report format is made from."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from spidey_project.crawls.runs import Run
from spidey_project.errors import ExitCode
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Page
from spidey_project.processors.findings import Finding
from spidey_project.processors.results import Results
from spidey_project.reports.starts import crawl_error, start_problems

Changes = dict[str, dict[str, list[str]]]


@dataclass
class Census:
    states: Counter[str] = field(default_factory=Counter)
    depths: Counter[int] = field(default_factory=Counter)
    # By status code, or by state where there is none.
    statuses: Counter[str] = field(default_factory=Counter)
    externals: int = 0
    redirects: dict[str, str] = field(default_factory=dict)
    # The failed and blocked pages.
    troubled: list[Page] = field(default_factory=list)


class Report:
    def __init__(self, run: Run, results: Results) -> None:
        self.run = run
        self.config: SpideyConfig = run.config
        self.results = results
        self.view = results.crawl.view
        self.crawl = self.view.crawl
        found = results.findings()
        self.checks_links = found is not None
        self.findings = found or []
        self.summaries = results.summaries()
        self.changes: Changes = {}
        # Whether there was an earlier run to compare with.
        self.has_history = False
        # The broken links that `fail_on` fails this run for.
        self.failing: list[str] = []
        self.error = crawl_error(self.config, self.view)

    @property
    def exit_code(self) -> ExitCode:
        if self.error:
            return ExitCode.FAILED
        if not self.crawl.complete:
            return ExitCode.PAUSED
        return ExitCode.FINDINGS if self.failing else ExitCode.COMPLETE

    @cached_property
    def census(self) -> Census:
        census = Census()
        for page in self.view.visits():
            job, outcome = page
            if outcome.location:
                census.redirects[job.url] = outcome.redirect_to
            if job.external:
                census.externals += 1
                continue
            census.states[outcome.state] += 1
            census.depths[job.depth] += 1
            if outcome.error:
                census.troubled.append(page)
            census.statuses[outcome.state if outcome.error or not outcome.status else str(outcome.status)] += 1
        return census

    @property
    def broken(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_broken]

    @cached_property
    def _new_links(self) -> set[str]:
        return set(self.changes["links"]["new"]) if self.has_history else set()

    def is_new(self, finding: Finding) -> bool:
        return finding.url in self._new_links

    @property
    def findings_by_urgency(self) -> list[Finding]:
        return sorted(self.findings, key=lambda finding: (not finding.is_broken, not self.is_new(finding)))

    @property
    def finding_kinds(self) -> list[str]:
        """What findings can be filtered by."""
        verdicts = {finding.verdict for finding in self.findings}
        kinds = sorted({each.verdict for each in verdicts}) + sorted({each.kind for each in verdicts})
        return ["new", *kinds] if self._new_links else kinds

    def pages_by_depth(self, most: int) -> list[tuple[str, int]]:
        rows = [(str(depth), count) for depth, count in sorted(self.census.depths.items())]
        if len(rows) > most:
            rows[most - 1 :] = [(f"{most - 1}+", sum(count for _, count in rows[most - 1 :]))]
        return rows

    @cached_property
    def start_problems(self) -> dict[str, str]:
        return start_problems(self.config, self.view)
