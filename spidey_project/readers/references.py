"""Each link's text and source line, for the link checker.

Lexbor keeps no source positions, so each start tag is given a numbered attribute before parsing.
"""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import cast

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spidey_project.readers.documents import Part, References
from spidey_project.readers.hrefs import target_of
from spidey_project.readers.links import Written
from spidey_project.readers.resolving import Resolver

_MARK = "spidey-mark"
_MARKS = re.compile(rf" {_MARK}=\d+ ")
_LINKING_TAGS = (
    r"(?:a|area|audio|embed|form|i?frame|image|img|input|link|meta|object|script|source|track|use|video)(?=[\s/])"
    r"|style(?=[\s/>])"
)
# Two tags in three are ruled out by their first two characters, which is far sooner than by trying each name.
_USUAL_TAG = re.compile(rf"(<(?=[aAeEfFiIlLmMoOsStTuUvV][^pdPD>])(?ai:{_LINKING_TAGS}))")
# Any other element may have a URL too, but looking into every tag takes longer than parsing the page.
_ANY_TAG = re.compile(rf"(?i)(<(?:{_LINKING_TAGS}|[a-z][^\s/<>]*+(?=\s[^<>]{{0,2000}}?(?:src|href|url\(|background))))")
_MAX_TEXT = 200
_UNSEEN = frozenset({"script", "style", "template"})
_SET_APART = re.compile(r"br|p|div|h[1-6]|li|d[dt]|t[dh]|figcaption|header|footer|section")
_SPECIAL = re.compile(rf"<(?:{_SET_APART.pattern}|{'|'.join(sorted(_UNSEEN))})[\s>]")


def mark_tags(source: str, *, every_tag: bool) -> tuple[str, list[int]]:
    """Return the source with marks added, and the line of each mark."""
    if "\r" in source:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
    # The starts of the tags are at the odd places.
    pieces = (_ANY_TAG if every_tag else _USUAL_TAG).split(source)
    lines = list(accumulate([piece.count("\n") for piece in pieces[:-1:2]], initial=1))[1:]
    pieces[1::2] = [f"{tag} {_MARK}={number} " for number, tag in enumerate(pieces[1::2])]
    return "".join(pieces), lines


def unmark(text: str) -> str:
    """Undo marks that landed on something that only looked like a tag, as in a `<textarea>`."""
    return _MARKS.sub("", text) if _MARK in text else text


def references(links: list[Written], lines: list[int], resolver: Resolver, parts: Part) -> References:
    """The links must have no marks in them. It works on whole lists, since a call for each link would be most of it."""
    marks = [node.attrs.get(_MARK) or "" for _, node, _ in links]
    urls = resolver.urls([href for href, _, _ in links])
    texts = _texts([node for _, node, _ in links])
    found = References(cast(list[str], urls), texts, _lines(links, marks, lines))
    dropped = set(_clones(links, marks))
    doubts_schemes = Part.MORE_LINKS in parts
    for position in [position for position, url in enumerate(urls) if url is None]:
        url, is_valid = target_of(links[position].href, resolver.base, resolver.encoding, doubts_schemes=doubts_schemes)
        urls[position] = url
        if url is None:
            dropped.add(position)
        elif not is_valid:
            found.invalid.append(position)
    return found.without(dropped)


def _clones(links: list[Written], marks: list[str]) -> Iterator[int]:
    """The parser clones a link that is left open across blocks. The clones share its mark."""
    if len(set(marks)) == len(marks):
        return
    seen = set()
    for position, (href, node, lines_down) in enumerate(links):
        place = (marks[position] or node.mem_id, href, lines_down)
        if place in seen:
            yield position
        seen.add(place)


def _lines(links: list[Written], marks: list[str], lines: list[int]) -> list[int | None]:
    numbers = [int(mark) if mark.isdecimal() else len(lines) for mark in marks]
    placed = zip(numbers, links, strict=True)
    return [lines[number] + lines_down if number < len(lines) else None for number, (_, _, lines_down) in placed]


def _texts(nodes: list[LexborNode]) -> list[str]:
    """Give the `link_text` of each. That of most is simply the text inside it."""
    texts = []
    for node in nodes:
        text = ""
        if node.tag == "a":
            text = node.inner_html or ""
            if "<" in text or "&" in text:
                text = "" if _SPECIAL.search(text) else node.text()
        texts.append(" ".join(text.split())[:_MAX_TEXT] if text and _MARK not in text else "")
    return [text or link_text(node) for text, node in zip(texts, nodes, strict=True)]


def without_marks(links: list[Written]) -> list[Written]:
    return [link._replace(href=unmark(link.href)) if _MARK in link.href else link for link in links]


def link_text(node: LexborNode) -> str:
    text = ""
    if node.tag == "a":
        text = _seen_text(node).strip()
        if not text:
            node = node.css_first("img[alt]") or node
    if not text:
        attributes = node.attributes
        text = attributes.get("alt") or attributes.get("aria-label") or attributes.get("title") or ""
    return " ".join(unmark(text).split())[:_MAX_TEXT]


def _seen_text(link: LexborNode) -> str:
    pieces = []
    # A stack, since elements may nest deeper than Python recurses.
    rest: list[LexborNode | str] = [link]
    while rest:
        node = rest.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.is_text_node:
            pieces.append(node.text_content or "")
        else:
            tag = node.tag
            if not tag or tag in _UNSEEN:
                continue
            children = list(node.iter(include_text=True))[::-1]
            if _SET_APART.fullmatch(tag):
                rest += (" ", *children, " ")
            else:
                rest += children
    return "".join(pieces)


def anchors(tree: LexborHTMLParser) -> list[str]:
    ids = [node.id for node in tree.css("[id]")]
    names = [node.attrs.get("name") for node in tree.css("a[name]")]
    return [unmark(anchor) for anchor in dict.fromkeys(ids + names) if anchor]
