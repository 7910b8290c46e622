"""Bringing the entries that release 0.1.0 stored up to today's reading of the same items, with no revision."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from spidey_project.news.feeds import json_feeds, xml_feeds
from spidey_project.news.feeds.decoding import decode_feed
from spidey_project.news.feeds.items import Item, link_of, one_line
from spidey_project.news.feeds.parsing import is_json
from spidey_project.news.feeds.revisions import Sizes
from spidey_project.news.feeds.updates import with_item_text
from spidey_project.readers.text import paragraphs
from spidey_project.readers.trees import html_to_text
from spidey_project.store.entries import Entry, digest_of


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


def read_again(
    items: Sequence[Item], readings: Sequence[FormerReading], stored: Sequence[Entry], sizes: Sizes
) -> list[Entry]:
    """Return the old entries whose items have not been edited since, as those items read today."""
    old: defaultdict[FormerReading, list[Entry]] = defaultdict(list)
    for entry in stored:
        if not entry.first_seen:
            old[FormerReading(entry.url, entry.fingerprint)].append(entry)
    upgraded = []
    for item, reading in zip(items, readings, strict=True):
        found = _entry_of(item, old[reading])
        if found:
            old[reading].remove(found)
            upgraded.append(_as_read_today(found, item, sizes))
    return upgraded


def _entry_of(item: Item, alike: list[Entry]) -> Entry | None:
    """Choose among the entries with one link and one text, such as an alert that is given every week."""
    for entry in alike:
        if entry.guid == item.identifier:
            return entry
    # Without a guid, the identifier changes when a date or a title is read better.
    return next(
        (entry for entry in alike if not item.guid and entry.published in (None, item.published, entry.updated)), None
    )


def _as_read_today(entry: Entry, item: Item, sizes: Sizes) -> Entry:
    if item.fingerprint != entry.fingerprint:
        entry = with_item_text(entry, item, sizes, keeps_article=entry.has_article)
    if item.url != entry.url:
        entry = replace(entry, url=item.url, failures=0, retry_at=0)
    published = entry.published
    if published in (None, entry.updated):
        # It could not be read, and `updated` may have stood in for it.
        published = item.published or published
    return replace(entry, guid=item.identifier, published=published, updated=entry.updated or item.updated)
