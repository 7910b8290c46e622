"""Telling from an answer whether a visitor is signed in."""

import re
from html import unescape

from scrapy.http import HtmlResponse, Response
from scrapy.utils.response import get_meta_refresh

from spidey_project.base.net.urls import names_login
from spidey_project.download.responses import redirect_target
from spidey_project.readers import metadata
from spidey_project.readers.trees import parse

_PASSWORD_FIELD = re.compile(rb"""type\s*=\s*["']?password""", re.IGNORECASE)
_LARGEST_STUB = 4096
_TAG = re.compile(r"<[^<>]*+>")


def shows_text(response: Response, pattern: str | None) -> bool:
    """Whether the pattern matches the page's source, or its text as someone would copy it from a browser."""
    if not (pattern and isinstance(response, HtmlResponse)):
        return False
    if re.search(pattern, response.text):
        return True
    text = unescape(_TAG.sub("", response.text))
    return re.search(pattern, " ".join(text.split())) is not None


def asks_for_password(response: Response) -> bool:
    may_ask = isinstance(response, HtmlResponse) and _PASSWORD_FIELD.search(response.body)
    return bool(may_ask) and metadata.asks_for_password(parse(response.text))


def may_be_refusal(status: int) -> bool:
    """Whether sites give this status to a visitor who is not signed in. Some hide their pages behind a 404."""
    return 300 <= status < 500 and status != 429


def forwards_to(response: Response) -> str | None:
    """Give where a redirect leads, or a page that does nothing but refresh to a login."""
    if isinstance(response, HtmlResponse) and response.status == 200 and len(response.body) < _LARGEST_STUB:
        seconds, target = get_meta_refresh(response)
        if target and (seconds or 0) <= 10 and names_login(target):
            return target
    return redirect_target(response)
