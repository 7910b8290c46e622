"""The reader of HTML: one parse, for its links and whatever the processors need."""

import re
from copy import copy
from itertools import compress
from operator import not_

from turbohtml import Document as Tree
from turbohtml import Element, XPath

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.base.net.routes import is_route
from spidey_project.readers import links, metadata, roles
from spidey_project.readers.content import Sieve, gist_of, main_text
from spidey_project.readers.documents import Document, Part, distinct
from spidey_project.readers.links import Written
from spidey_project.readers.references import references_of
from spidey_project.readers.resolving import Resolver
from spidey_project.readers.text import text_digest
from spidey_project.readers.to_markdown import to_markdown
from spidey_project.readers.trees import blocks_of, parse, remove, remove_templates, set_apart
from spidey_project.readers.words import page_words

_IDS, _NAMES = XPath("//@id"), XPath("//a/@name")
_IGNORED = "[data-spidey-ignore]"
# In XHTML these are empty. To an HTML parser, all that follows would be their text.
_SELF_CLOSED = re.compile(r"<(?=(?:script|style|title|textarea|iframe)(?:\s[^<>]*)?/>).")
# In an SVG file these are ordinary. To an HTML parser, they would end the SVG or begin HTML within it.
_LEAVING_SVG = re.compile(
    r"(</?)(?=(?:[bipsu]|big|blockquote|body|br|center|code|d[dlt]|desc|div|em|embed|font|foreignObject|h[1-6r]|head"
    r"|img|li|listing|menu|meta|nobr|[ou]l|pre|ruby|small|span|strike|strong|su[bp]|table|title|tt|var)[\s/>])."
)
# PHP serves a script as HTML unless told otherwise, and the tags in its strings are no links.
_SCRIPT_START = re.compile(
    rb"""(?:\xef\xbb\xbf)? \s* (?:
        /[/*] | .use\ strict
        | [;!(]* function \b [\s\w$]* \(
        | (?:var|let|const) \s+ [\w$]+ \s* [=;,]
        | (?:document|window) \. \w+ \s* [(=.]
        | (?:\$|jQuery) [(.] [a-z'"(]
    )""",
    re.VERBOSE,
)
# A page that has leaked some code before its top is still a page.
_PAGE_TOP = re.compile(rb"""(?<!['"])<(?:!doctype|html|body)\b""", re.IGNORECASE)
_MAIN_TEXT = Part.TEXT | Part.MAIN_WORDS | Part.MARKDOWN | Part.MARKUP
_CONTENT = _MAIN_TEXT | Part.WORDS | Part.TEXT_DIGEST | Part.GIST


def read_html(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    if _SCRIPT_START.match(body) and not _PAGE_TOP.search(body):
        return Document()
    if Part.PLACES not in parts:
        source, encoding = decode(body, content_type.charset, is_html=True)
        return read_tree(url, _parse(source, content_type), source, encoding, parts)
    # Only a mirror needs them.
    from spidey_project.readers.places import html_places
    from spidey_project.readers.source_bytes import Source

    exact = Source(body, content_type)
    tree = _parse(exact.readable, content_type, with_spans=True, with_templates=True)
    places = html_places(url, exact, tree)
    remove_templates(tree)
    document = read_tree(url, tree, exact.readable, exact.encoding, parts)
    document.places = places
    return document


def _parse(source: str, content_type: ContentType, **options: bool) -> Tree:
    """An element whose first letter is replaced is an ordinary one, and no position moves."""
    if content_type == "application/xhtml+xml":
        source = _SELF_CLOSED.sub("<x", source)
    if content_type != "image/svg+xml":
        return parse(source, **options)
    tree = parse(_LEAVING_SVG.sub(r"\1x", source), **options)
    # Reports name it.
    for image in tree.select("xmg"):
        image.tag = "img"
    return tree


def read_tree(url: str, tree: Tree, source: str, encoding: str, parts: Part) -> Document:
    """Each step may change the tree, so their order matters."""
    document, resolver = Document(), Resolver(links.base_url(tree, url), encoding)
    if Part.SIGNS in parts:
        document.signs = metadata.signs_of(tree, source)
    if Part.ANCHORS in parts:
        document.anchors = [*_IDS(tree), *_NAMES(tree)]  # type: ignore[misc]
    metadata.read_head(document, tree, url, resolver, parts)
    written = _written_links(tree, parts)
    if tree.select_one(_IGNORED):
        are_ignored = [node.closest(_IGNORED) for node in written.nodes]
        document.ignored_links = distinct(resolver.pages(written.only(are_ignored).heads).values())
        written = written.only(list(map(not_, are_ignored)))
    remove(tree, "script", "style")
    if Part.MARKUP in parts:
        metadata.read_markup(document, tree, url, resolver, written)
    _read_links(document, tree, resolver, written, parts)
    if Part.SHOWN_TEXT in parts:
        shown = copy(tree)
        set_apart(shown)
        document.shown_text = blocks_of(shown).replace("\n\n", "\n")
    if parts & _CONTENT:
        _read_content(document, tree, url, resolver, parts)
    return document


def _written_links(tree: Tree, parts: Part) -> Written:
    others = links.attribute_links(tree)
    if Part.MORE_LINKS in parts:
        others += links.embedded_links(tree)
        if Part.ON_DISK in parts:
            others += links.form_links(tree)
    return Written.of(tree, others) if Part.LINKS in parts else Written([], [], [], [])


def _read_links(document: Document, tree: Tree, resolver: Resolver, written: Written, parts: Part) -> None:
    pages = resolver.pages(dict.fromkeys(written.heads))
    if Part.REFERENCES in parts:
        document.references = references_of(tree, written, pages, resolver.base, parts)
    if Part.UNSAFE_LINKS in parts:
        are_unsafe = list(map(roles.is_unsafe, written.nodes, roles.link_texts(tree, written.nodes)))
        unsafe, written = written.only(are_unsafe), written.only(list(map(not_, are_unsafe)))
        # A page may offer both to show and to DELETE a record at one URL. The danger is then in the method.
        shown = set(written.hrefs)
        are_left = [
            not (href in shown and roles.is_for_a_record(node)) for href, _, node, _ in zip(*unsafe, strict=True)
        ]
        document.unsafe_links = distinct(pages[head] for head in compress(unsafe.heads, are_left))
        pages = {head: pages[head] for head in written.heads}
    document.links = distinct(pages.values())
    if Part.ROUTES in parts:
        document.routes = list(filter(None, map(resolver.url, dict.fromkeys(filter(is_route, written.hrefs)))))
    if Part.ASSETS in parts:
        document.assets = distinct(pages[head] for head in compress(written.heads, map(roles.is_asset, written.nodes)))


def _read_content(document: Document, tree: Tree, url: str, resolver: Resolver, parts: Part) -> None:
    body = tree.select_one("body")
    sieve = Sieve(body or Element("body"))
    content = sieve.content()
    if Part.MARKDOWN in parts:
        document.markdown = to_markdown(content, resolver)
    if body:
        document.text_digest = text_digest(content.text)
    if Part.WORDS in parts or parts & _MAIN_TEXT:
        set_apart(tree)
    if Part.WORDS in parts and Part.MAIN_WORDS not in parts:
        for menu in sieve.menus:
            set_apart(menu)
        document.words = page_words(" ".join(part.text for part in (tree, *sieve.menus)))
    if parts & _MAIN_TEXT:
        document.text = main_text(content)
    if Part.MAIN_WORDS in parts:
        document.words = page_words(document.text)
    if Part.GIST in parts and body:
        document.gist = gist_of(content, url)
