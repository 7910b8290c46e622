"""report.csv: one row for each place that has a bad link, and one for each warning and notice."""

from collections.abc import Iterator

from spidey_project.base.spreadsheets import csv_text
from spidey_project.processors.findings import Referrer
from spidey_project.reports.model import Report

_COLUMNS = """url verdict kind status page text line column href element source_file source_line suggestion reason
    sure""".split()  # noqa: SIM905


def render(report: Report) -> Iterator[str]:
    yield _row(*_COLUMNS)
    places = [(finding, referrer) for finding in report.findings for referrer in finding.referrers or [Referrer("")]]
    if report.config.sources:
        places.sort(key=lambda place: (place[1].source is None, place[1].source or ()))
    for finding, referrer in places:
        where = (referrer.name, referrer.text, referrer.line, referrer.column, referrer.href, referrer.element)
        source = referrer.source[:2] if referrer.source else (None, None)
        url, reason, is_sure = finding.suggestion or (None, None, None)
        yield _row(finding.url, *finding.verdict[:3], *where, *source, url, reason, url and str(is_sure).lower())
    for warning in report.warnings:
        yield _row(report.subject, "warning", warning.kind, None, None, warning.message, None)
    for notice in report.notices:
        yield _row(next(iter(notice.urls), None), "notice", notice.kind, None, None, notice.message, None)


def _row(*cells: object) -> str:
    return csv_text([(*cells, *[None] * (len(_COLUMNS) - len(cells)))])
