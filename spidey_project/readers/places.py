"""Changing a body's links and nothing else.

The places are found during the crawl, and filled in once it is known what was saved.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from turbohtml import Document as Tree

from spidey_project.base.net.responses import ContentType
from spidey_project.base.net.urls import WEB_SCHEMES, resolve
from spidey_project.readers.resolving import usable_base
from spidey_project.readers.source_bytes import UNDECODED, Source
from spidey_project.readers.spans import Role, Span, css_spans, html_spans

_ENDS_A_LINK = re.compile(r"[^!-~]|[\"<>]")
_ENDS_A_QUOTED_LINK = re.compile(r"[^!-~]|[\"<>'()\\]")


class Place(NamedTuple):
    """The bytes that stand for a link. It is stored by position."""

    start: int
    end: int
    # Absolute, with its fragment.
    url: str
    role: int
    escapes: int
    # Whether it leads to the live site as it is written.
    is_absolute: bool


class Places(NamedTuple):
    """It is stored by position."""

    encoding: str
    # The offset and text of a declaration of that encoding, if the file needs one.
    declaration: tuple[int, str] | None
    places: list[Any]

    @property
    def scripts(self) -> list[str]:
        return [url for _, _, url, role, _, _ in self.places if role == Role.SCRIPT]


def html_places(url: str, source: Source, tree: Tree) -> Places:
    return _places(url, source, html_spans(source.text, tree), source.encoding)


def css_places(url: str, body: bytes, content_type: ContentType) -> Places:
    source = Source(body, content_type)
    return _places(url, source, list(css_spans(source.text)), "utf-8")


def _places(url: str, source: Source, spans: list[Span], query_encoding: str) -> Places:
    base = _base(spans, url)
    offsets = source.byte_offsets([position for span in spans for position in (span.start, span.end)])
    places = []
    for span in spans:
        target = _target(span, url, base, query_encoding)
        if target:
            is_absolute = span.href.lower().startswith(WEB_SCHEMES)
            places.append((offsets[span.start], offsets[span.end], target, int(span.role), span.escapes, is_absolute))
    return Places(source.encoding, source.declaration(), places)


def rewritten(body: bytes, found: Places, local_link: Callable[[str], str | None]) -> bytes:
    """`local_link` gives the relative link for a URL, or None if that was not saved."""
    edits = list(_edits(map(Place._make, found.places), local_link))
    if found.declaration:
        offset, text = found.declaration
        edits.append((offset, offset, text))
    pieces = []
    position = 0
    for start, end, text in sorted(edits):
        pieces += [body[position:start], text.encode(found.encoding)]
        position = end
    pieces.append(body[position:])
    return b"".join(pieces)


def _base(spans: list[Span], url: str) -> str:
    href = next((span.href for span in spans if span.role is Role.BASE), "")
    return usable_base(url, UNDECODED.sub("\ufffd", href))


def _target(span: Span, url: str, base: str, encoding: str) -> str | None:
    """Give None for what is to stay as it is."""
    if span.role is Role.BASE:
        return base
    if span.href.strip()[:1] in ("", "#") and base == url:
        return None
    try:
        return resolve(base, UNDECODED.sub("\ufffd", span.href), encoding)
    except ValueError:
        return None


def _edits(places: Iterable[Place], local_link: Callable[[str], str | None]) -> Iterator[tuple[int, int, str]]:
    for place in places:
        if place.role == Role.BASE:
            yield place.start, place.end, ""
            continue
        link = None if place.role == Role.POST else local_link(place.url)
        if place.role == Role.CHECK:
            if link:
                yield place.start, place.end, ""
        elif link or not place.is_absolute:
            yield place.start, place.end, _escaped(link or place.url, place)


def _escaped(link: str, place: Place) -> str:
    ending = _ENDS_A_QUOTED_LINK if place.role == Role.QUOTED_LINK else _ENDS_A_LINK
    link = ending.sub(_percent_encoded, link)
    for _ in range(place.escapes):
        link = html.escape(link)
    return link


def _percent_encoded(character: re.Match[str]) -> str:
    return quote(character[0])
