"""Findings as the terminal lists them."""

from collections.abc import Iterator

from spidey_project.base.wording import counted, printable
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.reports.arrangement import Arrangement, PageToEdit, Place, Spread
from spidey_project.reports.console import BOLD, GREEN, RED, YELLOW, paint
from spidey_project.reports.text import advice_of, labelled, line_of, position_of, target_of

# With more places than this, only the worst are listed.
_MOST_PLACES = 200
_WORST_LINKS = 20
_WORST_PAGES = 20
_PLACES_A_PAGE = 5
_LONGEST_HREF = 200


def list_findings(arrangement: Arrangement) -> Iterator[str]:
    widespread, pages = arrangement.widespread, arrangement.pages
    share = _MOST_PLACES
    if len(widespread) + arrangement.places_on_pages > _MOST_PLACES:
        widespread, pages, share = widespread[:_WORST_LINKS], pages[:_WORST_PAGES], _PLACES_A_PAGE
    yield from (_spread_line(spread) for spread in widespread if spread.finding.is_broken)
    for page in pages:
        yield from _page_lines(page, share)
    yield from (_spread_line(spread) for spread in widespread if not spread.finding.is_broken)
    left_out = arrangement.places_on_pages - sum(min(share, len(page.places)) for page in pages)
    left_out += sum(len(spread.finding.referrers) for spread in arrangement.widespread[len(widespread) :])
    if left_out:
        yield f"and {counted(left_out, 'more place')} in all, listed in the reports"


def _spread_line(spread: Spread) -> str:
    first = spread.finding.referrers[0]
    fault = f"{_fault(spread.finding, first)} {paint(f'in {spread.in_words}', BOLD)}"
    if first.file:
        return f"{printable(position_of(first))}: {fault}{_remarks(spread.finding, first)}"
    line = f", line {line_of(first)}" if first.line else ""
    return f"{fault}; first on {printable(first.page)}{line}{_remarks(spread.finding, first)}"


def _page_lines(page: PageToEdit, most: int) -> Iterator[str]:
    name = paint(printable(page.name), BOLD)
    if page.is_crowded:
        yield f"{name} - {page.in_words}"
    elif not page.places[0].referrer.file:
        yield name
    yield from map(_place_line, page.worst(most))
    if len(page.places) > most:
        yield f"  and {len(page.places) - most:,} more on this page"


def _place_line(place: Place) -> str:
    finding, referrer = place.finding, place.referrer
    fault = f"{_fault(finding, referrer)} {place.in_words}".rstrip() + _remarks(finding, referrer)
    if referrer.file:
        return f"{printable(position_of(referrer))}: {fault}"
    where = f"line {line_of(referrer)}: " if referrer.line else ""
    return f"  {where}{fault}"


def _fault(finding: Finding, referrer: Referrer) -> str:
    verdict = paint(finding.verdict.verdict, RED if finding.is_broken else YELLOW)
    return f"{printable(labelled(target_of(finding), referrer))} - {verdict} ({printable(finding.reason)})"


def _remarks(finding: Finding, referrer: Referrer) -> str:
    """Add the link as it is written, unless that is plain to see, and what it should be."""
    text = ""
    if referrer.href and not target_of(finding).endswith(referrer.href):
        text += f"; written {printable(referrer.href[:_LONGEST_HREF])}"
    if finding.suggestion:
        text += f"; {paint(printable(advice_of(finding)), GREEN if finding.suggestion.sure else YELLOW)}"
    return text
