"""Markdown as HTML that has its text, links and headings, each link on the line that it came from.

It nests no list or quote, so that no depth of those is too much for the HTML parser.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping
from html import escape, unescape
from typing import Any

import pyromark
from pyromark import Options

from spidey_project.readers.documents import Reference

_GITHUB = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_TASKLISTS
_BLOCKS = frozenset({"Paragraph", "Item", "TableCell", "CodeBlock", "HtmlBlock"})
_SCHEME = re.compile(rb"(?<![a-zA-Z0-9])https?://(?=[\w\[\x80-\xff])", re.IGNORECASE)
# As GitHub reads it: up to a space or a tag, and without the punctuation of the sentence around it.
_BARE_URL = re.compile(r"[^\s<`|\"“”«»，。、（）]+")
_LONGEST_BARE_URL = 10_000
_TRAILING = "?!.,:;*_~'"
_BRACKETS = {")": "(", "]": "["}
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_RAW_LINK = re.compile(r"<(/?)a[\s>]", re.IGNORECASE)
# Brackets that only happen to meet: the citations [1][2], the pattern [a-z][0-9], the tags [BUG][API].
_NO_LABEL = re.compile(r"[\d\s,–-]*|\^?(\w-\w)+\W?|[A-Z\d_ -]+|\w|\^.*")
# The parser stops resolving references once they add up to more than the text. Padding raises that bound.
_MOST_PADDING = 20_000_000
# Control characters, which no text has, stand for the brackets.
_HIDE = bytes.maketrans(b"[]", b"\x1a\x1b")
_DESTINATION = re.compile(rb"\]\(([^()\s]*+)\)")
_ADDRESS = re.compile(rb"\.[a-z]{2}|^[#/.]|/$")
_START_TAG = re.compile(rb"<[a-zA-Z][\w-]*")
# Each element that may have a link says in this attribute at which column of its line it began.
COLUMN = "data-spidey-column"


class Rendering:
    def __init__(self, text: str, *, has_heading_ids: bool = False) -> None:
        self.undefined_references: list[Reference] = []
        self._source = text.encode(errors="replace")
        self._line_ends = [match.start() for match in re.finditer(b"\n", self._source)]
        self._pieces: list[str] = []
        self._line = 1
        self._is_in_link = self._is_in_code = False
        # The attributes of each image whose text is being read, with that text.
        self._images: list[tuple[str, list[str]]] = []
        # The last position whose column was asked for, and that column.
        self._counted = (0, 1)
        self._bare_url_end = 0
        self._unresolved: dict[int, Any] = {}
        options = (_GITHUB | Options.ENABLE_HEADING_ATTRIBUTES) if has_heading_ids else _GITHUB
        self._render(_with_maths_hidden(self._source), options)
        self.html = "".join(self._pieces)

    def _render(self, text: str, options: Options) -> None:
        events: Any = pyromark.events_with_range(
            padded(text, options), options=options, broken_link_callback=self._on_unresolved
        )
        for event, span in events:
            kind, content = kind_and_content(event)
            if kind == "Text":
                self._text(content, span["start"], span["end"])
            elif kind == "Start":
                self._start(*kind_and_content(content), span["start"])
            elif kind == "End":
                self._end(*kind_and_content(content))
            else:
                self._leaf(kind, content, span["start"], span["end"])
        for start, link in sorted(self._unresolved.items()):
            self._note_if_meant(start, link["span"]["end"], link["reference"])

    def _start(self, tag: str, details: Any, start: int) -> None:
        if tag == "Image":
            self._go_to(start)
            self._images.append((f'{self._mark(start)} src="{_address(details["dest_url"])}"', []))
        elif tag == "Link" and not self._images:
            self._go_to(start)
            scheme = "mailto:" if details["link_type"] == "Email" else ""
            self._pieces.append(f'<a {self._mark(start)} href="{_address(scheme + details["dest_url"])}">')
            self._is_in_link = True
        elif tag == "Heading":
            own_id = f' id="{_on_one_line(details["id"])}"' if details["id"] else ""
            self._pieces.append(f"<{details['level']}{own_id}>")
        elif tag in _BLOCKS:
            self._is_in_code = tag == "CodeBlock"
            self._pieces.append("<hr>")

    def _end(self, tag: str, details: Any) -> None:
        if tag == "Image":
            attributes, texts = self._images.pop()
            if not self._images:
                self._pieces.append(f'<img {attributes} alt="{"".join(texts)}">')
        elif tag == "Link" and not self._images:
            self._pieces.append("</a>")
            self._is_in_link = False
        elif tag == "Heading":
            self._pieces.append(f"</{details}>")
        elif tag == "CodeBlock":
            self._is_in_code = False

    def _leaf(self, kind: str, content: Any, start: int, end: int) -> None:
        if kind in ("Html", "InlineHtml") and not self._images:
            self._go_to(start)
            marked = _START_TAG.sub(
                lambda tag: tag[0] + f" {self._mark(start + tag.start())}".encode(), content.encode()
            )
            self._pieces.append(marked.decode())
            self._line += content.count("\n")
            if kind == "InlineHtml" and (tag := _RAW_LINK.match(content)):
                self._is_in_link = not tag[1]
        elif kind == "Code":
            self._show(content)
        elif kind in ("SoftBreak", "HardBreak"):
            # GitHub leaves it out of a heading's anchor, as it does no space.
            self._add_text("&#10;")

    def _text(self, text: str, start: int, end: int) -> None:
        if "://" in text and not (self._is_in_link or self._is_in_code or self._images):
            for scheme in _SCHEME.finditer(self._source, start, end + 1):
                if scheme.start() >= self._bare_url_end:
                    self._bare_url(scheme.start())
        self._show(text)

    def _bare_url(self, start: int) -> None:
        url = bare_url(self._source, start)
        self._bare_url_end = start + len(url.encode())
        self._go_to(start)
        address = _on_one_line(re.sub(r"&#?\w+;", lambda entity: unescape(entity[0]), _ESCAPE.sub(r"\1", url)))
        self._pieces.append(f'<a {self._mark(start)} href="{address}" title="{address}"></a>')

    def _show(self, text: str) -> None:
        self._add_text(_on_one_line(text).replace("\x1a", "[").replace("\x1b", "]"))

    def _add_text(self, html: str) -> None:
        pieces = self._images[-1][1] if self._images else self._pieces
        pieces.append(html)

    def _go_to(self, position: int) -> None:
        line = self._line_at(position)
        if line > self._line:
            self._pieces.append("\n" * (line - self._line))
            self._line = line

    def _line_at(self, position: int) -> int:
        return bisect_left(self._line_ends, position) + 1

    def _mark(self, position: int) -> str:
        return f'{COLUMN}="{self._column_at(position)}"'

    def _column_at(self, position: int) -> int:
        """It goes on from the last one, since a line may have thousands of links."""
        line = self._line_at(position)
        line_start = self._line_ends[line - 2] + 1 if line > 1 else 0
        start, column = self._counted if line_start <= self._counted[0] <= position else (line_start, 1)
        self._counted = position, column + len(self._source[start:position].decode(errors="ignore"))
        return self._counted[1]

    def _on_unresolved(self, link: Any) -> None:
        if link["link_type"] != "Shortcut":
            self._unresolved[link["span"]["start"]] = link

    def _note_if_meant(self, start: int, end: int, label: str) -> None:
        """Pass over an index into an array, and brackets that only happen to meet."""
        before = self._source[max(0, start - 4) : start].decode(errors="ignore")[-1:]
        text = self._source[start + 1 : end].decode(errors="ignore").partition("]")[0].removeprefix("[")
        is_index = before.isascii() and (before.isalnum() or before in ("]", ")"))
        if not (is_index or (_NO_LABEL.fullmatch(text) and _NO_LABEL.fullmatch(label))):
            shown = " ".join(text.split())[:200]
            link, line, column = f"[{label}]", self._line_at(start), self._column_at(start)
            self.undefined_references.append(Reference(link, shown, line, valid=False, href=link, column=column))


def _with_maths_hidden(source: bytes) -> str:
    """Hide the brackets of formulas. The parser's own rule for maths would take what lies between two prices too."""
    if source.count(b"$") < 2:
        return source.decode()
    text = bytearray(source)
    events: Any = pyromark.events_with_range(source.decode(), options=_GITHUB | Options.ENABLE_MATH)
    for event, span in events:
        kind, start, end = kind_and_content(event)[0], span["start"], span["end"]
        if kind == "DisplayMath" or (kind == "InlineMath" and _is_maths(source, start, end)):
            text[start:end] = text[start:end].translate(_HIDE)
    return text.decode()


