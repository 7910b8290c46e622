"""report.md: findings by the page to edit, for an issue or a CI summary."""

import re
from collections.abc import Iterator
from html import escape

from spidey_project.reports.model import Report
from spidey_project.reports.text import by_page, counted, printable


def render(report: Report) -> Iterator[str]:
    broken, pages = len(report.broken), report.census.states.total()
    yield f"# Spidey report: {_url(report.config.url[0])}\n\n"
    if report.error or not report.crawl.complete:
        yield f"**{_text(report.error or 'The crawl is not complete.')}**\n\n"
    yield f"{counted(pages, 'page')}, {counted(broken, 'broken link')}"
    yield f" ({len(report.changes['links']['new']):,} new), {len(report.findings) - broken:,} unverified.\n"
    for page, places in by_page(report.findings).items():
        yield f"\n## {_url(page)}\n\n| line | link | text | verdict | why |\n|---|---|---|---|---|\n"
        for finding, referrer in places:
            cells = (referrer.line or "", _url(finding.url), _text(referrer.text), finding.verdict.verdict)
            yield f"| {' | '.join(map(str, cells))} | {finding.reason} |\n"


def _url(url: str) -> str:
    """A plain URL is left for the renderer to link."""
    return url if re.fullmatch(r"https?://[\w./:?=%#+,;-]+", url, re.ASCII) and "/_" not in url else _text(url)


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]()|~!$@]|(?<!&)#", r"\\\g<0>", escape(printable(text), quote=False))
