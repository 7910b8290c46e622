"""Where the links of HTML and CSS stand in their source, to the character."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from html import unescape
from html.entities import html5
from typing import NamedTuple

from turbohtml import Document as Tree
from turbohtml import Element, Namespace

from spidey_project.base.quirks import LATE_SOURCE_SETS, LATE_SOURCES
from spidey_project.readers import links
from spidey_project.readers.css import srcset_places, url_tokens
from spidey_project.readers.headers import refresh_href
from spidey_project.readers.trees import parse

_ATTRIBUTE = re.compile(r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?""", re.ASCII)
_BODY = re.compile(r"""<(?:html|body)(\s(?:"[^"]*+"|'[^']*+'|[^>"'])*+)""", re.IGNORECASE)
_REFERENCE = re.compile(
    r"&(?:#[0-9]{1,20};?|#x[0-9a-f]{1,20};?|([a-z0-9]+;|[a-z0-9]++(?!=)))", re.ASCII | re.IGNORECASE
)
_CSS_STRING = re.compile(r"""(["'])(?P<url>(?:\\.|(?!\1)[^\\])*+)""", re.DOTALL)
_CSS_URL = re.compile(r"[^(]*+\(\s*+(?P<url>(?:\\[0-9a-fA-F]{1,6}(?:\r\n|\s)?|\\.|[^\s)\\])*+)", re.DOTALL | re.ASCII)

_URL_ATTRIBUTES = {
    "href": {"a", "area", "link"},
    "poster": {"video"},
    "data": {"object"},
    "cite": {"blockquote", "del", "ins", "q"},
    "background": links.WITH_BACKGROUND,
}
# On `file:`, a browser refuses to load what has either.
_CHECKS = ("integrity", "crossorigin")
_WITH_INNER_LINKS = ("style", "srcset", "imagesrcset", "srcdoc", "content")
_NAMES = (*_URL_ATTRIBUTES, *_WITH_INNER_LINKS, *LATE_SOURCES, *LATE_SOURCE_SETS, "src", "action", "formaction")
_MAY_LINK = "style, svg *, " + ", ".join(f"[{name}]" for name in _NAMES)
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
    SCRIPT = 5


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


def html_spans(source: str, tree: Tree, srcdocs: int = 0) -> list[Span]:
    """`tree` has the spans of `source`."""
    # The parser counts CRLF as one character, and was not given a BOM.
    crlfs = [line_end.start() - number for number, line_end in enumerate(re.finditer("\r\n", source))]
    bom = source.startswith("\ufeff")

    def in_source(offset: int) -> int:
        return offset + bom + bisect_left(crlfs, offset + bom)

    # A link that is left open across blocks has clones, with its spans.
    spans = (span for node in tree.select(_MAY_LINK) for span in _Tag(source, node, in_source, srcdocs).spans())
    return list(dict.fromkeys(spans))


class _Tag:
    def __init__(self, source: str, node: Element, in_source: Callable[[int], int], srcdocs: int) -> None:
        self._source = source
        self._node = node
        self._name = node.tag
        self._is_foreign = node.namespace is not Namespace.HTML
        self._srcdocs = srcdocs
        self._attributes: dict[str, re.Match[str]] = {}
        self._content = range(0)
        if location := node.source_location:
            matches = (_ATTRIBUTE.match(source, in_source(each.start_offset)) for each in location.attrs.values())
            self._attributes = {match[1].lower(): match for match in matches if match}
            end = in_source(location.end_tag.start_offset) if location.end_tag else len(source)
            self._content = range(in_source(location.start_tag.end_offset), end + 1)
        if self._name in ("html", "body") and len(self._attributes) < len(node.attrs):
            self._add_late_attributes()

    def _add_late_attributes(self) -> None:
        """Those of a tag that comes when its element is already open have no position. They are told by value."""
        for tag in _BODY.finditer(self._source):
            for match in _ATTRIBUTE.finditer(self._source, *tag.span(1)):
                if self._node.attr(match[1].lower()) == unescape(match[2] or match[3] or match[4] or ""):
                    self._attributes.setdefault(match[1].lower(), match)

    def spans(self) -> Iterator[Span]:
        if self._name == "base":
            if "href" in self._attributes and self._node.matches(links.BASE):
                yield self._removal("href", self._value("href"), Role.BASE)
            return
        for name in self._attributes:
            yield from self._spans_in(name)
        if self._name == "style" and self._node.text:
            start, end = self._content[0], self._content[-1]
            css = _Text(self._source[start:end], self._content, 0)
            if self._is_foreign and "<![CDATA[" not in css.value:
                css = _unescaped(self._source, start, end)
            yield from map(css.in_source, css_spans(css.value))

    def _spans_in(self, name: str) -> Iterator[Span]:
        if self._is_url(name):
            yield from self._url(name, Role.SCRIPT if self._name == "script" else Role.LINK)
        elif name in ("action", "formaction") and self._name in ("form", "button", "input"):
            is_get = name == "action" and self._value("method").lower() in ("", "get")
            yield from self._url(name, Role.LINK if is_get else Role.POST)
        elif name in _CHECKS:
            yield self._removal(name, self._value("src") or self._value("href"), Role.CHECK)
        elif name in _WITH_INNER_LINKS or self._is_late(name, LATE_SOURCE_SETS):
            text = self._text(name)
            yield from map(text.in_source, self._spans_within(name, text.value))

    def _is_url(self, name: str) -> bool:
        if name == "src" or self._is_late(name, LATE_SOURCES) or (self._is_foreign and name in ("href", "xlink:href")):
            return True
        if name == "content" and self._name == "meta":
            return links.meta_name(self._node) in links.IMAGE_PROPERTIES
        return self._name in _URL_ATTRIBUTES.get(name, ())

    def _is_late(self, name: str, among: tuple[str, ...]) -> bool:
        return name in among and self._name in links.LOADED_LATE and bool(links.late_source(self._node, name))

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
            spans = html_spans(value, parse(value, with_spans=True), self._srcdocs + 1)
            # The crawl follows no link under a base of its own.
            if all(span.role is not Role.BASE for span in spans):
                yield from spans
        elif name == "content" and links.refresh_of(self._node):
            href = refresh_href(value)
            start = value.rindex(href)
            yield Span(start, start + len(href), href, Role.QUOTED_LINK)

    def _removal(self, name: str, href: str, role: Role) -> Span:
        attribute = self._attributes[name]
        return Span(attribute.start(1), attribute.end(), href, role)

    def _value(self, name: str) -> str:
        return self._node.attr(name) or ""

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
