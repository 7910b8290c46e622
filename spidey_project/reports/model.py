"""What every report format is made from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from spidey_project.base.errors import ExitCode
from spidey_project.base.wording import short_path
from spidey_project.crawls.runs import Run
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.options.baseline_file import BaselineFile
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.outcomes import destination
from spidey_project.processors.base import Summary
from spidey_project.processors.findings import NOT_READ, Finding, Suggestion
from spidey_project.processors.results import Results
from spidey_project.processors.sitemaps import SitemapCoverage
from spidey_project.reports.arrangement import Arrangement, NoticeGroup, Spread, grouped
from spidey_project.reports.census import Census, take_census
from spidey_project.reports.starts import crawl_error, start_problems

Changes = dict[str, dict[str, list[str]]]


@dataclass
class Comparison:
    """A run beside the last good one of its series. It is stored, so a new field needs a default."""

    changes: Changes = field(default_factory=dict)
    # The streak of each link that is broken in this run.
    streaks: dict[str, int] = field(default_factory=dict)
    has_history: bool = False
    # The keys of the warnings and unread pages of the last run with `fail_on` `new`.
    known_warnings: list[str] = field(default_factory=list)
    # How many good pages the site had, if it has far fewer now.
    shrank_from: int | None = None
    # The broken links that an earlier run with `fail_on` `new` has told of. Release 0.2.0 did not keep them.
    told: list[str] | None = None
    # How many links that were broken this run could neither see nor show to be fixed.
    unseen: int = 0
    # The Suggestion for each URL that an earlier run or git shows to have moved, or to have been deleted.
    moves: dict[str, Any] = field(default_factory=dict)


@dataclass
class Acceptance:
    """What a baseline made of a run's findings. It is stored, so a new field needs a default."""

    path: str = ""
    # The URL of each finding that the baseline accepts in at least one place.
    urls: list[str] = field(default_factory=list)
    # The entries that this run shows to be fixed.
    stale: list[str] = field(default_factory=list)
    # How many entries this run adds, if it updates the file.
    added: int | None = None
    # The note for each of the site's links that was accepted on the web page, whether or not this run found it.
    notes: dict[str, str] = field(default_factory=dict)
    # Those of them that this run found broken.
    noted_broken: list[str] = field(default_factory=list)

    @property
    def exception(self) -> str:
        """It follows a count of the broken links."""
        if not self.urls:
            return ""
        return " outside the baseline" if self.path else " but the accepted"

    @property
    def is_update(self) -> bool:
        return self.added is not None

    @property
    def file_name(self) -> str:
        return str(short_path(self.path))

    @property
    def in_words(self) -> str:
        """A sentence on the stale entries or the update, or nothing if there are neither."""
        stale = f"{len(self.stale):,} stale {'entry' if len(self.stale) == 1 else 'entries'}"
        if self.is_update:
            return f"Updated {self.file_name}: added {self.added:,}, removed {stale}."
        return f"{self.file_name} has {stale}, which --update-baseline removes." if self.stale else ""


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
        self.notices = results.notices()
        self.summaries = results.summaries()
        if self.sitemap:
            self.summaries.append(Summary(self.sitemap.in_words))
        self.error = crawl_error(self.config, self.view)
        self.acceptance = Acceptance()
        # What is to be written, if this run changes the baseline.
        self.new_baseline: BaselineFile | None = None
        self.comparison = Comparison()
        # What the series is to remember of this run, or None if that is nothing.
        self.memory: dict[str, Any] | None = None
        self.warnings: list[CrawlWarning] = []

    @property
    def subject(self) -> str:
        """Its first start URL. A spider may have none, and only Requests of its own."""
        return next(iter(self.config.starts), self.crawl.owner.spider or "")

    @property
    def exit_code(self) -> ExitCode:
        if self.error:
            return ExitCode.FAILED
        if not self.crawl.complete:
            return ExitCode.PAUSED
        if self.acceptance.is_update:
            return ExitCode.COMPLETE
        if self.failing or (self.config.strict and (self.warnings or self.notices or self.unread)):
            return ExitCode.FINDINGS
        return ExitCode.COMPLETE

    @property
    def changes(self) -> Changes:
        return self.comparison.changes

    @property
    def moves(self) -> dict[str, Suggestion]:
        return {url: Suggestion(*move) for url, move in self.comparison.moves.items()}

    @property
    def has_history(self) -> bool:
        return self.comparison.has_history

    @property
    def failing(self) -> list[str]:
        """The broken links and unread pages that `fail_on` fails this run for."""
        fail_on, fail_after = self.config.fail_on, self.config.fail_after
        if fail_on == "never":
            return []
        # The comparison may have been stored when the baseline accepted other links.
        streaks = {each.url: self.comparison.streaks.get(each.url, 1) for each in self.broken}
        due = [url for url, streak in streaks.items() if streak >= fail_after] + [each.url for each in self.unread]
        if fail_on == "broken":
            return due
        told = self.comparison.told
        if told is None:
            told = [url for url, streak in streaks.items() if streak > fail_after]
        known = {*told, *self.comparison.known_warnings}
        return [url for url in due if url not in known]

    @property
    def unread(self) -> list[Finding]:
        """The findings on the site's own pages that could not be read. Their links are unknown, so they fail a run."""
        found = [finding for finding in self.findings if finding.verdict.kind == NOT_READ.kind]
        if not found:
            return []
        own, redirects = {job.url for job, _ in self.census.troubled}, self.view.redirects()
        return [finding for finding in found if destination(finding.url, redirects) in own]

    @cached_property
    def census(self) -> Census:
        return take_census(self.config, self.view)

    @property
    def sitemap(self) -> SitemapCoverage | None:
        return self.results.crawl.sitemap

    @cached_property
    def notice_groups(self) -> list[NoticeGroup]:
        return grouped(self.notices)

    @property
    def is_thorough(self) -> bool:
        """Whether an all-clear needs no reservation."""
        return self.crawl.complete and not (self.error or self.warnings or self.census.skipped.total())

    @property
    def broken(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_broken]

    @property
    def accepted(self) -> int:
        return len(self.acceptance.urls)

    @property
    def newly_broken(self) -> int:
        """How many broken links were not broken before, which in a first run is all of them."""
        return len({finding.url for finding in self.broken}.difference(self.changes["links"]["still_broken"]))

    def spread_of(self, finding: Finding) -> Spread:
        return Spread.of(finding, self.census.kinds["html"])

    @cached_property
    def arrangement(self) -> Arrangement:
        return Arrangement.of(self.findings, self.census.kinds["html"])

    @cached_property
    def _new_links(self) -> set[str]:
        return set(self.changes["links"]["new"]) if self.has_history else set()

    def is_new(self, finding: Finding) -> bool:
        return finding.url in self._new_links

    @property
    def findings_by_urgency(self) -> list[Finding]:
        return sorted(self.findings, key=lambda each: (not each.is_broken, not self.is_new(each), -len(each.referrers)))

    @property
    def finding_kinds(self) -> list[str]:
        """What findings can be filtered by."""
        verdicts = {finding.verdict for finding in self.findings}
        kinds = sorted({each.verdict for each in verdicts}) + sorted({each.kind for each in verdicts})
        return ["new", *kinds] if self._new_links else kinds

    @property
    def pages_by_status(self) -> list[tuple[str, int]]:
        statuses = sorted(self.census.statuses.items())
        return [(status.replace("ready", "not reached"), count) for status, count in statuses]

    def pages_by_depth(self, most: int) -> list[tuple[str, int]]:
        if not self.config.url:
            # A folder's files are listed, and not found by their links.
            return []
        rows = [(str(depth), count) for depth, count in sorted(self.census.depths.items())]
        if len(rows) > most:
            rows[most - 1 :] = [(f"{most - 1}+", sum(count for _, count in rows[most - 1 :]))]
        return rows

    @cached_property
    def start_problems(self) -> dict[str, str]:
        return start_problems(self.config, self.view)
