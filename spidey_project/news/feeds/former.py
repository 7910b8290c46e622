"""How release 0.1.0 read a feed. It tells an entry that is only read better today from one that was edited."""

from typing import Any, NamedTuple

from spidey_project.news.feeds import json_feeds, xml_feeds
from spidey_project.news.feeds.decoding import decode_feed
from spidey_project.news.feeds.items import link_of, one_line
from spidey_project.news.feeds.parsing import is_json
from spidey_project.readers.text import paragraphs
from spidey_project.readers.trees import html_to_text
from spidey_project.store.entries import digest_of


class FormerReading(NamedTuple):
    url: str
    fingerprint: str


def former_readings(body: bytes, url: str, charset: str | None) -> list[FormerReading]:
    """Return what 0.1.0 would have stored of each item, in the order of `parse_feed`. Raises NotAFeedError."""
    # It took ISO-2022-JP for UTF-8.
    text = body.decode() if body.isascii() else decode_feed(body, charset)
    if is_json(text):
        feed, items = json_feeds.load_feed(text)
        return [_json_reading(item, feed, url) for item in items]
    document = xml_feeds.feed_document(text)
    entries = xml_feeds.run_feedparser(document, url).entries
    addresses = xml_feeds.written_addresses(document)
    return [_xml_reading(xml_feeds.fields_of(entry), url, addresses) for entry in entries]


def _xml_reading(fields: xml_feeds.Fields, url: str, addresses: set[str]) -> FormerReading:
    links = (link.get("href") for link in fields.get("links", ()) if link.get("rel") == "alternate")
    link = link_of(url, next(filter(None, links), ""), xml_feeds.permalink_of(fields, addresses))
    title = one_line(_text(fields.get("title_detail", {})))
    summary = _text(fields.get("summary_detail", {}))
    content = max(map(_text, fields.get("content", ())), key=len, default="")
    author = one_line(html_to_text(fields.get("author_detail", {}).get("name") or fields.get("author") or ""))
    return FormerReading(link, digest_of(title, summary, content, author))


def _text(detail: Any) -> str:
    kind = detail.get("type") or "text/plain"
    value = detail.get("value") or ""
    if not kind.startswith(("text/", "application/xhtml")):
        return ""
    return html_to_text(value) if "html" in kind else paragraphs(value)


def _json_reading(item: json_feeds.Json, feed: json_feeds.Json, url: str) -> FormerReading:
    today = json_feeds.json_item(item, feed, url, "", html_to_text)
    summary = paragraphs(json_feeds.string(item, "summary"))
    html, text = json_feeds.string(item, "content_html"), json_feeds.string(item, "content_text")
    return FormerReading(
        today.url, digest_of(today.title, summary, html_to_text(html) or paragraphs(text), today.author)
    )
