"""Crawled text made harmless, and findings arranged for people."""

import re
import sys
from collections.abc import Iterable

from spidey_project.processors.findings import Finding, Referrer

# Control codes, overrides of the writing direction, and what XML forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
START_URLS = "Start URLs"


def printable(text: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", str(text))


def print_error(message: object) -> None:
    print(f"spidey: {printable(message)}", file=sys.stderr)


def by_page(findings: Iterable[Finding]) -> dict[str, list[tuple[Finding, Referrer]]]:
    """Findings under the pages to edit, by line. Pages with a broken link come first."""
    pages: dict[str, list[tuple[Finding, Referrer]]] = {}
    for finding in sorted(findings, key=lambda finding: not finding.is_broken):
        for referrer in finding.referrers or [Referrer(START_URLS)]:
            pages.setdefault(referrer.page, []).append((finding, referrer))
    return {page: sorted(places, key=lambda place: place[1].line or 0) for page, places in pages.items()}
