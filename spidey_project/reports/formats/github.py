"""Annotations for a GitHub workflow, which it reads from standard output."""

from collections.abc import Iterator

from spidey_project.base.wording import printable
from spidey_project.reports.arrangement import by_page
from spidey_project.reports.model import Report
from spidey_project.reports.text import message_of

_IN_MESSAGE = str.maketrans({"%": "%25"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report) -> Iterator[str]:
    """GitHub shows only the first few, so the broken links come first."""
    places = [place for page in by_page(report.findings) for place in page.places]
    for place in sorted(places, key=lambda place: not place.finding.is_broken):
        finding, referrer = place.finding, place.referrer
        where = {"file": referrer.file, "line": referrer.line, "col": referrer.column} if referrer.file else {}
        message = message_of(finding, referrer) + ("" if referrer.file else f", on {referrer.page}")
        title = f"{finding.verdict.verdict.capitalize()} link"
        yield _command("error" if finding.is_broken else "warning", {**where, "title": title}, message)
    for warning in report.warnings:
        yield _command("warning", {"title": warning.kind}, warning.message)


def _command(name: str, properties: dict[str, object], message: str) -> str:
    """`printable` leaves no line end."""
    listed = ",".join(f"{key}={printable(value).translate(_IN_PROPERTY)}" for key, value in properties.items() if value)
    return f"::{name} {listed}::{printable(message).translate(_IN_MESSAGE)}\n"
