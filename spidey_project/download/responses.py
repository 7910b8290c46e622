"""Making and reading Scrapy's responses."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.http import Headers as ScrapyHeaders
from scrapy.http import HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from spidey_project.base.net.responses import REDIRECT_STATUSES, Answer, Headers, Unloaded, is_success
from spidey_project.base.net.urls import resolve, without_fragment
from spidey_project.readers.rendered import Rendering

# The flag of a response whose download stopped after the headers.
HEADERS_ONLY = "headers-only"
_ASCII = bytes(range(128))


class LinkedResponse(HtmlResponse):
    """The answer of a transport that knows the page's links itself. They replace those that a reader finds."""

    attributes = (*HtmlResponse.attributes, "links")

    def __init__(self, *args: Any, links: Sequence[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.links = links


class RenderedResponse(HtmlResponse):
    """A page as a browser has it once its scripts have run. `served` is the response that it was given."""

    attributes = (*HtmlResponse.attributes, "served", "rendering")

    def __init__(self, *args: Any, served: Response, rendering: Rendering, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.served = served
        self.rendering = rendering


class UnloadedResponse(Response):
    """Its large body is only to be saved, and stays out of memory."""

    attributes = (*Response.attributes, "unloaded")

    def __init__(self, *args: Any, unloaded: Unloaded, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.unloaded = unloaded


def answer_of(response: Response) -> Answer:
    body = None if HEADERS_ONLY in response.flags else response.body
    return Answer(response.status, headers_of(response), body, getattr(response, "unloaded", None))


def new_response(request: Request, status: int, pairs: Sequence[tuple[str, object]], body: bytes | None) -> Response:
    """A response of the class that Scrapy would choose. A `body` of None is one that was not downloaded."""
    return raw_response(request, status, [(name.encode(), str(value).encode()) for name, value in pairs], body)


def raw_response(request: Request, status: int, pairs: Iterable[tuple[bytes, bytes]], body: bytes | None) -> Response:
    """The same for headers as they were sent. Scrapy's own checks of them took a thirtieth of a fast crawl's time."""
    headers: dict[bytes, list[bytes]] = {}
    for name, value in pairs:
        headers.setdefault(name.title(), []).append(value)
    cls = _class_of(headers.get(b"Content-Type", [b""])[-1])
    if status != 304 and (cls is Response or b"Content-Encoding" in headers):
        cls = responsetypes.from_args(headers=ScrapyHeaders(headers), url=request.url, body=body)
    response = cls(request.url, status, body=body or b"", flags=[HEADERS_ONLY] if body is None else None)
    dict.update(response.headers, headers)
    return response


@lru_cache(maxsize=256)
def _class_of(content_type: bytes) -> type[Response]:
    return responsetypes.from_content_type(content_type)


def header_pairs(response: Response) -> list[tuple[str, str]]:
    headers = dict.items(response.headers)
    try:
        return [(name.decode(), value.decode()) for name, values in headers for value in values]
    except UnicodeDecodeError:
        return [(name.decode("latin-1"), _text(name, value)) for name, values in headers for value in values]


def headers_of(response: Response) -> Headers:
    return Headers(header_pairs(response))


def is_html_page(response: Response) -> bool:
    return is_success(response.status) and headers_of(response).content_type.is_html and bool(response.body)


def redirect_target(response: Response) -> str | None:
    """Give the http(s) URL that the response redirects to, if it names one, without its fragment."""
    locations = headers_of(response).getlist("location") if response.status in REDIRECT_STATUSES else []
    try:
        target = resolve(response.url, locations[0]) if locations else None
    except ValueError:
        return None
    return target and without_fragment(target)


def _text(name: bytes, value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        # A browser asks for the very bytes that it was sent.
        return quote_from_bytes(value, _ASCII) if name == b"Location" else value.decode("latin-1")
