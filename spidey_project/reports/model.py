"""What every report format is made from."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from spidey_project.crawls.runs import Run
from spidey_project.errors import Cause, ExitCode, SpideyError, describe
from spidey_project.net.responses import is_success
from spidey_project.options.config import LINK_CHECKER, SpideyConfig
from spidey_project.plan.jobs import Outcome, Page, State, place_of
from spidey_project.plan.redirects import destination
from spidey_project.processors.broken_link_detector import BrokenLinkDetector
from spidey_project.processors.findings import Finding, Referrer, judge
from spidey_project.processors.word_counter import WordCounter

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
    def __init__(self, run: Run, results: dict[str, Any]) -> None:
        """`results` are the processors' folds, by name."""
        self.run = run
        self.config: SpideyConfig = run.config
        self.view = run.view()
        self.crawl = self.view.crawl
        self.results = results
        self.changes: Changes = {}
        # Whether there was an earlier run to compare with.
        self.has_history = False
        # The broken links that `fail_on` fails this run for.
        self.failing: list[str] = []
        self.error = self.crawl.error or (self._start_failure() if self.crawl.complete else None)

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

    @cached_property
    def findings(self) -> list[Finding]:
        """The link checker's, or else the detector's 404s, each with the first page that led to it."""
        if LINK_CHECKER in self.results:
            return list(self.results[LINK_CHECKER])
        found = []
        for url in self.results.get(BrokenLinkDetector.name, ()):
            page = self.view.visit(url)
            if page and (verdict := judge(page.outcome)):
                parent = self.view.at(page.job.parent)
                while parent and parent.outcome.location:
                    parent = self.view.at(parent.job.parent)
                found.append(Finding(url, verdict, [Referrer(parent.job.url)] if parent else []))
        return found

    @property
    def broken(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_broken]

    @property
    def checks_links(self) -> bool:
        return LINK_CHECKER in self.results or BrokenLinkDetector.name in self.results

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

    def top_words(self, count: int) -> list[tuple[str, int]]:
        return list(islice(self.results.get(WordCounter.name, {}).items(), count))

    def encoded(self, name: str) -> Any:
        try:
            return self.run.processors[name].encode(self.results[name])
        except Exception as error:
            raise SpideyError(f"the processor {name!r} failed to encode its result: {describe(error)}") from error

    @cached_property
    def start_problems(self) -> dict[str, str]:
        """Why each start URL that did not lead to a 2xx didn't."""
        end = place_of(len(self.config.url))
        outcomes = {job.url: outcome for job, outcome in self.view.pages(0, end) if job.depth == 0}
        redirects = {url: outcome.redirect_to for url, outcome in outcomes.items() if outcome.location}
        problems = {}
        for url in self.config.url[: self.config.max_pages]:
            final = destination(url, redirects)
            if final is None:
                problems[url] = "redirects in a loop, or more than 20 times"
            elif final not in outcomes and final != url:
                problems[url] = f"redirects to {final}, which is out of scope; start from there to crawl it"
            elif problem := _problem(outcomes.get(final, Outcome())):
                problems[url] = problem if final == url else f"redirects to {final}, which {problem}"
        return problems

    def _start_failure(self) -> str | None:
        problems = self.start_problems
        if not problems or len(problems) < len(self.config.url[: self.config.max_pages]):
            return None
        url, problem = next(iter(problems.items()))
        return f"{url} {problem}" if len(problems) == 1 else f"no start URL led to a page: {url} {problem}"


def _problem(outcome: Outcome) -> str | None:
    if outcome.state is State.READY or (is_success(outcome.status) and outcome.error in (None, Cause.PROCESSOR)):
        return None
    if outcome.error:
        verb = "is blocked" if outcome.state is State.BLOCKED else "failed"
        return f"{verb}: {outcome.error} ({outcome.detail})"
    return f"answered {outcome.status}"
