"""report.csv: one row for each place that has a bad link, and one for each warning."""

import csv
import io
from collections.abc import Iterator

from spidey_project.processors.findings import Referrer
from spidey_project.reports.model import Report
from spidey_project.reports.text import printable


def render(report: Report) -> Iterator[str]:
    yield _row("url", "verdict", "kind", "status", "page", "text", "line")
    for finding in report.findings:
        for referrer in finding.referrers or [Referrer("")]:
            yield _row(finding.url, *finding.verdict[:3], referrer.source, referrer.text, referrer.line)
    for warning in report.warnings:
        yield _row(report.config.starts[0], "warning", warning.kind, None, None, warning.message, None)


def _row(*cells: object) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, cells))
    return line.getvalue()


def _cell(value: object) -> str:
    text = "" if value is None else printable(value)
    # A spreadsheet would run such a cell as a formula.
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
