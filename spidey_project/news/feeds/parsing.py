"""RSS, Atom and JSON Feed as one list of items."""

from spidey_project.news.feeds.decoding import decode_feed
from spidey_project.news.feeds.items import Item
from spidey_project.news.feeds.json_feeds import json_items
from spidey_project.news.feeds.markup import HtmlToText
from spidey_project.news.feeds.xml_feeds import xml_items
from spidey_project.readers.trees import html_to_text


def parse_feed(
    body: bytes, url: str, charset: str | None = None, language: str = "", to_text: HtmlToText = html_to_text
) -> list[Item]:
    """Return a feed's items, or raise NotAFeedError. It opens nothing, whatever the feed says.

    Dates are read in `language`, or else in the feed's own.
    """
    text = decode_feed(body, charset)
    if is_json(text):
        return json_items(text, url, language, to_text)
    return xml_items(text, url, language, to_text)


def is_json(text: str) -> bool:
    return text.lstrip().startswith("{")
