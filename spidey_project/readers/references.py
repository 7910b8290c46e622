"""Each link's text and source line, for the link checker.

Lexbor keeps no source positions, so each start tag is given a numbered attribute before parsing.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spidey_project.readers.documents import Part, Reference
from spidey_project.readers.hrefs import target_of
from spidey_project.readers.links import Written

_MARK = "spidey-mark"
_MARKS = re.compile(rf" {_MARK}=\d+ ")
_LINKING_TAG = re.compile(
    r"<(?:a|area|audio|embed|form|i?frame|image|img|input|link|meta|object|script|source|track|use|video)(?=[\s/])"
    r"|<style(?=[\s/>])"
    # Any other element may have a URL too.
    r"|<[a-z][^\s/<>]*+(?=\s[^<>]{0,2000}?(?:src|href|url\(|background))",
    re.IGNORECASE,
)
_MAX_TEXT = 200
_UNSEEN = frozenset({"script", "style", "template"})
_SET_APART = re.compile(r"br|p|div|h[1-6]|li|d[dt]|t[dh]|figcaption|header|footer|section")


def mark_tags(source: str) -> tuple[str, list[int]]:
    """Return the source with marks added, and the line of each mark."""
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    lines: list[int] = []
    line, position = 1, 0

    def mark(tag: re.Match[str]) -> str:
        nonlocal line, position
        line += source.count("\n", position, tag.start())
        position = tag.start()
        lines.append(line)
        return f"{tag[0]} {_MARK}={len(lines) - 1} "

    return _LINKING_TAG.sub(mark, source), lines


def unmark(text: str) -> str:
    """Undo marks that landed on something that only looked like a tag, as in a `<textarea>`."""
    return _MARKS.sub("", text) if _MARK in text else text


def references(links: list[Written], lines: list[int], base: str, encoding: str, parts: Part) -> list[Reference]:
    found: dict[tuple[object, str, int], Reference] = {}
    targets: dict[str, tuple[str | None, bool]] = {}
    doubts_schemes = Part.MORE_LINKS in parts
    for href, node, lines_down in links:
        if href not in targets:
            targets[href] = target_of(unmark(href), base, encoding, doubts_schemes=doubts_schemes)
        url, valid = targets[href]
        mark = node.attrs.get(_MARK) or ""
        # The parser clones a link that is left open across blocks. The clones share its mark.
        place = (mark or node.mem_id, href, lines_down)
        if url is not None and place not in found:
            line = None
            if mark.isdecimal() and int(mark) < len(lines):
                line = lines[int(mark)] + lines_down
            found[place] = Reference(url, link_text(node), line, valid)
    return list(found.values())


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
