"""The reader of HTML: one parse, for its links and whatever the processors need."""

import re
from html import unescape
from itertools import compress

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from spidey_project.net.encodings import decode
from spidey_project.net.responses import ContentType
from spidey_project.readers import links, references, roles
from spidey_project.readers.canonical import canonical_url
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.signs import signs_of
from spidey_project.readers.text import join_paragraphs, paragraphs
from spidey_project.readers.words import page_words

# Elements that a browser sets apart from their neighbours, so that they end a word.
_BLOCKS = """address article aside blockquote body br button caption center dd desc details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr iframe legend li listing main menu nav
    noframes noscript ol optgroup option p plaintext pre rt search section select summary table td text textarea th
    title tr ul xmp""".split()  # noqa: SIM905
_SAMPLE = LexborHTMLParser("")
_BLOCK_IDS = frozenset(_SAMPLE.create_node(name).tag_id for name in _BLOCKS)
_HIDDEN_IDS = frozenset(_SAMPLE.create_node(name).tag_id for name in ("script", "style", "template"))
_NOTABLE_IDS = _BLOCK_IDS | _HIDDEN_IDS
# The record separator, which no page shows.
_BREAK = "\x1e"
_TAG = re.compile(r"</?[a-zA-Z!]")


def read_html(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    """Read the parts of a page. It raises SpideyError if the HTML can't be decoded."""
    source, encoding = decode(body, content_type.charset, is_html=True)
    lines: list[int] = []
    if Part.REFERENCES in parts:
        source, lines = references.mark_tags(source)
    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    document = Document()
    if Part.LINKS in parts:
        _read_links(document, tree, url, encoding, lines, parts)
    if Part.SIGNS in parts:
        document.signs = signs_of(tree)
    if Part.WORDS in parts:
        document.words = page_words(references.unmark(_visible_text(tree.root)))
    if Part.TEXT in parts:
        title = tree.css_first("head title")
        if title:
            document.title = " ".join(paragraphs(references.unmark(title.text())).split())
        if tree.root:
            document.language = tree.root.attributes.get("lang") or ""
        document.canonical = canonical_url(tree, url, encoding)
        document.text = references.unmark(main_text(tree))
    return document


def _read_links(
    document: Document, tree: LexborHTMLParser, url: str, encoding: str, lines: list[int], parts: Part
) -> None:
    base = links.base_url(tree, url)
    written = links.written_links(tree)
    if lines:
        written = [(references.unmark(href), node) for href, node in written]
    hrefs = [href for href, _ in written]
    if Part.UNSAFE_LINKS in parts:
        unsafe = [roles.is_unsafe(node) for _, node in written]
        document.unsafe_links = "\n".join(links.distinct_links(list(compress(hrefs, unsafe)), base, encoding))
        hrefs = [href for href, is_unsafe in zip(hrefs, unsafe, strict=True) if not is_unsafe]
    document.links = "\n".join(links.distinct_links(hrefs, base, encoding))
    if Part.REFERENCES in parts:
        followed = [(href, node) for href, node in written if roles.is_for_visitors(href, node)]
        document.references = references.references(followed, lines, base, encoding)
        document.anchors = references.anchors(tree)
        document.refresh_to = links.refresh_url(tree, base, encoding)


def html_to_text(html: str) -> str:
    """Return a fragment's text, as `paragraphs` gives it."""
    if not _TAG.search(html):
        return paragraphs(unescape(html))
    return join_paragraphs(_visible_text(LexborHTMLParser(html).root).split(_BREAK))


def main_text(tree: LexborHTMLParser) -> str:
    """Return a page's text without its menus, as far as its markup tells them. It changes the tree."""
    main = tree.css_first("main, [role=main]") or tree.body
    if main is None:
        return ""
    for menu in reversed(main.css(":is(nav, [role=navigation])")):
        if menu.mem_id != main.mem_id:
            menu.decompose()
    return join_paragraphs(_visible_text(main).split(_BREAK))


def _visible_text(root: LexborNode | None) -> str:
    """Return the text with _BREAK around each block. It changes the tree."""
    if root is None:
        return ""
    # Backwards, so that a hidden element goes only after whatever lies inside it.
    for node in reversed([node for node in root.traverse() if node.tag_id in _NOTABLE_IDS]):
        if node.tag_id not in _HIDDEN_IDS:
            node.insert_before(_BREAK)
            node.insert_after(_BREAK)
        elif node.mem_id != root.mem_id:
            node.decompose()
    return root.text()
