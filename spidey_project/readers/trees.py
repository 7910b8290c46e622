"""Parsing HTML, and the text of a tree as a browser lays it out."""

import re
from html import unescape

import turbohtml
from turbohtml import Element, Node, Text

from spidey_project.readers.text import join_paragraphs, paragraphs
from spidey_project.readers.words import SOFT_HYPHEN

# Elements that a browser sets apart from their neighbours, so that they end a word.
_BLOCKS = """address article aside blockquote button caption center dd desc details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup iframe legend li listing main menu nav noframes
    noscript ol optgroup option p plaintext pre rt search section select summary table text textarea title ul
    xmp""".split()  # noqa: SIM905
# These are empty, or the parser lets nothing follow them but another block.
_BREAKING = ("body", "br", "hr", "td", "th")
# The record and unit separators, which no page shows.
_BREAK, _VERBATIM = "\x1e", "\x1f"
_BREAKS = re.compile(f"\n?{_BREAK}[{_BREAK}\n]*")
# The parser puts no text into an element that is deeper than 512.
_NEARLY_TOO_DEEP = 400
_FONT = re.compile(r"<font(?=[\s/>])", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z!]")


def parse(source: str, *, with_spans: bool = False, with_templates: bool = False) -> turbohtml.Document:
    """Each element has its line and column. `with_spans` adds where each of its attributes lies."""
    tree = turbohtml.parse(source, source_locations=with_spans, allow_declarative_shadow_roots=False)
    if _is_drowned_in_fonts(tree):
        # As an empty element, it nests nothing. No position moves.
        return parse(_FONT.sub("<wbr ", source), with_spans=with_spans, with_templates=with_templates)
    if not with_templates:
        remove_templates(tree)
    return tree


def _is_drowned_in_fonts(tree: Node) -> bool:
    """Old pages leave a `<font>` open on every line."""
    samples = list(tree.iter_elements("font"))[_NEARLY_TOO_DEEP::50]
    return any(len(list(font.ancestors)) > _NEARLY_TOO_DEEP for font in samples)


def remove_templates(root: Node) -> None:
    """A declarative shadow root stays, since a browser shows it with no script."""
    for node in list(root.iter_elements("template")):
        if (node.attr("shadowrootmode") or "").lower() in ("open", "closed"):
            remove(node, "base")
            for part in [part for fragment in node.children for part in fragment.children]:
                node.insert_before(part)
        node.extract()


def remove(root: Node, *tags: str) -> None:
    for node in list(root.iter_elements(tags)):
        node.extract()


def set_apart(root: Node) -> None:
    """Mark where the blocks begin and end, so that the text of `root` or of any part of it has whole words."""
    for node in list(root.iter_elements(_BLOCKS)):
        node.insert_before(Text(_BREAK))
        node.insert_after(Text(_BREAK))
    for node in list(root.iter_elements(_BREAKING)):
        node.insert_before(Text(_BREAK))


def blocks_of(root: Node) -> str:
    """Give the text of a tree whose blocks are set apart, with a blank line between them."""
    return join_paragraphs(root.text.split(_BREAK))


def text_with_code(content: Element) -> str:
    """Give the same, but code keeps its lines. It changes the tree."""
    for code in content.select("pre:not(pre *)"):
        code.text = _VERBATIM + _BREAKS.sub("\n", code.text).strip("\n")
    blocks = []
    for block in content.text.replace(SOFT_HYPHEN, "").split(_BREAK):
        blocks.append(block[1:].rstrip() if block.startswith(_VERBATIM) else join_paragraphs([block]))
    return "\n\n".join(filter(None, blocks))


def html_to_text(html: str) -> str:
    """Give a fragment's text, as `paragraphs` gives it."""
    if not _TAG.search(html):
        return paragraphs(unescape(html))
    tree = parse(html)
    remove(tree, "script", "style")
    set_apart(tree)
    return blocks_of(tree)
