"""The reader of HTML: one parse, for its links and whatever the processors need."""

import re
from collections.abc import Iterable
from html import unescape
from itertools import compress

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.base.net.routes import routes_among
from spidey_project.readers import links, references, roles
from spidey_project.readers.canonical import canonical_url
from spidey_project.readers.content import Sieve, main_content, remove_trimmings
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.embedded import embedded_links, form_links
from spidey_project.readers.gist import gist_of
from spidey_project.readers.resolving import Resolver
from spidey_project.readers.signs import signs_of
from spidey_project.readers.text import join_paragraphs, paragraphs, text_digest
from spidey_project.readers.words import SOFT_HYPHEN, page_words

# Elements that a browser sets apart from their neighbours, so that they end a word.
_BLOCKS = """address article aside blockquote body br button caption center dd desc details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr iframe legend li listing main menu nav
    noframes noscript ol optgroup option p plaintext pre rt search section select summary table td text textarea th
    title tr ul xmp""".split()  # noqa: SIM905
_SAMPLE = LexborHTMLParser("")
_BLOCK_IDS = frozenset(_SAMPLE.create_node(name).tag_id for name in _BLOCKS)
_HIDDEN_IDS = frozenset(_SAMPLE.create_node(name).tag_id for name in ("script", "style", "template"))
# These are empty, or the parser lets nothing follow them but another block.
_ONE_BREAK_IDS = frozenset(_SAMPLE.create_node(name).tag_id for name in ("br", "hr", "td", "th", "tr"))
_NOTABLE_IDS = _BLOCK_IDS | _HIDDEN_IDS
# The record separator, which no page shows.
_BREAK = "\x1e"
_BREAK_BYTES = _BREAK.encode()
_VERBATIM = "\x1f"
_TAG = re.compile(r"</?[a-zA-Z!]")
_IGNORE = "data-spidey-ignore"


