"""Telling from an answer whether a visitor is signed in."""

import re
from html import unescape

from scrapy.http import HtmlResponse, Response

_TAG = re.compile(r"<[^<>]*+>")


def shows_text(response: Response, pattern: str | None) -> bool:
    """Whether the pattern matches the page's source, or its text as someone would copy it from a browser."""
    if not (pattern and isinstance(response, HtmlResponse)):
        return False
    if re.search(pattern, response.text):
        return True
    text = unescape(_TAG.sub("", response.text))
    return re.search(pattern, " ".join(text.split())) is not None


def may_be_refusal(status: int) -> bool:
    """Whether sites give this status to a visitor who is not signed in. Some hide their pages behind a 404."""
    return 300 <= status < 500 and status != 429