def _is_maths(source: bytes, start: int, end: int) -> bool:
    """Signs that touch a word are prices, and so are those around a link to a file or a site."""
    touches_word = (source[start - 1 : start] + source[end : end + 1]).strip(b" \n.,:;!?()*_|")
    return not (touches_word or any(map(_ADDRESS.search, _DESTINATION.findall(source, start, end))))


def padded(text: str, options: Options) -> str:
    definitions = definitions_in(text, options).values()
    longest = max((len(each["dest"]) + len(each["title"] or "") for each in definitions), default=0)
    return f"{text}\n\n{' ' * min(longest * text.count(']'), _MOST_PADDING)}"


def definitions_in(text: str, options: Options) -> Mapping[str, Any]:
    """Finding them takes a whole parse, and most files have none."""
    return pyromark.reference_definitions(text, options=options) if "]:" in text else {}


def bare_url(source: bytes, start: int) -> str:
    """It is taken from the source, since the parser reads a `__name__` in it as emphasis."""
    match = _BARE_URL.match(source[start : start + _LONGEST_BARE_URL].decode(errors="ignore"))
    return _without_trailing(match[0].partition("](")[0] if match else "")


def kind_and_content(event: Any) -> tuple[str, Any]:
    if isinstance(event, str):
        return event, None
    [(kind, content)] = event.items()
    return kind, content


def _address(destination: str) -> str:
    """GitHub escapes a backslash, so that no browser takes it for a slash."""
    return _on_one_line(destination.replace("\\", "%5C"))


def _on_one_line(text: str) -> str:
    return escape(text).replace("\n", " ").replace("\r", " ")


def _without_trailing(url: str) -> str:
    while True:
        url = url.rstrip(_TRAILING)
        last = url[-1:]
        if last not in _BRACKETS or url.count(last) <= url.count(_BRACKETS[last]):
            return url
        url = url[:-1]
