"""The links of Markdown and MDX, with where each address stands. Code has none."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

import pyromark
from pyromark import Options

from spidey_project.fixes.sources.markup import (
    SourceLink,
    attribute_links,
    follows_expression,
    unwrapped,
    with_line_feeds,
)
from spidey_project.readers.markdown_html import bare_url, definitions_in, padded
from spidey_project.readers.text import FRONT_MATTER, blanked

_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES
# What is indented below an admonition, a tab or a definition is no code. So each is read as a list item.
_CONTAINER = re.compile(r"\n( *)(?:(?:!!!|===)[ +!]|\?\?\?[ +]|:   )(?=.*\S)")
_SHORTCODE = re.compile(r"\{\{<(?!/\*)[^{}]*+\}\}")
_INDENT = re.compile(r"^ {4,}(?=\S)", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_ADDRESS = rb"\s*+(?:<(?P<angled>[^<>\n]*+)>|(?P<plain>(?:\\.|[^\s()\\]|\((?:\\.|[^\s()\\])*+\))*+))"
_INLINE = re.compile(rb"\]\(" + _ADDRESS)
_DEFINED = re.compile(rb"\]:" + _ADDRESS)
_SCHEME = re.compile(rb"(?<![a-zA-Z0-9])https?://", re.IGNORECASE)
_CONTINUATION_BYTE = re.compile(rb"[\x80-\xbf]")


def markdown_links(
    source: str, is_wanted: Callable[[str], object] = bool, *, is_mdx: bool = False, is_built: bool = True
) -> Iterator[SourceLink]:
    """A generator reads a file that `is_built`, and GitHub any other. Links that are not wanted may be left out."""
    body = source.removeprefix("\ufeff")
    # A BOM keeps its place.
    text = "\n" * (len(source) - len(body)) + FRONT_MATTER.sub(blanked, with_line_feeds(body))
    if is_built:
        written = text
        text = _CONTAINER.sub(r"\n\1-   ", "\n" + unwrapped(text))[1:]
        for shortcode in _SHORTCODE.finditer(text):
            yield from attribute_links(text, *shortcode.span())
        text = _without_new_indents(_SHORTCODE.sub(blanked, text), written)
    for link in _Scan(text, is_wanted, is_mdx=is_mdx, is_built=is_built).links():
        yield link._replace(is_rooted=is_built and follows_expression(source, link.start))


def _without_new_indents(text: str, written: str) -> str:
    """What follows a blanked expression on its line is no code block."""

    def mark(indent: re.Match[str]) -> str:
        column = written[indent.start() : indent.end()].find("{")
        return indent[0] if column < 0 else f"{indent[0][:column]}.{indent[0][column + 1 :]}"

    return _INDENT.sub(mark, text) if "{" in written else text


class _Scan:
    """The parser counts bytes, and the links that come out count characters."""

    def __init__(self, text: str, is_wanted: Callable[[str], object], *, is_mdx: bool, is_built: bool) -> None:
        self._is_wanted = is_wanted
        self._text = text
        self._data = text.encode(errors="replace")
        self._is_mdx = is_mdx
        self._reads_html_blocks = is_mdx or is_built
        self._continuations = (
            [] if text.isascii() else [match.start() for match in _CONTINUATION_BYTE.finditer(self._data)]
        )
        self._definitions = {
            " ".join(label.casefold().split()): each["span"] for label, each in definitions_in(text, _OPTIONS).items()
        }

    def links(self) -> Iterator[SourceLink]:
        # The details, the start and the texts of each link that has begun.
        open_links: list[tuple[Any, int, list[str]]] = []
        content_end, code = 0, None
        events: Any = pyromark.events_with_range(padded(self._text, _OPTIONS), options=_OPTIONS)
        # An event, and a tag within one, is either its bare name or a dict with that one key. Asking is faster than
        # `kind_and_content`, and this loop is a fifth of the time that sources take.
        for event, span in events:
            if "Start" in event:
                tag = event["Start"]
                if "Link" in tag or "Image" in tag:
                    open_links.append((tag.get("Link") or tag["Image"], span["start"], []))
                elif "HtmlBlock" in tag:
                    yield from self._html(span["start"], span["end"], has_markdown=self._reads_html_blocks)
                elif "CodeBlock" in tag:
                    code = tag["CodeBlock"]
                content_end = span["start"]
                continue
            if "End" in event:
                code = None
                if event["End"] in ("Link", "Image"):
                    details, start, texts = open_links.pop()
                    if self._is_wanted(details["dest_url"]):
                        yield from self._link(details, start, texts, content_end, span["end"])
            elif open_links and ("Text" in event or "Code" in event):
                for _, _, texts in open_links:
                    texts += event.values()
            elif "Text" in event:
                if code == "Indented" and self._is_mdx:
                    yield from self._html(span["start"], span["end"], has_markdown=True)
                elif not code and "://" in event["Text"]:
                    yield from self._bare_urls(span["start"], span["end"])
            elif "InlineHtml" in event and not event["InlineHtml"].startswith("<!--"):
                # Its text lies beyond it.
                yield from attribute_links(self._text, *map(self._character, (span["start"], span["end"])))
            content_end = span["end"]

    def _link(self, details: Any, start: int, texts: list[str], content_end: int, end: int) -> Iterator[SourceLink]:
        span = None
        if details["link_type"] == "Autolink":
            span = start + 1, end - 1
        elif details["link_type"] == "Inline":
            span = _address_in(_INLINE.search(self._data, content_end, end))
        elif defined := self._definitions.get(" ".join(details["id"].casefold().split())):
            span = _address_in(_DEFINED.search(self._data, defined["start"], defined["end"]))
        if span:
            begins, ends, used_at = map(self._character, (*span, start))
            yield SourceLink(details["dest_url"], begins, ends, "".join(texts), used_at)

    def _html(self, start: int, end: int, *, has_markdown: bool) -> Iterator[SourceLink]:
        begins = self._character(start)
        html = _COMMENT.sub(blanked, self._text[begins : self._character(end)])
        yield from (_moved(link, begins) for link in attribute_links(html, 0, len(html)))
        for line in re.finditer(r"(?m)^[ \t]*(?:<[^<>\n]*>[ \t]*)*+([^\n]*\]\([^\n]*)", html) if has_markdown else ():
            inner = _Scan(line[1], self._is_wanted, is_mdx=False, is_built=False).links()
            yield from (_moved(link, begins + line.start(1)) for link in inner if link.used_at is not None)

    def _bare_urls(self, start: int, end: int) -> Iterator[SourceLink]:
        for scheme in _SCHEME.finditer(self._data, start, end):
            url, begins = bare_url(self._data, scheme.start()), self._character(scheme.start())
            yield SourceLink(url, begins, begins + len(url), url)

    def _character(self, offset: int) -> int:
        return offset - bisect_left(self._continuations, offset)


def _address_in(match: re.Match[bytes] | None) -> tuple[int, int] | None:
    return match.span(match.lastgroup or "") if match else None


def _moved(link: SourceLink, offset: int) -> SourceLink:
    used_at = None if link.used_at is None else link.used_at + offset
    return link._replace(start=link.start + offset, end=link.end + offset, used_at=used_at)
