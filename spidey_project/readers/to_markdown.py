"""Markdown from HTML. The parser's library writes it, once the tree holds only what Markdown can say."""

from contextlib import suppress
from copy import copy
from itertools import islice

from ada_url import join_url
from turbohtml import Element, Markdown, Text

from spidey_project.base import quirks
from spidey_project.readers.content import remove_trimmings
from spidey_project.readers.links import shown_source
from spidey_project.readers.markdown_tables import simplify_tables
from spidey_project.readers.resolving import Resolver
from spidey_project.readers.trees import remove
from spidey_project.readers.words import SOFT_HYPHEN

_STYLE = Markdown(tables=Markdown.Tables(cell_blocks="text"))
_SCRIPTED = ("javascript:", "vbscript:", "data:")
# What the library does not know for a block, a list or code.
_BLOCKS = ("button", "center", "dialog", "form", "hgroup", "legend", "listing", "noscript", "search", "textarea")
_RENAMED = {
    "dir": "ul",
    "tt": "code",
    **dict.fromkeys(("plaintext", "xmp"), "pre"),
    **dict.fromkeys(_BLOCKS, "div"),
}
# What stands between the parts of a formula's element.
_MATH_SIGNS = {"mfrac": "/", "msub": "_", "msup": "^", "msubsup": "_^"}
_CODE = "code, kbd, samp"
_ENDS_CODE = "a[href], br, blockquote, div, dl, h1, h2, h3, h4, h5, h6, ol, p, pre, table, ul"
_WITHIN_CODE = ("b", "code", "em", "i", "kbd", "samp", "span", "strong", "var")


def to_markdown(content: Element, resolver: Resolver) -> str:
    content = copy(content)
    remove_trimmings(content)
    _link_to_media(content, resolver)
    for node in list(content.iter_elements(_RENAMED)):
        node.tag = _RENAMED[node.tag]
    _flatten_code(content)
    _split_inline_code(content)
    _spell_out(content)
    simplify_tables(content)
    for heading in content.select("h1, h2, h3, h4, h5, h6"):
        if not (heading.text.strip() or heading.select_one("img")):
            heading.tag = "div"
    for node in content.select("a[href], img"):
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


def _split_inline_code(content: Element) -> None:
    """A span of code can stand in a link or a block, but can hold neither, nor a line break."""
    for code in content.select(f":is({_CODE}):has({_ENDS_CODE}):not(:is({_CODE}) *)"):
        for part in [part for part in code.iter_elements(_WITHIN_CODE) if part != code]:
            part.unwrap()
        code.normalize()
        for text in [node for node in code.descendants if isinstance(node, Text)]:
            if text.text.strip():
                text.replace_with(Element("code", None, [Text(text.text)]))
        code.tag = "span"


def _spell_out(content: Element) -> None:
    """Put signs where only the layout sets two parts apart, so that a half does not read as twelve."""
    for node in list(content.iter_elements(_MATH_SIGNS)):
        parts = [part for part in node.children if isinstance(part, Element)]
        for sign, part in zip(_MATH_SIGNS[node.tag], parts[1:], strict=False):
            part.insert_before(Text(sign))
        for part in parts:
            if len(part.select(":scope > *")) > 1:
                _put_in_brackets(part)
    remove(content, "rp")
    for reading in list(content.iter_elements("rt")):
        _put_in_brackets(reading)


def _put_in_brackets(node: Element) -> None:
    node.insert_before(Text("("))
    node.insert_after(Text(")"))


def _link_to_media(content: Element, resolver: Resolver) -> None:
    for node in content.select(":is(audio, iframe, video):not(a *, noscript *)"):
        source = node if node.attr("src") else node.select_one(":scope > source[src]")
        if url := source and resolver.url(source.attr("src") or ""):
            node.insert_before(Element("a", {"href": url}, [Text(node.attr("title") or node.tag)]))
            node.insert_before(Text(" "))
    # What a frame holds is source that no browser shows.
    for frame in list(content.iter_elements("iframe")):
        frame.replace_with(Text(" "))


def _make_absolute(node: Element, attribute: str, resolver: Resolver) -> None:
    """What is no URL, or is a script or data in the form of one, leaves only its text."""
    href = shown_source(node) if node.tag == "img" else node.attr(attribute) or ""
    url = ""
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
