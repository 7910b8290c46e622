"""The summary at the end of a run."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from spidey_project.base.errors import Cause
from spidey_project.base.files import give_up_output
from spidey_project.base.wording import counted, printable, short_path
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.plan.jobs import State, Status
from spidey_project.plan.outcomes import destination
from spidey_project.reports.arrangement import Arrangement
from spidey_project.reports.console import BOLD, GREEN, RED, YELLOW, paint
from spidey_project.reports.listing import list_findings
from spidey_project.reports.model import Report
from spidey_project.reports.text import address, print_error
from spidey_project.store import store_flag

logger = logging.getLogger(__name__)

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# GitHub's runners obey `::command` at the start of a line, and `##[command]` anywhere.
_WORKFLOW_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)")
_MOST_STALE = 20
_MOST_EXAMPLES = 5


def print_summary(report: Report, *, quiet: bool = False, tell: Callable[[str], None] = print_error) -> None:
    lines = _quiet_summary(report) if quiet else _summary(report)
    try:
        for line in () if report.crawl.complete and report.error else lines:
            print(_WORKFLOW_COMMAND.sub(r"\g<0> ", line))
        if "github" in report.config.formats:
            from spidey_project.reports.formats.github import render

            sys.stdout.writelines(render(report))
        sys.stdout.flush()
    except BrokenPipeError:
        pass
    except OSError as error:
        raise give_up_output(error) from None
    if report.error:
        tell(report.error)
    elif not report.crawl.complete:
        state = "cancelled" if report.crawl.status is Status.CANCELLED else "not finished"
        advice = report.crawl.resume_advice if report.crawl.owner.spider else report.run.resume_command
        tell(f"the crawl is {state}; to go on: {advice}")


def log_summary(report: Report) -> None:
    if logger.isEnabledFor(logging.INFO):
        for line in filter(None, _summary(report)):
            logger.info(_COLOUR.sub("", line))


def _quiet_summary(report: Report) -> Iterator[str]:
    if report.config.fail_on == "new":
        # Cron mails whatever is printed, and this run was asked about new breakage only.
        failing = set(report.failing)
        findings = [finding for finding in report.findings if finding.url in failing]
        yield from list_findings(Arrangement.of(findings, report.census.kinds["html"]))
        yield from _warnings([each for each in report.warnings if each.key not in report.comparison.known_warnings])
    else:
        yield from list_findings(report.arrangement)
        yield from _troubles(report)
        yield from _warnings(report.warnings)
        if not report.acceptance.is_update:
            yield from _baseline(report)
    if report.config.strict:
        # Only then do they decide the exit code.
        yield from _notices(report)


def _summary(report: Report) -> Iterator[str]:
    census = report.census
    if report.findings:
        yield from list_findings(report.arrangement)
        yield ""
    depth = f", to depth {max(census.depths, default=0)}" if report.config.url else ""
    base = f", as served at {printable(report.config.base_url)}" if report.config.base_url else ""
    yield paint(census.pages_in_words, BOLD) + depth + base
    if census.externals:
        yield f"{counted(census.externals, 'external URL')} checked"
    for summary in report.summaries:
        yield printable(summary.line)
    yield from _notices(report)
    yield from _troubles(report)
    yield from _warnings(report.warnings)
    yield from _baseline(report)
    if report.checks_links:
        yield _verdict(report)
        yield from _how_to_fix(report)
    if census.skipped_in_words:
        yield census.skipped_in_words
    if report.config.output_dir:
        yield f"Reports: {short_path(report.config.output_dir)}"


def _how_to_fix(report: Report) -> Iterator[str]:
    config, moves = report.config, report.moves
    sure = sum(bool((best := moves.get(each.url, each.suggestion)) and best.sure) for each in report.broken)
    if sure and report.crawl.complete and (config.path or config.sources):
        command = f"spidey fix --crawl-id {report.crawl.id}{store_flag(config.store)}"
        yield f"The right link is known for {sure:,} of them; to see the edits: {command}"


def _warnings(warnings: list[CrawlWarning]) -> Iterator[str]:
    for warning in warnings:
        yield f"{paint('Warning', YELLOW)} ({warning.kind}): {printable(warning.message)}"


def _notices(report: Report) -> Iterator[str]:
    for group in report.notice_groups:
        yield f"{paint('Notice', YELLOW)} ({printable(group.kind)}): {printable(group.in_words)}"


def _baseline(report: Report) -> Iterator[str]:
    acceptance = report.acceptance
    if acceptance.in_words:
        yield printable(acceptance.in_words)
        yield from _examples((f"  {entry}" for entry in acceptance.stale), _MOST_STALE)
    elif report.config.update_baseline:
        yield f"{printable(acceptance.file_name)} is not updated until the crawl is complete."


def _troubles(report: Report) -> Iterator[str]:
    census, accepted = report.census, set(report.acceptance.urls)
    found = {finding.url for finding in report.findings} | {destination(url, census.redirects) for url in accepted}
    starts = report.start_problems.items()
    yield from _examples(f"Start URL {address(url)} {problem}" for url, problem in starts if url not in accepted)
    yield from _examples(
        f"Failed: {address(job.url)}: {outcome.error} ({outcome.detail})"
        for job, outcome in census.troubled
        if outcome.state is State.FAILED and job.url not in found and job.url not in report.start_problems
    )
    if report.unread:
        yield from _unread(report)
    has_accepted_loop = any(destination(url, census.redirects) is None for url in accepted)
    if "redirect-loop" not in report.finding_kinds and not has_accepted_loop:
        looping = (url for url in census.redirects if destination(url, census.redirects) is None)
        yield from _examples(f"Redirect loop: {url}" for url in looping)


def _unread(report: Report) -> Iterator[str]:
    redirects = report.view.redirects()
    pages = {destination(finding.url, redirects) for finding in report.unread}
    troubled = [page for page in report.census.troubled if page.job.url in pages]
    yield from _examples(f"Not read: {address(job.url)}: {outcome.detail}" for job, outcome in troubled)
    if not report.config.render and any(outcome.error == Cause.TOO_LARGE for _, outcome in troubled):
        yield "To take larger ones, raise --max-size."
    if report.config.fail_on != "never":
        yield "What can't be read fails the check, unless --exclude or a baseline names it."


def _examples(lines: Iterable[str], most: int = _MOST_EXAMPLES) -> Iterator[str]:
    rest = iter(lines)
    yield from map(printable, islice(rest, most))
    if more := sum(1 for _ in rest):
        yield f"  and {more:,} more like these"


def _verdict(report: Report) -> str:
    broken, links = len(report.broken), report.changes["links"]
    text = (
        paint(counted(broken, "broken link"), RED)
        if broken
        else paint("No broken links", YELLOW if report.unread else GREEN)
    )
    text += report.acceptance.exception
    if not report.crawl.complete:
        text += " so far"
    elif not broken and not report.is_thorough:
        text += " among those checked"
    if report.has_history and (broken or links["fixed"]):
        text += f" ({report.newly_broken:,} new, {len(links['fixed']):,} fixed)"
    unverified = len(report.findings) - broken
    if unverified:
        text += f", {unverified:,} unverified"
    if report.accepted:
        text += f", {report.accepted:,} accepted"
    return text
