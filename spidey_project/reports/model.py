"""What every report format is made from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from spidey_project.crawls.runs import Run
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.errors import ExitCode
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.base import Summary
from spidey_project.processors.findings import Finding
from spidey_project.processors.results import Results
from spidey_project.reports.census import Census, take_census
from spidey_project.reports.sitemaps import Coverage, sitemap_coverage
from spidey_project.reports.starts import crawl_error, start_problems

Changes = dict[str, dict[str, list[str]]]


@dataclass
class Comparison:
    """A run beside the last good one of its series. It is stored, so a new field needs a default."""

    changes: Changes = field(default_factory=dict)
    # The streak of each link that is broken in this run.
    streaks: dict[str, int] = field(default_factory=dict)
    has_history: bool = False
    # The keys of the last run's warnings.
    known_warnings: list[str] = field(default_factory=list)
    # How many good pages the site had, if it has far fewer now.
    shrank_from: int | None = None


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
        if self.sitemap:
            self.summaries.append(Summary(self.sitemap.in_words))
        self.error = crawl_error(self.config, self.view)
        self.comparison = Comparison()
        # What the series is to remember of this run, or None if that is nothing.
        self.memory: dict[str, Any] | None = None
        self.warnings: list[CrawlWarning] = []

    @property
    def exit_code(self) -> ExitCode:
        if self.error:
            return ExitCode.FAILED
        if not self.crawl.complete:
            return ExitCode.PAUSED
        if self.failing or (self.config.strict and self.warnings):
            return ExitCode.FINDINGS
        return ExitCode.COMPLETE

    @property
    def changes(self) -> Changes:
        return self.comparison.changes

    @property
    def has_history(self) -> bool:
        return self.comparison.has_history

    @property
    def failing(self) -> list[str]:
        """The broken links that `fail_on` fails this run for."""
        fail_on, fail_after = self.config.fail_on, self.config.fail_after
        streaks = self.comparison.streaks.items()
        if fail_on == "broken":
            return [url for url, streak in streaks if streak >= fail_after]
        if fail_on == "new":
            return [url for url, streak in streaks if streak == fail_after]
        return []

    @cached_property
    def census(self) -> Census:
        return take_census(self.config, self.view)

    @cached_property
    def sitemap(self) -> Coverage | None:
        return sitemap_coverage(self.config, self.view, self.census.redirects)

    @property
    def is_thorough(self) -> bool:
        """Whether an all-clear needs no reservation."""
        return self.crawl.complete and not (self.warnings or self.census.skipped.total())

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
