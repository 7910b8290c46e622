"""report.csv: one row for each place that has a bad link, and one for each warning and notice."""

from collections.abc import Iterator

from spidey_project.base.spreadsheets import csv_text
from spidey_project.processors.findings import Referrer
from spidey_project.reports.model import Report


def render(report: Report) -> Iterator[str]:
    yield _row("url", "verdict", "kind", "status", "page", "text", "line")
    for finding in report.findings:
        for referrer in finding.referrers or [Referrer("")]:
            yield _row(finding.url, *finding.verdict[:3], referrer.source, referrer.text, referrer.line)
    for warning in report.warnings:
        yield _row(report.config.starts[0], "warning", warning.kind, None, None, warning.message, None)
    for notice in report.notices:
        yield _row(next(iter(notice.urls), None), "notice", notice.kind, None, None, notice.message, None)


def _row(*cells: object) -> str:
    return csv_text([cells])
