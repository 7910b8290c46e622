"""report.md: findings by the page to edit, for an issue or a CI summary."""

import re
from collections.abc import Iterator
from html import escape

from spidey_project.reports.model import Report
from spidey_project.reports.text import by_page, printable
from spidey_project.wording import counted

_PLAIN_URL = re.compile(r"https?://(?:[a-zA-Z0-9./:?=%#+,;-]|(?<=[a-zA-Z0-9])_)+(?<=[a-zA-Z0-9/])")
_BRACKETABLE_URL = re.compile(r"https?://[\w./:?=%#+,;&@~!$*()'-]+", re.ASCII)
# The last two keep a bare address from becoming a link.
_SYNTAX = re.compile(r"[\\`*_\[\]()|~!$@#]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def render(report: Report) -> Iterator[str]:
    broken, census = len(report.broken), report.census
    yield f"# Spidey report: {_url(report.config.starts[0])}\n\n"
    if report.error or not report.crawl.complete:
        yield f"**{_text(report.error or 'The crawl is not complete.')}**\n\n"
    yield f"{census.pages_in_words}. {counted(broken, 'broken link')}"
    yield f" ({len(report.changes['links']['new']):,} new), {len(report.findings) - broken:,} unverified.\n"
    if census.skipped_in_words:
        yield f"\n{census.skipped_in_words}\n"
    for warning in report.warnings:
        yield f"\n**Warning** ({warning.kind}): {_text(warning.message)}\n"
    for page, places in by_page(report.findings).items():
        yield f"\n## {_url(page)}\n\n| line | link | text | verdict | why |\n|---|---|---|---|---|\n"
        for finding, referrer in places:
            cells = (referrer.line or "", _url(finding.url), _text(referrer.text), finding.verdict.verdict)
            yield f"| {' | '.join(map(str, cells))} | {_text(finding.reason)} |\n"


def _url(url: str) -> str:
    """A plain URL is left for the renderer to link. Escapes would become part of that link, so others get brackets."""
    if _PLAIN_URL.fullmatch(url):
        return url
    return f"<{url}>" if _BRACKETABLE_URL.fullmatch(url) else _text(url)


def _text(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", escape(printable(text), quote=False))
