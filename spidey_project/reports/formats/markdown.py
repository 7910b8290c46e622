"""report.md: findings by the page to edit, short enough for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

from spidey_project.base.wording import counted, printable
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.reports.arrangement import PageToEdit, Spread
from spidey_project.reports.model import Report
from spidey_project.reports.text import address, advice_of, label_of, line_of, position_of, target_of

_PLAIN_URL = re.compile(r"https?://(?:[a-zA-Z0-9./:?=%#+,;-]|(?<=[a-zA-Z0-9])_)+(?<=[a-zA-Z0-9/])")
_BRACKETABLE_URL = re.compile(r"https?://[\w./:?=%#+,;&@~!$*()'-]+", re.ASCII)
# The last two keep a bare address from becoming a link.
_SYNTAX = re.compile(r"[\\`*_\[\]()|~!$@#]|:(?=//)|(?<=www)\.", re.IGNORECASE)
# GitHub takes 65,536 characters in a comment, and whoever posts the report may add some.
MOST_BYTES = 60_000
# Room for the closing sentence on what was left out.
_CLOSING_BYTES = 400
_LONGEST_TEXT = 400
_MOST_WARNINGS = 5
_MOST_STALE = 20
# The rows of each page, from the most to the fewest, until all pages fit.
_SHARES = (MOST_BYTES, 50, 20, 10, 5)


class _Piece(NamedTuple):
    """Text that is written whole or not at all, and how many places it accounts for."""

    text: str
    places: int = 0


def render(report: Report) -> Iterator[str]:
    opening = _fitting(map(_Piece, _opening(report)), MOST_BYTES // 4)
    room = MOST_BYTES - _CLOSING_BYTES - _size(opening)
    widespread, pages = report.arrangement.widespread, report.arrangement.pages
    # Neither list may crowd out the other.
    for_pages = _size(_fitting(_pages(pages, MOST_BYTES), room // 2))
    links = _fitting(_widespread(widespread), room - for_pages)
    for share in _SHARES:
        places = _fitting(_pages(pages, share), room - _size(links))
        if len(places) == sum(min(share, len(page.places)) for page in pages):
            break
    yield from (piece.text for piece in opening + links + places)
    yield from _closing(report, links + places)


def _opening(report: Report) -> Iterator[str]:
    broken, census, acceptance = len(report.broken), report.census, report.acceptance
    yield f"# Spidey report: {_url(address(report.subject))}\n\n"
    if report.error or not report.crawl.complete:
        yield f"**{_text(report.error or 'The crawl is not complete.')}**\n\n"
    yield f"{census.pages_in_words}. {counted(broken, 'broken link')} ({report.newly_broken:,} new)"
    yield f", {len(report.findings) - broken:,} unverified"
    by = " by the baseline" if report.acceptance.path else ""
    yield f", {report.accepted:,} accepted{by}.\n" if report.accepted else ".\n"
    for page in report.arrangement.crowded_pages[:1]:
        yield f"\n**{page.in_words}:** {_url(page.name)}\n"
    if report.unread:
        yield f"\n**{counted(len(report.unread), 'page')} could not be read.**\n"
    if census.skipped_in_words:
        yield f"\n{census.skipped_in_words}\n"
    for warning in report.warnings[:_MOST_WARNINGS]:
        yield f"\n**Warning** ({warning.kind}): {_text(warning.message)}\n"
    if len(report.warnings) > _MOST_WARNINGS:
        yield f"\nAnd {counted(len(report.warnings) - _MOST_WARNINGS, 'more warning')}, in run.json.\n"
    for group in report.notice_groups:
        yield f"\n**Notice** ({_text(group.kind)}): {_text(group.in_words)}\n"
    if acceptance.in_words:
        cut = " These are the first, and run.json has all." if len(acceptance.stale) > _MOST_STALE else ""
        yield f"\n{_text(acceptance.in_words)}{cut}\n\n"
        yield from (f"- {_text(entry)}\n" for entry in acceptance.stale[:_MOST_STALE])


def _widespread(spreads: list[Spread]) -> Iterator[_Piece]:
    heading = "\n## Links on many pages\n\n" + _head(
        "link", "text", "verdict", "why", "in", "first on", "written", "fix"
    )
    for spread in spreads:
        first = spread.finding.referrers[0]
        where = _text(position_of(first)) if first.file else _url(first.page)
        row = _row(*_fault(spread.finding, first), spread.in_words, where, *_remedy(spread.finding, first))
        yield _Piece(heading + row, len(spread.finding.referrers))
        heading = ""


def _pages(pages: list[PageToEdit], share: int) -> Iterator[_Piece]:
    for page in pages:
        heading = f"\n## {_url(page.name)}\n\n"
        if page.is_crowded:
            heading += f"{page.in_words}.\n\n"
        if len(page.places) > share:
            heading += f"Only {share} of its {len(page.places):,} places are listed.\n\n"
        heading += _head("line", "link", "text", "verdict", "why", "written", "fix")
        for place in page.worst(share):
            finding, referrer = place.finding, place.referrer
            line = ", ".join(filter(None, (line_of(referrer), place.in_words)))
            yield _Piece(heading + _row(line, *_fault(finding, referrer), *_remedy(finding, referrer)), place.times)
            heading = ""


def _closing(report: Report, written: list[_Piece]) -> Iterator[str]:
    total = sum(len(finding.referrers) or 1 for finding in report.findings)
    left_out = total - sum(piece.places for piece in written)
    whole = "report.html" if "html" in report.config.formats else "report.json"
    if left_out:
        yield f"\n**Left out**, to fit a comment: {left_out:,} of {total:,} places. {whole} lists every one.\n"
    elif report.arrangement.widespread:
        yield f"\n{whole} lists every place of the links that are on many pages.\n"


def _fitting(pieces: Iterable[_Piece], room: int) -> list[_Piece]:
    """Give the first pieces, as many as `room` bytes hold."""
    kept = []
    for piece in pieces:
        room -= _size([piece])
        if room < 0:
            break
        kept.append(piece)
    return kept


def _size(pieces: list[_Piece]) -> int:
    return sum(len(piece.text.encode(errors="backslashreplace")) for piece in pieces)


def _fault(finding: Finding, referrer: Referrer) -> list[str]:
    return [_url(target_of(finding)), _text(label_of(referrer)), finding.verdict.verdict, _text(finding.reason)]


def _remedy(finding: Finding, referrer: Referrer) -> list[str]:
    return [_text(referrer.href or ""), _text(advice_of(finding))]


def _head(*names: str) -> str:
    return _row(*names) + "|---" * len(names) + "|\n"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |\n"


def _url(url: str) -> str:
    """A plain URL is left for the renderer to link. Escapes would become part of that link, so others get brackets."""
    if len(url) > _LONGEST_TEXT:
        return _text(url)
    if _PLAIN_URL.fullmatch(url):
        return url
    return f"<{url}>" if _BRACKETABLE_URL.fullmatch(url) else _text(url)


def _text(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        text = f"{text[:_LONGEST_TEXT]}…"
    return _SYNTAX.sub(r"\\\g<0>", escape(printable(text), quote=False))
