"""Markdown from HTML. A library converts it, once the tree holds only what Markdown can say."""

import re
from contextlib import suppress

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from spidey_project.base.net.urls import resolve
from spidey_project.readers.words import SOFT_HYPHEN

_SCRIPTED = ("javascript:", "vbscript:", "data:")
_CODE_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-(?!default|none|text)([\w+#]+)")
# The library escapes either no `<` or every hyphen and full stop too. So what would be read as markup
# passes through it as a Unicode noncharacter, and is escaped afterwards.
_MARKUP = re.compile(r"[\\`*<\[\]]|&(?=#?\w+;)|~(?=~)|(?<![^\W_])_|_(?![^\W_])")
_STAND_INS = {character: chr(0xFDD0 + index) for index, character in enumerate("\\`*<[]&~_")}
_ESCAPES = {stand_in: f"\\{character}" for character, stand_in in _STAND_INS.items()}
_LAYOUT = "data-spidey-layout"
_CODE = ":is(pre,code,kbd,samp,tt)"


def to_markdown(tree: LexborHTMLParser, content: LexborNode, base: str, encoding: str) -> str:
    """Convert what `content` holds. It changes the tree."""
    _unwrap_layout_tables(tree, content)
    _make_absolute(content, "a", "href", base, encoding)
    _make_absolute(content, ":is(img,audio,video,source,iframe)", "src", base, encoding)
    _hide_markup(content)
    markdown = _convert((content.inner_html or "").replace(SOFT_HYPHEN, ""))
    for stand_in, escaped in _ESCAPES.items():
        markdown = markdown.replace(stand_in, escaped)
    return markdown


def flatten_code(tree: LexborHTMLParser, content: LexborNode) -> None:
    """Leave each code block only its text and its language, since Markdown has no markup inside one."""
    for block in content.css("pre"):
        for line_break in block.css("br"):
            line_break.replace_with("\n")
        code = tree.create_node("code")
        code.attrs["class"] = _code_class(block)
        code.insert_child(block.text().strip("\n"))
        for child in list(block.iter(include_text=True)):
            child.decompose(recursive=False)
        block.insert_child(code)


def _code_class(block: LexborNode) -> str:
    """Highlighters name the language on the block, inside it, or on one of two wrappers."""
    wrapper = block.parent
    for node in (block.css_first("code"), block, wrapper, wrapper and wrapper.parent):
        if node is not None and node.is_element_node:
            named = _CODE_LANGUAGE.search(node.attrs.get("class") or "")
            if named:
                return f"language-{named[1]}"
    return ""


def _make_absolute(content: LexborNode, selector: str, attribute: str, base: str, encoding: str) -> None:
    for node in content.css(f"{selector}[{attribute}]"):
        url = _absolute(node.attrs.get(attribute) or "", base, encoding)
        if url:
            node.attrs[attribute] = url
        elif node.tag == "img":
            node.replace_with(node.attrs.get("alt") or "")
        else:
            del node.attrs[attribute]
        if url and "title" in node.attrs:
            # A tooltip is not text of the page.
            del node.attrs["title"]


def _absolute(href: str, base: str, encoding: str) -> str:
    """Return nothing for what is no URL, or is a script or data in the form of one."""
    with suppress(ValueError):
        url = resolve(base, href, encoding) or join_url(base, href)
        if not url.startswith(_SCRIPTED):
            return url
    return ""


def _unwrap_layout_tables(tree: LexborHTMLParser, content: LexborNode) -> None:
    """A cell in Markdown is one line, so a table that only lays out a page becomes a run of blocks."""
    for table in content.css("table"):
        if table.css_first("td :is(h1,h2,h3,table,pre)") and not table.css_first("th"):
            for part in table.css("table,thead,tbody,tfoot,tr,td"):
                if _table_of(part) == table.mem_id:
                    part.attrs[_LAYOUT] = ""
    for part in content.css(f"[{_LAYOUT}]"):
        part.insert_before(tree.create_node("p"))
        part.insert_after(tree.create_node("p"))
        part.unwrap(delete_empty=True)


def _table_of(part: LexborNode) -> int:
    while part.tag != "table" and part.parent is not None:
        part = part.parent
    return part.mem_id


def _hide_markup(content: LexborNode) -> None:
    """Put stand-ins in the text outside code, and make each paragraph one line."""
    code = {node.mem_id for node in content.css(f"{_CODE},{_CODE} *")}
    for node in [node for node in content.traverse(include_text=True) if node.is_text_node]:
        text = node.text_content or ""
        if not text.isspace() and node.parent is not None and node.parent.mem_id not in code:
            hidden = _with_stand_ins(text)
            if hidden != text:
                node.replace_with(hidden)
    for image in content.css("img[alt]"):
        image.attrs["alt"] = _with_stand_ins(image.attrs["alt"] or "")


def _with_stand_ins(text: str) -> str:
    return _MARKUP.sub(lambda markup: _STAND_INS[markup[0]], text).replace("\n", " ")


def _convert(html: str) -> str:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        # The menus are gone, and its own guesses would take content too.
        preprocessing=PreprocessingOptions(enabled=False),
        hidden_content="all",
        extract_metadata=False,
        expand_abbreviations=False,
        compact_tables=True,
        bullets="-",
    )
    return (convert(html, options).content or "").strip()
