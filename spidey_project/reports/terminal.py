"""The summary at the end of a run."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.net.urls import hide_password
from spidey_project.plan.jobs import State, Status
from spidey_project.plan.redirects import destination
from spidey_project.processors.findings import Finding
from spidey_project.reports.console import BOLD, GREEN, RED, YELLOW, paint
from spidey_project.reports.model import Report
from spidey_project.reports.text import by_page, print_error, printable
from spidey_project.store import DEFAULT_STORE
from spidey_project.wording import counted, short_path

logger = logging.getLogger(__name__)

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_MOST_PLACES = 200
_MOST_EXAMPLES = 5


def print_summary(report: Report, *, quiet: bool = False, tell: Callable[[str], None] = print_error) -> None:
    lines = _quiet_summary(report) if quiet else _summary(report)
    with suppress(BrokenPipeError):
        for line in () if report.crawl.complete and report.error else lines:
            print(line)
        sys.stdout.flush()
    if report.error:
        tell(report.error)
    elif not report.crawl.complete:
        store = report.config.store
        option = f" --store {hide_password(store)}" if store and store != DEFAULT_STORE else ""
        state = "cancelled" if report.crawl.status is Status.CANCELLED else "not finished"
        advice = report.crawl.resume_advice if report.crawl.owner.spider else f"spidey resume {report.crawl.id}{option}"
        tell(f"the crawl is {state}; to go on: {advice}")


def log_summary(report: Report) -> None:
    if logger.isEnabledFor(logging.INFO):
        for line in filter(None, _summary(report)):
            logger.info(_COLOUR.sub("", line))


def _quiet_summary(report: Report) -> Iterator[str]:
    if report.config.fail_on == "new":
        # Cron mails whatever is printed, and this run was asked about new breakage only.
        failing = set(report.failing)
        yield from _findings([finding for finding in report.findings if finding.url in failing])
        yield from _warnings([each for each in report.warnings if each.key not in report.comparison.known_warnings])
    else:
        yield from _findings(report.findings)
        yield from _troubles(report)
        yield from _warnings(report.warnings)


def _summary(report: Report) -> Iterator[str]:
    census = report.census
    if report.findings:
        yield from _findings(report.findings)
        yield ""
    yield f"{paint(census.pages_in_words, BOLD)}, to depth {max(census.depths, default=0)}"
    if census.externals:
        yield f"{counted(census.externals, 'external URL')} checked"
    for summary in report.summaries:
        yield printable(summary.line)
    yield from _troubles(report)
    yield from _warnings(report.warnings)
    if report.checks_links:
        yield _verdict(report)
    if census.skipped_in_words:
        yield census.skipped_in_words
    if report.config.output_dir:
        yield f"Reports: {short_path(report.config.output_dir)}"


def _warnings(warnings: list[CrawlWarning]) -> Iterator[str]:
    for warning in warnings:
        yield f"{paint('Warning', YELLOW)} ({warning.kind}): {printable(warning.message)}"


def _troubles(report: Report) -> Iterator[str]:
    census, found = report.census, {finding.url for finding in report.findings}
    yield from _examples(f"Start URL {url} {problem}" for url, problem in report.start_problems.items())
    yield from _examples(
        f"Failed: {job.url}: {outcome.error} ({outcome.detail})"
        for job, outcome in census.troubled
        if outcome.state is State.FAILED and job.url not in found and job.url not in report.start_problems
    )
    if "redirect-loop" not in report.finding_kinds:
        looping = (url for url in census.redirects if destination(url, census.redirects) is None)
        yield from _examples(f"Redirect loop: {url}" for url in looping)


def _examples(lines: Iterable[str]) -> Iterator[str]:
    rest = iter(lines)
    yield from map(printable, islice(rest, _MOST_EXAMPLES))
    if more := sum(1 for _ in rest):
        yield f"  and {more:,} more like these"


def _verdict(report: Report) -> str:
    broken, links = len(report.broken), report.changes["links"]
    text = paint(counted(broken, "broken link"), RED) if broken else paint("No broken links", GREEN)
    if not report.crawl.complete:
        text += " so far"
    elif not broken and not report.is_thorough:
        text += " among those checked"
    if report.has_history and (broken or links["fixed"]):
        text += f" ({len(links['new']):,} new, {len(links['fixed']):,} fixed)"
    unverified = len(report.findings) - broken
    return f"{text}, {unverified:,} unverified" if unverified else text


def _findings(findings: list[Finding]) -> Iterator[str]:
    total = sum(len(finding.referrers) or 1 for finding in findings)
    if total > _MOST_PLACES:
        # One bad link in every page's footer must not crowd out the others.
        share = max(1, min(_MOST_EXAMPLES, _MOST_PLACES // len(findings)))
        findings = [replace(finding, referrers=finding.referrers[:share]) for finding in findings]
    room = _MOST_PLACES
    for page, places in by_page(findings).items():
        if room > 0:
            yield paint(printable(page), BOLD)
        for finding, (_, text, line, _) in places[: max(room, 0)]:
            where = f"line {line}: " if line else ""
            verdict = paint(finding.verdict.verdict, RED if finding.is_broken else YELLOW)
            label = f' "{printable(text)}"' if text else ""
            yield f"  {where}{printable(finding.url)}{label} - {verdict} ({printable(finding.reason)})"
        room -= len(places)
    if left_out := total - (_MOST_PLACES - max(room, 0)):
        yield f"and {counted(left_out, 'more place')}, listed in the reports"
