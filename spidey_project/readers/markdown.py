"""The reader of Markdown, as GitHub shows it, and of MDX.

It is rendered to HTML in which each link stays on its line, and that is read like any page.
"""

import re
import unicodedata
from collections import Counter

from turbohtml import Node

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.readers.documents import MDX, Document, Part, References
from spidey_project.readers.html import read_tree
from spidey_project.readers.text import FRONT_MATTER, blanked, source_lines
from spidey_project.readers.trees import parse

# GitHub shows these tags as text or drops them. In HTML they would hide what follows, or change its meaning.
_DISARMED = re.compile(
    r"<(?=/?(?:base|iframe|link|meta|noembed|noframes|plaintext|script|select|style|template|textarea|title|xmp)\b)",
    re.IGNORECASE,
)
# What MDX runs and does not show: imports and exports, comments, and attributes that are expressions.
_MDX_CODE = re.compile(
    r"^(?:import|export) .*(?:\n[^`\n].*)*|\{/\*(?s:.{0,5000}?)\*/\}|(?<=\s)[\w-]+=\{[^{}]*\}", re.MULTILINE
)
# Docusaurus takes a heading's id from a comment at its end too.
_MDX_HEADING_ID = re.compile(r"^( *#.*)\{/\* *(#[^\s*]+) *\*/\} *$", re.MULTILINE)
_MDX_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_MDX_TAG_LINE = re.compile(r"^(?=</?[a-zA-Z>])", re.MULTILINE)
# The zero-width joiners, which GitHub takes for parts of a word.
_JOINERS = "\u200c\u200d"


def read_markdown(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    from spidey_project.readers.markdown_html import COLUMN, Rendering

    source = "\n".join(source_lines(decode(body, content_type.charset)[0]))
    text = FRONT_MATTER.sub(blanked, source)
    is_mdx = content_type == MDX
    markdown = _as_markdown(text) if is_mdx else text
    rendering = Rendering(markdown, has_heading_ids=is_mdx)
    html = _DISARMED.sub("&lt;", rendering.html)
    tree = parse(html)
    headings = _heading_anchors(tree)
    first = tree.select_one("h1")
    title = " ".join(first.text.split()) if first else ""
    marks = {node.position: node.attr(COLUMN) or "" for node in tree.select(f"[{COLUMN}]")}
    document = read_tree(url, tree, html, "utf-8", parts)
    document.title = title
    if Part.REFERENCES in parts:
        references = document.references
        places = zip(references.lines, references.columns, strict=True)
        found = (marks.get((line or 0, (column or 0) - 1), "") for line, column in places)
        references.columns = [int(mark[:9]) if mark.isdecimal() else None for mark in found]
        references.extend(rendering.undefined_references)
        if is_mdx:
            _restore_indents(references, text, markdown)
    if Part.ANCHORS in parts:
        document.anchors = [*(document.anchors or []), *headings]
    if Part.MARKDOWN in parts:
        document.markdown = source.strip("\n")
    return document


def _restore_indents(references: References, mdx: str, markdown: str) -> None:
    shifts = [len(one) - len(other) for one, other in zip(mdx.split("\n"), markdown.split("\n"), strict=True)]
    places = zip(references.lines, references.columns, strict=True)
    references.columns = [column + shifts[line - 1] if line and column else None for line, column in places]


def _as_markdown(mdx: str) -> str:
    """In MDX an indent makes no code, and a tag does not keep what follows it from being Markdown."""
    text = _MDX_HEADING_ID.sub(lambda heading: f"{heading[1]}{{{heading[2]}}}".ljust(len(heading[0])), mdx)
    text = _MDX_INDENT.sub("", _MDX_CODE.sub(blanked, text))
    return _MDX_TAG_LINE.sub("&#32;", text)


def _heading_anchors(tree: Node) -> list[str]:
    anchors = []
    repeats: Counter[str] = Counter()
    taken = set()
    for heading in tree.select("h1, h2, h3, h4, h5, h6"):
        anchor = plain = _slug(heading.text)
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
    return character in f" -{_JOINERS}" or category[0] in "LM" or category in ("Nd", "Nl", "Pc")
