"""RSS, Atom and JSON Feed as one list of items."""

import io
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from spidey_project.errors import SpideyError
from spidey_project.feeds.dates import parse_date
from spidey_project.feeds.repair import repair_xml
from spidey_project.net.encodings import decode
from spidey_project.net.urls import WEB_SCHEMES, origin_of, resolve
from spidey_project.options.values import language_code
from spidey_project.readers.html import html_to_text
from spidey_project.readers.text import paragraphs
from spidey_project.store.entries import digest_of

_DECLARES_ENCODING = re.compile(rb"\s*<\?xml[^>]*encoding")
_ROOT = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF|channel)[\s>]")

HtmlToText = Callable[[str], str]


class NotAFeedError(SpideyError):
    def __str__(self) -> str:
        return "the answer is not an RSS, Atom or JSON feed"


@dataclass(frozen=True)
class Item:
    """What a feed says of an entry, as plain text."""

    url: str = ""
    guid: str = ""
    title: str = ""
    summary: str = ""
    # Empty if the feed has only a teaser.
    content: str = ""
    author: str = ""
    language: str = ""
    published: str | None = None
    updated: str | None = None

    @property
    def fingerprint(self) -> str:
        return digest_of(self.title, self.summary, self.content, self.author)

    @property
    def identifier(self) -> str:
        """An item is known by its guid, or by the nearest thing to one."""
        return self.guid or digest_of(self.title or self.summary or self.content, self.published)


def parse_feed(body: bytes, url: str, charset: str | None = None, to_text: HtmlToText = html_to_text) -> list[Item]:
    """Return a feed's items, or raise NotAFeedError. It opens nothing, whatever the feed says."""
    # Servers often add one charset to every answer, so a feed's own declaration comes first.
    if _DECLARES_ENCODING.match(body):
        charset = None
    # feedparser's own decoding garbles a legacy feed that has no label, or a wrong one.
    text, _ = decode(body, charset)
    if text.lstrip().startswith("{"):
        return _json_items(text, url, to_text)
    return _xml_items(text, url, to_text)


def _link(base: str, href: object, guid: str) -> str:
    with suppress(ValueError):
        if isinstance(href, str) and href.strip():
            return resolve(base, href) or ""
        if guid.startswith(WEB_SCHEMES):
            return resolve(base, guid) or ""
    return ""


def _line(text: str) -> str:
    return " ".join(text.split())


def _xml_items(text: str, url: str, to_text: HtmlToText) -> list[Item]:
    import feedparser

    root = _ROOT.search(text)
    if not root:
        raise NotAFeedError
    document = repair_xml(text, root.start())
    # A stream, because feedparser would open a string as a path or a URL.
    stream = io.BytesIO(document.encode(errors="replace"))
    headers = {"content-location": url, "content-type": "application/xml; charset=utf-8"}
    parsed = feedparser.parse(stream, response_headers=headers, sanitize_html=False, resolve_relative_uris=False)
    if not parsed.entries and parsed.bozo:
        raise NotAFeedError
    return [_xml_item(entry, parsed.feed, url, document, to_text) for entry in parsed.entries]


def _xml_item(entry: Any, feed: Any, url: str, document: str, to_text: HtmlToText) -> Item:
    # As a plain dict, since feedparser's own answers for a missing key with another's value.
    fields = dict(dict.items(entry))
    guid = fields.get("id") or ""
    # feedparser resolves a guid such as `7` against the feed's URL, which would invent a link.
    permalink = guid if guid and re.split("[&?]", guid)[0] in document else ""
    links = (link.get("href") for link in fields.get("links", ()) if link.get("rel") == "alternate")
    content = max((_text_of(detail, to_text) for detail in fields.get("content", ())), key=len, default="")
    published, updated = parse_date(fields.get("published")), parse_date(fields.get("updated"))
    return Item(
        url=_link(url, next(filter(None, links), None), permalink),
        guid=permalink or guid.removeprefix(urljoin(url, ".")).removeprefix(origin_of(url)),
        title=_line(_text_of(fields.get("title_detail"), to_text)),
        summary=_text_of(fields.get("summary_detail"), to_text),
        content=content,
        author=_line(to_text(fields.get("author_detail", {}).get("name") or fields.get("author") or "")),
        language=language_code(fields.get("title_detail", {}).get("language") or feed.get("language")),
        published=published or updated,
        updated=updated,
    )


def _text_of(detail: Mapping[str, Any] | None, to_text: HtmlToText) -> str:
    if not detail:
        return ""
    kind = detail.get("type") or "text/plain"
    value = detail.get("value") or ""
    if not kind.startswith(("text/", "application/xhtml")):
        return ""
    if "html" in kind:
        return to_text(value)
    return paragraphs(value)


def _json_items(text: str, url: str, to_text: HtmlToText) -> list[Item]:
    try:
        feed = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise NotAFeedError from None
    if not isinstance(feed.get("items"), list):
        raise NotAFeedError
    return [_json_item(item, feed, url, to_text) for item in feed["items"] if isinstance(item, dict)]


def _string(source: object, key: str) -> str:
    """Return a JSON object's value as text, whatever the feed has put in place of either."""
    if not isinstance(source, dict):
        return ""
    value = source.get(key)
    if not isinstance(value, str | int | float):
        return ""
    return re.sub(r"[\ud800-\udfff]", "\ufffd", str(value))


def _json_item(item: dict[str, Any], feed: dict[str, Any], url: str, to_text: HtmlToText) -> Item:
    people = item.get("authors") or item.get("author") or feed.get("authors") or feed.get("author")
    if not isinstance(people, list):
        people = [people]
    names = [_string(person, "name") for person in people]
    published, updated = parse_date(item.get("date_published")), parse_date(item.get("date_modified"))
    return Item(
        url=_link(url, _string(item, "url") or _string(item, "external_url"), _string(item, "id")),
        guid=_string(item, "id"),
        title=_line(paragraphs(_string(item, "title"))),
        summary=paragraphs(_string(item, "summary")),
        content=to_text(_string(item, "content_html")) or paragraphs(_string(item, "content_text")),
        author=_line(", ".join(filter(None, names))),
        language=language_code(item.get("language") or feed.get("language")),
        published=published or updated,
        updated=updated,
    )