def read_html(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    source, encoding = decode(body, content_type.charset, is_html=True)
    return read_source(url, source, encoding, parts)


def read_source(url: str, source: str, encoding: str, parts: Part) -> Document:
    if Part.REFERENCES not in parts:
        return _read_marked(url, source, [], encoding, parts)
    # Few pages have links in other tags than the usual ones, unless it is in a style.
    for every_tag in (True,) if "url(" in source else (False, True):
        document = _read_marked(url, *references.mark_tags(source, every_tag=every_tag), encoding, parts)
        if None not in document.references.lines:
            break
    return document


def _read_marked(url: str, source: str, lines: list[int], encoding: str, parts: Part) -> Document:
    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    document = Document()
    base = links.base_url(tree, url)
    if Part.LINKS in parts:
        # Few pages have the attribute, and its name is found far sooner in the source than in the tree.
        ignored = _ignored_nodes(tree) if _IGNORE in source or _IGNORE.upper() in source else set()
        _read_links(document, tree, Resolver(base, encoding), lines, ignored, parts)
    if Part.ANCHORS in parts:
        document.anchors = references.anchors(tree)
        document.refresh_to = links.refresh_url(tree, base, encoding)
    if Part.SIGNS in parts:
        document.signs = signs_of(tree, source)
        document.forwards_to = links.forwarding_url(tree, base, encoding)
    if Part.SHOWN_TEXT in parts:
        blocks = references.unmark(_visible_text(tree.root)).split(_BREAK)
        document.shown_text = join_paragraphs(blocks).replace("\n\n", "\n")
    if Part.LANGUAGE in parts:
        document.language = language_of(tree)
    if Part.TEXT in parts:
        document.title = title_of(tree)
        document.language = language_of(tree)
        document.canonical = canonical_url(tree, base, encoding)
    content = _read_content(document, tree, parts)
    if Part.GIST in parts and content:
        document.gist = gist_of(content, url)
    return document


def _read_content(document: Document, tree: LexborHTMLParser, parts: Part) -> LexborNode | None:
    """Give the main content, if it was looked for. It comes last, since it takes the menus out of the tree."""
    content = None
    if Part.MAIN_WORDS in parts or Part.TEXT in parts:
        if Part.WORDS in parts and Part.MAIN_WORDS not in parts:
            document.words = page_words(references.unmark(_visible_text(tree.root)))
        content = main_content(tree)
        _read_main_text(document, content, parts)
    elif Part.WORDS in parts:
        content = _read_words(document, tree)
    elif Part.TEXT_DIGEST in parts:
        content = main_content(tree)
        document.text_digest = _digest_of(content)
    return content


def _read_main_text(document: Document, content: LexborNode | None, parts: Part) -> None:
    document.text_digest = _digest_of(content)
    text = _text_of(content)
    if Part.TEXT in parts:
        document.text = text
    if Part.MAIN_WORDS in parts:
        document.words = page_words(text)


def _read_words(document: Document, tree: LexborHTMLParser) -> LexborNode | None:
    """Get all the words and the main text's digest from the same walks of the tree, as a plain crawl must."""
    root, body = tree.root, tree.body
    if root is None or body is None:
        document.words = page_words(references.unmark(_visible_text(root)))
        return None
    sieve = Sieve(body, _set_blocks_apart(root))
    content = sieve.content()
    text = references.unmark(content.text())
    content.decompose(recursive=False)
    rest = references.unmark(_BREAK.join([root.text(), *sieve.menus]))
    document.words = page_words(f"{rest}{_BREAK}{text}")
    document.text_digest = text_digest(text)
    return content


def _digest_of(content: LexborNode | None) -> str | None:
    return text_digest(references.unmark(content.text())) if content else None


def title_of(tree: LexborHTMLParser) -> str:
    title = tree.css_first("head title")
    return " ".join(paragraphs(references.unmark(title.text())).replace(SOFT_HYPHEN, "").split()) if title else ""


def language_of(tree: LexborHTMLParser) -> str:
    """Return the language tag that the page declares, as it is written."""
    attributes = tree.root.attributes if tree.root else {}
    return attributes.get("lang") or attributes.get("xml:lang") or ""


def _ignored_nodes(tree: LexborHTMLParser) -> set[int]:
    return {node.mem_id for node in tree.css(f"[{_IGNORE}], [{_IGNORE}] *")}


def _read_links(
    document: Document, tree: LexborHTMLParser, resolver: Resolver, lines: list[int], ignored: set[int], parts: Part
) -> None:
    def as_lines(chosen: Iterable[links.Written]) -> str:
        return "\n".join(resolver.distinct_links([link.href for link in chosen]))

    written = links.written_links(tree)
    if Part.MORE_LINKS in parts:
        written += embedded_links(tree)
    if Part.MORE_LINKS | Part.ON_DISK in parts:
        written += form_links(tree)
    if lines:
        written = references.without_marks(written)
    if ignored:
        document.ignored_links = as_lines(link for link in written if link.node.mem_id in ignored)
        written = [link for link in written if link.node.mem_id not in ignored]
    if Part.REFERENCES in parts:
        document.references = references.references(roles.for_visitors(written), lines, resolver, parts)
    if Part.UNSAFE_LINKS in parts:
        is_unsafe = [roles.is_unsafe(link.node) for link in written]
        unsafe = list(compress(written, is_unsafe))
        written = [link for link, each in zip(written, is_unsafe, strict=True) if not each]
        # A page may offer both to show and to DELETE a record at one URL. The danger is then in the method.
        shown = {link.href for link in written}
        document.unsafe_links = as_lines(
            link for link in unsafe if not (link.href in shown and roles.is_for_a_record(link.node))
        )
    document.links = as_lines(written)
    if Part.ROUTES in parts:
        document.routes = routes_among([link.href for link in written], resolver.base, resolver.encoding)
    if Part.ASSETS in parts:
        document.assets = as_lines(link for link in written if roles.is_asset(link.node))


def html_to_text(html: str) -> str:
    """Return a fragment's text, as `paragraphs` gives it."""
    if not _TAG.search(html):
        return paragraphs(unescape(html))
    return join_paragraphs(_visible_text(LexborHTMLParser(html).root).split(_BREAK))


def main_text(tree: LexborHTMLParser) -> str:
    """Return a page's text without its menus, as far as its markup tells them. It changes the tree."""
    return _text_of(main_content(tree))


def _text_of(content: LexborNode | None) -> str:
    if content is None:
        return ""
    remove_trimmings(content)
    return join_paragraphs(references.unmark(_visible_text(content)).replace(SOFT_HYPHEN, "").split(_BREAK))


def text_with_code(content: LexborNode) -> str:
    """Return an element's paragraphs, of which code blocks keep their lines. It changes the tree."""
    for code in content.css("pre > code"):
        code.insert_before(_VERBATIM)
    blocks = []
    for block in _visible_text(content).replace(SOFT_HYPHEN, "").split(_BREAK):
        if block.startswith(_VERBATIM):
            blocks.append(block.removeprefix(_VERBATIM).rstrip())
        else:
            blocks.append(join_paragraphs([block]))
    return "\n\n".join(filter(None, blocks))


def _visible_text(root: LexborNode | None) -> str:
    """Return the text with _BREAK around each block. It changes the tree."""
    if root is None:
        return ""
    _set_blocks_apart(root)
    return root.text()


def _set_blocks_apart(root: LexborNode) -> list[LexborNode]:
    """Put _BREAK around each block, and remove what is hidden. Return the elements of both kinds."""
    notable = [node for node in root.traverse() if node.tag_id in _NOTABLE_IDS]
    # Backwards, so that a hidden element goes only after whatever lies inside it.
    for node in reversed(notable):
        tag_id = node.tag_id
        if tag_id not in _HIDDEN_IDS:
            node.insert_before(_BREAK_BYTES)
            if tag_id not in _ONE_BREAK_IDS:
                node.insert_after(_BREAK_BYTES)
        elif node.mem_id != root.mem_id:
            node.decompose()
    return notable
