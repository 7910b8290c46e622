"""RSS, Atom and JSON Feed as one list of items."""

from dataclasses import replace

from spidey_project.news.feeds.decoding import decode_feed
from spidey_project.news.feeds.items import Item
from spidey_project.news.feeds.json_feeds import json_items
from spidey_project.news.feeds.markup import HtmlToText
from spidey_project.news.feeds.sanitising import sanitised
from spidey_project.news.feeds.xml_feeds import xml_items
from spidey_project.readers.trees import html_to_text


def parse_feed(
    body: bytes, url: str, charset: str | None = None, language: str = "", to_text: HtmlToText = html_to_text
) -> list[Item]:
    """Return a feed's items, or raise NotAFeedError. It opens nothing, whatever the feed says.

    Dates are read in `language`, or else in the feed's own. With another `to_text`, no HTML is parsed or kept.
    """
    text = decode_feed(body, charset)
    items = (json_items if is_json(text) else xml_items)(text, url, language, to_text)
    if to_text is not html_to_text:
        return [replace(item, html="") for item in items]
    return [replace(item, html=sanitised(item.html, item.base or item.url or url)) for item in items]


def is_json(text: str) -> bool:
    return text.lstrip().startswith("{")
