"""Where the links of HTML and CSS stand in their source.

Lexbor keeps no positions, so the tags are found here, by the rules of HTML's tokenizer.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from html import unescape
from html.entities import html5
from typing import NamedTuple

from spidey_project.readers.css import url_tokens
from spidey_project.readers.embedded import (
    IMAGE_PROPERTIES,
    LATE_SOURCE_SETS,
    LATE_SOURCES,
    LOADED_LATE,
    is_late_source,
)
from spidey_project.readers.links import refresh_href, srcset_places

_ANY_CASE = re.ASCII | re.IGNORECASE
_ATTRIBUTE = re.compile(r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?""", re.ASCII)
_MARKUP = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(?P<cdata>!\[CDATA\[)[^>]*+|(?:[!?]|/(?![a-z]))[^>]*+"
    r"""|(?P<closes>/?)(?P<tag>[a-z][^\s/>]*+)"""
    r"""(?P<attributes>(?:[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+)*+)"""
    r"(?P<end>[\s/]*+>)?)",
    _ANY_CASE | re.DOTALL,
)
_TEXT_ENDS = {
    tag: re.compile(rf"</{tag}[\s/>]", _ANY_CASE)
    for tag in ("style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
}
_SCRIPT_MARK = re.compile(r"<!(?=--)|-->|</?script(?=[\s/>])", _ANY_CASE)
_REFERENCE = re.compile(r"&(?:#[0-9]{1,20};?|#x[0-9a-f]{1,20};?|([a-z0-9]+;|[a-z0-9]++(?!=)))", _ANY_CASE)
_CSS_STRING = re.compile(r"""(["'])(?P<url>(?:\\.|(?!\1)[^\\])*+)""", re.DOTALL)
_CSS_URL = re.compile(r"[^(]*+\(\s*+(?P<url>(?:\\[0-9a-fA-F]{1,6}(?:\r\n|\s)?|\\.|[^\s)\\])*+)", re.DOTALL | re.ASCII)

_URL_ATTRIBUTES = {
    "href": {"a", "area", "link"},
    "poster": {"video"},
    "data": {"object"},
    "cite": {"blockquote", "del", "ins", "q"},
    "background": {"body", "table", "tbody", "td", "tfoot", "th", "thead", "tr"},
}
# On `file:`, a browser refuses to load what has either.
_CHECKS = ("integrity", "crossorigin")
_MOST_SRCDOCS = 4


class Role(IntEnum):
    LINK = 0
    # A link in CSS or a refresh, where quotes and brackets would end it.
    QUOTED_LINK = 1
    # Only the live site can answer it.
    POST = 2
    # A whole attribute, which has to go if `href` is saved.
    CHECK = 3
    # The whole `href` attribute of a `<base>`.
    BASE = 4


class Span(NamedTuple):
    start: int
    end: int
    href: str
    role: Role = Role.LINK
    # How many times text here is escaped for HTML: once in an attribute, and twice in a `srcdoc`'s.
    escapes: int = 0


class _Text(NamedTuple):
    """A piece of the source as a browser reads it."""

    value: str
    # Where each character, and the end, stand in the source.
    places: Sequence[int]
    escapes: int

    def in_source(self, span: Span) -> Span:
        return Span(self.places[span.start], self.places[span.end], span.href, span.role, span.escapes + self.escapes)

    def whole(self, role: Role = Role.LINK) -> Span:
        return Span(self.places[0], self.places[-1], self.value, role, self.escapes)


def css_spans(css: str) -> Iterator[Span]:
    for position, token in url_tokens(css):
        pattern = _CSS_STRING if token.type == "string" else _CSS_URL
        match = pattern.match(css, position)
        href = token.value.strip()
        # A bare fragment names an element of whichever page uses the style.
        if match and href and not href.startswith("#"):
            yield Span(*match.span("url"), href, Role.QUOTED_LINK)


def html_spans(source: str, *, is_xml: bool = False, srcdocs: int = 0) -> Iterator[Span]:
    position = open_svgs = 0
    while markup := _MARKUP.search(source, position):
        position = markup.end()
        tag = (markup["tag"] or "").lower()
        is_foreign = is_xml or open_svgs > 0 or tag == "svg"
        if markup["cdata"] and is_foreign:
            position = _find(source, "]]>", markup.start())
        if not markup["end"]:
            continue
        if markup["closes"]:
            if tag == "svg" and open_svgs:
                open_svgs -= 1
            continue
        if markup["attributes"]:
            yield from _Tag(source, markup, is_foreign, srcdocs).spans()
        if is_foreign and markup["end"].endswith("/>"):
            continue
        if tag == "svg":
            open_svgs += 1
        start, position = position, _end_of_text(source, tag, position)
        if tag == "style":
            css = _Text(source[start:position], range(start, position + 1), 0)
            if is_foreign and "<![CDATA[" not in css.value:
                css = _unescaped(source, start, position)
            yield from map(css.in_source, css_spans(css.value))


class _Tag:
    def __init__(self, source: str, markup: re.Match[str], is_foreign: bool, srcdocs: int) -> None:
        self._source = source
        self._name = markup["tag"].lower()
        self._is_foreign = is_foreign
        self._srcdocs = srcdocs
        self._attributes: dict[str, re.Match[str]] = {}
        for attribute in _ATTRIBUTE.finditer(source, *markup.span("attributes")):
            self._attributes.setdefault(attribute[1].lower(), attribute)

    def spans(self) -> Iterator[Span]:
        if self._name == "base":
            if "href" in self._attributes:
                yield self._removal("href", self._value("href"), Role.BASE)
            return
        for name in self._attributes:
            yield from self._spans_in(name)

    def _spans_in(self, name: str) -> Iterator[Span]:
        if self._is_url(name):
            yield from self._url(name, Role.LINK)
        elif name in ("action", "formaction") and self._name in ("form", "button", "input"):
            is_get = name == "action" and self._value("method").lower() in ("", "get")
            yield from self._url(name, Role.LINK if is_get else Role.POST)
        elif name in _CHECKS:
            yield self._removal(name, self._value("src") or self._value("href"), Role.CHECK)
        elif name in ("style", "srcset", "imagesrcset", "srcdoc", "content") or self._is_late(name, LATE_SOURCE_SETS):
            text = self._text(name)
            yield from map(text.in_source, self._spans_within(name, text.value))

    def _is_url(self, name: str) -> bool:
        if name == "src" or self._is_late(name, LATE_SOURCES) or (self._is_foreign and name in ("href", "xlink:href")):
            return True
        if name == "content" and self._name == "meta":
            return (self._value("property") or self._value("name")).lower() in IMAGE_PROPERTIES
        return self._name in _URL_ATTRIBUTES.get(name, ())

    def _is_late(self, name: str, among: tuple[str, ...]) -> bool:
        return name in among and self._name in LOADED_LATE and is_late_source(self._value(name))

    def _url(self, name: str, role: Role) -> Iterator[Span]:
        text = self._text(name)
        if self._name in ("a", "area"):
            # An empty one leads to the base, but only quotes have room for a link.
            is_link = bool(text.value) or self._attributes[name].lastindex in (2, 3)
        else:
            # Whatever the base, a bare fragment names a symbol of this page.
            is_link = text.value[:1] not in ("", "#")
        if is_link:
            yield text.whole(role)

    def _spans_within(self, name: str, value: str) -> Iterator[Span]:
        if name == "style":
            yield from css_spans(value)
        elif name.endswith("srcset"):
            yield from (Span(start, start + len(url), url) for start, url in srcset_places(value))
        elif name == "srcdoc" and self._name == "iframe" and self._srcdocs < _MOST_SRCDOCS:
            spans = list(html_spans(value, srcdocs=self._srcdocs + 1))
            # The crawl follows no link under a base of its own.
            if all(span.role is not Role.BASE for span in spans):
                yield from spans
        elif name == "content" and self._name == "meta" and self._value("http-equiv").lower() == "refresh":
            href = refresh_href(value)
            if href:
                start = value.rindex(href)
                yield Span(start, start + len(href), href, Role.QUOTED_LINK)

    def _removal(self, name: str, href: str, role: Role) -> Span:
        attribute = self._attributes[name]
        return Span(attribute.start(1), attribute.end(), href, role)

    def _value(self, name: str) -> str:
        return self._text(name).value if name in self._attributes else ""

    def _text(self, name: str) -> _Text:
        attribute = self._attributes[name]
        if attribute.lastindex in (None, 1):
            return _Text("", [attribute.end()], 1)
        return _unescaped(self._source, *attribute.span(attribute.lastindex or 0))


def _unescaped(source: str, start: int, end: int) -> _Text:
    """Read character references as in an attribute, where the `&copy` of `?a&copy=1` is none."""
    if source.find("&", start, end) < 0:
        return _Text(source[start:end], range(start, end + 1), 1)
    pieces = []
    places: list[int] = []
    for reference in _REFERENCE.finditer(source, start, end):
        if reference[1] and reference[1] not in html5:
            continue
        characters = unescape(reference[0])
        pieces += [source[start : reference.start()], characters]
        places += range(start, reference.start())
        places += [reference.start()] * len(characters)
        start = reference.end()
    pieces.append(source[start:end])
    places += range(start, end + 1)
    return _Text("".join(pieces), places, 1)


def _end_of_text(source: str, tag: str, start: int) -> int:
    """Give the end of an element's content if that is text, whatever it looks like, and otherwise `start`."""
    if tag == "script":
        return _end_of_script(source, start)
    if tag == "plaintext":
        return len(source)
    if tag not in _TEXT_ENDS:
        return start
    end = _TEXT_ENDS[tag].search(source, start)
    return end.start() if end else len(source)


def _end_of_script(source: str, start: int) -> int:
    """Within `<!--`, a script may write another, whose end tag is not its own."""
    in_comment = in_inner_script = False
    for mark in _SCRIPT_MARK.finditer(source, start):
        if mark[0] == "<!":
            in_comment = True
        elif mark[0] == "-->":
            in_comment = in_inner_script = False
        elif not mark[0].startswith("</"):
            in_inner_script = in_comment
        elif in_inner_script:
            in_inner_script = False
        else:
            return mark.start()
    return len(source)


def _find(source: str, text: str, start: int) -> int:
    position = source.find(text, start)
    return position if position >= 0 else len(source)
