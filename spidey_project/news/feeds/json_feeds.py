"""JSON Feed."""

import json
import re
from typing import Any

from spidey_project.news.feeds.dates import parse_date
from spidey_project.news.feeds.items import Item, NotAFeedError, distinct_lines, enclosures_of, link_of, one_line
from spidey_project.news.feeds.markup import HtmlToText, escaped, html_text, markup_of, plain_text
from spidey_project.options.values import language_code

Json = dict[str, Any]


def json_items(text: str, url: str, language: str, to_text: HtmlToText) -> list[Item]:
    feed, items = load_feed(text)
    return [json_item(item, feed, url, language, to_text) for item in items]


def load_feed(text: str) -> tuple[Json, list[Json]]:
    """Return the feed's object, and those of its items."""
    try:
        feed = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise NotAFeedError from None
    if not isinstance(feed.get("items"), list):
        raise NotAFeedError
    return feed, [item for item in feed["items"] if isinstance(item, dict)]


def string(source: object, key: str) -> str:
    """Return an object's value as text, whatever the feed has put in place of either."""
    return _as_text(source.get(key)) if isinstance(source, dict) else ""


def _as_text(value: object) -> str:
    if not isinstance(value, str | int | float):
        return ""
    return re.sub(r"[\ud800-\udfff]", "\ufffd", str(value))


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def json_item(item: Json, feed: Json, url: str, given_language: str, to_text: HtmlToText) -> Item:
    people = item.get("authors") or item.get("author") or feed.get("authors") or feed.get("author")
    language = language_code(item.get("language") or feed.get("language"))
    published = parse_date(item.get("date_published"), given_language or language)
    updated = parse_date(item.get("date_modified"), given_language or language)
    files = [
        (string(file, "url"), string(file, "mime_type"), string(file, "size_in_bytes"))
        for file in _as_list(item.get("attachments"))
    ]
    summary = plain_text(string(item, "summary"), to_text)
    content, html = (
        html_text(string(item, "content_html"), to_text),
        markup_of(string(item, "content_html"), is_html=True),
    )
    if not content:
        content = plain_text(string(item, "content_text"), to_text)
        html += markup_of(string(item, "content_text"), is_html=False) or escaped(content or summary)
    return Item(
        url=link_of(url, string(item, "url") or string(item, "external_url"), string(item, "id")),
        guid=string(item, "id"),
        title=one_line(string(item, "title")),
        summary=summary,
        content=content,
        html=html,
        author=one_line(", ".join(filter(None, (string(person, "name") for person in _as_list(people))))),
        language=language,
        published=published or updated,
        updated=updated,
        feed_title=one_line(string(feed, "title")),
        categories=distinct_lines(map(_as_text, _as_list(item.get("tags")))),
        enclosures=enclosures_of(url, files),
    )
