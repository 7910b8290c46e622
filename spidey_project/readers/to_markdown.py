"""Markdown from HTML. The parser's library writes it, once the tree holds only what Markdown can say."""

from contextlib import suppress
from copy import copy
from itertools import islice

from ada_url import join_url
from turbohtml import Element, Markdown, Text

from spidey_project.base import quirks
from spidey_project.readers.content import remove_trimmings
from spidey_project.readers.resolving import Resolver
from spidey_project.readers.words import SOFT_HYPHEN

_STYLE = Markdown(tables=Markdown.Tables(cell_blocks="text"))
_SCRIPTED = ("javascript:", "vbscript:", "data:")
# What the library does not know for a block or for code.
_RENAMED = {"tt": "code", **dict.fromkeys(("button", "legend", "noscript", "textarea"), "div")}


def to_markdown(content: Element, resolver: Resolver) -> str:
    content = copy(content)
    remove_trimmings(content)
    _flatten_code(content)
    _unwrap_layout_tables(content)
    for node in list(content.iter_elements(_RENAMED)):
        node.tag = _RENAMED[node.tag]
    for node in content.select("a[href], img[src]"):
        _make_absolute(node, "href" if node.tag == "a" else "src", resolver)
    return content.to_markdown(_STYLE).replace(SOFT_HYPHEN, "")


def as_markdown(tag: str, texts: list[str]) -> str:
    return Element("div", None, [Element(tag, None, [Text(text)]) for text in texts]).to_markdown()


def _flatten_code(content: Element) -> None:
    """Leave each code block only its text and its language, since Markdown has no markup inside one."""
    for block in content.select("pre:not(pre *)"):
        for line_break in block.select("br"):
            line_break.replace_with(Text("\n"))
        code = Element("code", {"class": _code_class(block)}, [Text(block.text.strip("\n"))])
        block.replace_with(Element("pre", None, [code]))


def _code_class(block: Element) -> str:
    """The language is named on the block, inside it, or on one of two wrappers."""
    for node in (block.select_one("code"), block, *islice(block.ancestors, 2)):
        if isinstance(node, Element) and (named := quirks.CODE_LANGUAGE.search(node.attr("class") or "")):
            return f"language-{named[1]}"
    return ""


def _unwrap_layout_tables(content: Element) -> None:
    """A cell in Markdown is one line, so a table that only lays out a page becomes a run of blocks."""
    tables = set(content.select("table:has(td :is(h1, h2, h3, table, pre)):not(:has(th))"))
    parts = content.iter_elements(("table", "thead", "tbody", "tfoot", "tr", "td")) if tables else ()
    for part in [part for part in parts if part.closest("table") in tables]:
        part.tag = "div"


def _make_absolute(node: Element, attribute: str, resolver: Resolver) -> None:
    """What is no URL, or is a script or data in the form of one, leaves only its text."""
    href, url = node.attr(attribute) or "", ""
    with suppress(ValueError):
        url = resolver.url(href) or join_url(resolver.base, href)
    # A tooltip is not text of the page.
    node.attrs.pop("title", None)
    # An empty link leads to its own page, but an empty image is none.
    if url and not url.startswith(_SCRIPTED) and (href.strip() or node.tag == "a"):
        node.attrs[attribute] = url
    elif node.tag == "img":
        node.replace_with(Text(node.attr("alt") or ""))
    else:
        node.unwrap()
