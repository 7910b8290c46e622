"""From an address that a user has to the feeds that it stands for."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from spidey_project.base.errors import SpideyError, describe
from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import HttpResponse
from spidey_project.base.net.urls import split_login, without_fragment
from spidey_project.news.feeds.capped_parsing import parse_capped
from spidey_project.news.feeds.client import require_success
from spidey_project.news.feeds.config import as_web_url
from spidey_project.news.feeds.decoding import decode_feed
from spidey_project.news.feeds.items import NotAFeedError, link_of
from spidey_project.news.feeds.opml import Found, Outline, is_opml, read_opml
from spidey_project.readers.capped.pool import HTML_CAP, Pool
from spidey_project.readers.links import base_url
from spidey_project.readers.trees import parse

# Returns the final URL, and its response.
Fetch = Callable[[str], Awaitable[tuple[str, HttpResponse]]]

_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml")
# WordPress also names its API as application/json, so these come last.
_VAGUE_TYPES = ("application/json", "application/xml", "text/xml")
_MOST_TRIED = 5
# A page may quote a feed, in a script or an example.
_PAGE_START = re.compile(r"\s*<(!doctype\s+)?html", re.IGNORECASE)


async def find_feeds(url: str, fetch: Fetch, pool: Pool) -> Found:
    """Return the feed at `url`, the feeds of an OPML file there, or the first working feed that a page names."""
    final_url, response = await fetch(url)
    require_success(response)
    text = decode_feed(response.body, response.content_type.charset)
    if is_opml(text):
        return read_opml(text, url)
    if not _PAGE_START.match(text):
        with suppress(NotAFeedError):
            return await _read(url, final_url, response, pool)
    named = await pool.call(HTML_CAP, named_feeds, response.body, final_url, response.content_type.charset)
    if not named:
        raise SpideyError("it is not an RSS, Atom or JSON feed or an OPML file, and names no feed")
    problems = []
    for place, feed in enumerate(named[:_MOST_TRIED], 1):
        try:
            found = await _read(feed, *await fetch(feed), pool)
            return found._replace(feeds=[Outline(feed, site_url=url)], others=named[place:])
        except SpideyError as error:
            problems.append(f"it names the feed {feed}, but {describe(error)}")
    raise SpideyError(problems[0])


async def _read(url: str, final_url: str, response: HttpResponse, pool: Pool) -> Found:
    require_success(response)
    items = await parse_capped(pool, response.body, final_url, response.content_type.charset, "")
    return Found([Outline(url)], items[0].feed_title if items else "", final_url)


def named_feeds(body: bytes, url: str, charset: str | None) -> list[str]:
    """Return the feeds that a page names, the likeliest first."""
    tree = parse(decode(body, charset, is_html=True)[0])
    base = base_url(tree, url)
    feeds: dict[str, bool] = {}
    for link in tree.select(":is(link, a):is([rel~=alternate i], [rel~=feed i])[href]"):
        kind = (link.attr("type") or "").partition(";")[0].strip().lower()
        href = link_of(base, as_web_url(link.attr("href") or ""))
        if href and kind in (*_FEED_TYPES, *_VAGUE_TYPES):
            feeds.setdefault(split_login(without_fragment(href))[0], kind in _VAGUE_TYPES)
    return sorted(feeds, key=feeds.__getitem__)
