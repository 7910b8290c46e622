"""Parsing a feed under caps, so that one entry's HTML can't stall the poller or lose the other entries."""

import asyncio
import re
from contextlib import suppress
from html import unescape

from spidey_project.base.errors import SpideyError
from spidey_project.news.feeds.items import Item
from spidey_project.news.feeds.parsing import parse_feed
from spidey_project.readers.capped.pool import HTML_CAP, Cap, OverCapError, Pool
from spidey_project.readers.text import paragraphs
from spidey_project.readers.trees import html_to_text

# feedparser and trafilatura are far slower than the HTML parser, and the first call also loads them.
FEED_CAP = Cap(10, 10)
# For all the entries of a feed that exceeded a cap, since each of thousands may be slow.
_SECONDS_FOR_ENTRIES = 60


async def parse_capped(pool: Pool, body: bytes, url: str, charset: str | None, language: str) -> list[Item]:
    """Return a feed's items. HTML that exceeds a cap is not parsed, but only stripped of its tags."""
    with suppress(OverCapError):
        return await pool.call(FEED_CAP, parse_feed, body, url, charset, language)
    fragments = await pool.call(FEED_CAP, _html_fragments, body, url, charset)
    texts: dict[str, str] = {}
    with suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS_FOR_ENTRIES):
            for html in sorted(fragments, key=len):
                with suppress(SpideyError):
                    texts[html] = await pool.call(HTML_CAP, _text_of, html.encode(errors="replace"))
    return await pool.call(FEED_CAP, _parse_with_texts, body, url, charset, language, texts)


def _html_fragments(body: bytes, url: str, charset: str | None) -> list[str]:
    fragments: dict[str, str] = {}
    parse_feed(body, url, charset, "", lambda html: fragments.setdefault(html, ""))
    return list(fragments)


def _text_of(html: bytes) -> str:
    return html_to_text(html.decode())


def _parse_with_texts(body: bytes, url: str, charset: str | None, language: str, texts: dict[str, str]) -> list[Item]:
    def to_text(html: str) -> str:
        if html in texts:
            return texts[html]
        return paragraphs(unescape(re.sub(r"</?[a-zA-Z!][^<>]*>", " ", html)))

    return parse_feed(body, url, charset, language, to_text)
