"""Findings as the terminal lists them."""

from collections.abc import Iterator

from spidey_project.base.wording import counted
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.reports.arrangement import Arrangement, PageToEdit, Place, Spread
from spidey_project.reports.console import BOLD, RED, YELLOW, paint
from spidey_project.reports.text import position_of, printable, target_of

# With more places than this, only the worst are listed.
_MOST_PLACES = 200
_WORST_LINKS = 20
_WORST_PAGES = 20
_PLACES_A_PAGE = 5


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
        return f"{printable(position_of(first))}: {fault}"
    line = f", line {first.line}" if first.line else ""
    return f"{fault}; first on {printable(first.page)}{line}"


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
    finding, referrer = place
    if referrer.file:
        return f"{printable(position_of(referrer))}: {_fault(finding, referrer)}"
    where = f"line {referrer.line}: " if referrer.line else ""
    return f"  {where}{_fault(finding, referrer)}"


def _fault(finding: Finding, referrer: Referrer) -> str:
    verdict = paint(finding.verdict.verdict, RED if finding.is_broken else YELLOW)
    label = f' "{printable(referrer.text)}"' if referrer.text else ""
    return f"{printable(target_of(finding))}{label} - {verdict} ({printable(finding.reason)})"
