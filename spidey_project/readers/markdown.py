"""The reader of Markdown, as GitHub shows it.

It is rendered to HTML in which each link stays on its line, and that is read like any page.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser

from spidey_project.net.encodings import decode
from spidey_project.net.responses import ContentType
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.html import read_source

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

MARKDOWN = "text/markdown"
# GitHub shows these tags as text or drops them. In HTML they would hide what follows, or change its meaning.
_DISARMED = re.compile(
    r"<(?=/?(?:base|iframe|link|meta|noembed|noframes|plaintext|script|select|style|template|textarea|title|xmp)\b)",
    re.IGNORECASE,
)
_Rule = Callable[["StateInline", bool], bool]


def read_markdown(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    text, _ = decode(body, content_type.charset)
    html = _DISARMED.sub("&lt;", "".join(_render(text)))
    document = read_source(url, html, "utf-8", parts)
    if Part.ANCHORS in parts:
        document.anchors = [*(document.anchors or []), *_heading_anchors(html)]
    return document


def _render(text: str) -> Iterator[str]:
    parser = _parser()
    line = 0
    for wanted_line, token in _placed_tokens(parser.parse(text)):
        html = parser.renderer.render([token], parser.options, {})
        if token.block and token.type != "html_block":
            html = html.rstrip("\n").replace("\n", " ")
        html = "\n" * (wanted_line - line) + html
        line += html.count("\n")
        yield html


def _placed_tokens(tokens: list["Token"]) -> Iterator[tuple[int, "Token"]]:
    """Give what is shown, each piece after the line that it can stand no higher than."""
    for block in tokens:
        line = block.map[0] if block.map else 0
        position = 0
        for token in (block.children or []) if block.type == "inline" else [block]:
            start = token.meta.get("start", position)
            line += block.content.count("\n", position, start)
            position = start
            if not token.type.startswith(("footnote", "front_matter")):
                yield line, token


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt, rules_inline
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt("gfm-like", {"maxNesting": 100})
    parser.use(front_matter_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    # Else `README.md` would be a host in Moldova.
    parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # type: ignore[union-attr]
    # A `file:` link is a fault to report, so it must stay a link.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    for name in ("autolink", "html_inline", "image", "link", "linkify"):
        parser.inline.ruler.at(name, _with_position(getattr(rules_inline, name)))
    return parser


def _with_position(rule: _Rule) -> _Rule:
    """Make a rule note where its link starts, since the parser knows only the lines of blocks."""

    def positioned(state: "StateInline", silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        has_matched = rule(state, silent)
        for token in state.tokens[count:]:
            if token.type != "text":
                token.meta["start"] = start
                break
        return has_matched

    return positioned


def _heading_anchors(html: str) -> list[str]:
    anchors = []
    repeats: Counter[str] = Counter()
    taken = set()
    for heading in LexborHTMLParser(html).css(":is(h1, h2, h3, h4, h5, h6)"):
        anchor = plain = _slug(heading.text())
        while anchor in taken:
            repeats[plain] += 1
            anchor = f"{plain}-{repeats[plain]}"
        taken.add(anchor)
        anchors.append(anchor)
    return anchors


def _slug(heading: str) -> str:
    return "".join(filter(_stays_in_slug, heading.lower())).replace(" ", "-")


def _stays_in_slug(character: str) -> bool:
    category = unicodedata.category(character)
    return character in " -" or category[0] in "LM" or category in ("Nd", "Nl", "Pc")
