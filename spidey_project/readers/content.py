"""Telling a page's main content from the menus around it.

Every crawl does this for every page, so it goes by markup and names, and weighs text only where those raise a doubt.
What remains in doubt stays in.
"""

import re
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode


class _Kind(Enum):
    MAIN = auto()
    # It is no content, wherever it stands.
    NOISE = auto()
    # A header, a footer or a sidebar. An article may have its own, and those are content.
    FRAME = auto()
    # A menu if it is mostly links. A restaurant's is not.
    MENU = auto()
    # A table of contents. It is content if it leads to other pages.
    CONTENTS = auto()
    # What the author calls the content.
    CONTENT = auto()


class _Suspect(NamedTuple):
    node: LexborNode
    kind: _Kind


_CONTAINERS = ("main", "nav", "header", "footer", "aside", "article", "section", "div", "form", "ul", "ol", "table")
_HEADINGS = ("h1", "h2", "h3")
_SAMPLE = LexborHTMLParser("")
_CONTAINER_IDS = frozenset(_SAMPLE.create_node(name).tag_id for name in _CONTAINERS)
_HEADING_IDS = frozenset(_SAMPLE.create_node(name).tag_id for name in _HEADINGS)
_UNSEEN_IDS = frozenset(_SAMPLE.create_node(name).tag_id for name in ("script", "style", "template"))
_TELLING_IDS = _CONTAINER_IDS | _HEADING_IDS | _UNSEEN_IDS
_BY_TAG = {
    "main": _Kind.MAIN,
    "nav": _Kind.NOISE,
    "header": _Kind.FRAME,
    "footer": _Kind.FRAME,
    "aside": _Kind.FRAME,
    "article": _Kind.CONTENT,
}
_BY_ROLE = {
    "main": _Kind.MAIN,
    "navigation": _Kind.NOISE,
    "menubar": _Kind.NOISE,
    "search": _Kind.NOISE,
    "banner": _Kind.FRAME,
    "contentinfo": _Kind.FRAME,
    "complementary": _Kind.FRAME,
}
# Each is matched with one whole class or id, in lower case and without `-` and `_`.
_BY_NAME = {
    _Kind.FRAME: re.compile(
        r"(site|page|global|main|top|bottom|left|right|side|sphinx)?"
        r"(header|footer|sidebar|masthead|nav(bar|igation|header|footer)?|breadcrumbs?)(wrap|wrapper|container)?"
        r"|hd|ft|(top|bottom)lang|quickview|cookie(banner|notice|consent)|skiplinks?"
    ),
    _Kind.MENU: re.compile(
        r"(?!has|with|no|show).*(nav|navbar|navigation|menu|menubar|sidebar|breadcrumbs?|pagination)"
    ),
    _Kind.CONTENTS: re.compile(r"(dw|page)?toc|tableofcontents"),
    _Kind.CONTENT: re.compile(r"(main|page)?content|(yui)?main"),
}
# Who last saved or locked the page, and when. It changes though nobody edits the page.
_PAGE_STAMP = re.compile(r"\b(docInfo|pageId|printfooter|last-?(modified|updated))\b")
# A section's id is made from its heading, which may well be "Navigation".
_SECTION = re.compile(r"\b(ref)?sect(ion|\d)\b")
_LINK_AWAY = "a[href]:not([href^='#'])"
_TRIMMINGS = (
    "a.headerlink,a.permalink,a.hash-link,a.header-anchor,.mw-editsection,.secedit,a:has(>.viewcode-link),"
    "select,svg,a[href^='#']:has(>img:only-child)"
)
_ROWS = frozenset({"div", "p", "ul", "table", "center"})
_FEWEST_LINKS_IN_ROW = 2
# Menus stand near the top and the bottom. Judging every one of a page's unclosed tags would take quadratic time.
_SUSPECTS_AT_EACH_END = 100


def main_content(tree: LexborHTMLParser) -> LexborNode | None:
    """Return the element that holds the content, with no menu or script left in it. It changes the tree."""
    if tree.body is None:
        return None
    blocks = []
    # A selector with so many names takes over twice as long.
    telling = [node for node in tree.body.traverse() if node.tag_id in _TELLING_IDS]
    for node in telling:
        if node.tag_id in _UNSEEN_IDS:
            node.decompose(recursive=False)
        else:
            blocks.append(node)
    return Sieve(tree.body, blocks).content()


def remove_trimmings(content: LexborNode) -> None:
    """Remove permalinks, edit buttons and icons. They are no text to read, but they never change by themselves."""
    for node in content.css(f":is({_TRIMMINGS})"):
        if node.mem_id != content.mem_id and not (node.css_first("img") and node.text().strip()):
            node.decompose(recursive=False)


class Sieve:
    """It takes the menus out of a body that has no scripts left."""

    def __init__(self, body: LexborNode, blocks: list[LexborNode]) -> None:
        """`blocks` has at least the containers and headings, in order. A walk of the tree is most of the cost."""
        self._body = body
        self._blocks = blocks
        # The text of each menu that was taken out.
        self.menus: list[str] = []

    def content(self) -> LexborNode:
        suspects = _suspects(self._blocks)
        for main, kind in suspects:
            if kind is _Kind.MAIN and "hidden" not in main.attrs and _is_within(main, self._body):
                return self._sifted_main(main, suspects)
        return self._sifted_body(suspects)

    def _sifted_main(self, main: LexborNode, suspects: list[_Suspect]) -> LexborNode:
        for node, kind in suspects:
            if _is_within(node, main) and _is_menu(node, kind):
                self._remove(node)
        return main

    def _sifted_body(self, suspects: list[_Suspect]) -> LexborNode:
        for node, kind in suspects:
            if _is_within(node, self._body) and self._surrounds_content(node, kind):
                self._remove(node)
        named = [node for node, kind in suspects if kind is _Kind.CONTENT and _is_within(node, self._body)]
        if named and self._holds_content(named[0], named[1:]):
            return named[0]
        self._remove_links_above_heading()
        return self._body

    def _surrounds_content(self, node: LexborNode, kind: _Kind) -> bool:
        if kind is _Kind.NOISE:
            return True
        is_frame = kind is _Kind.FRAME and not _is_in_article(node)
        if not (is_frame or _is_menu(node, kind)):
            return False
        # A wrapper's name may mislead, and so may a tag that was never closed.
        if self._titles and all(_is_within(title, node) for title in self._titles):
            return False
        return len(node.text().strip()) < self._length

    def _holds_content(self, node: LexborNode, rivals: list[LexborNode]) -> bool:
        titles = [title for title in self._titles if _is_within(title, self._body)]
        if not all(_is_within(each, node) for each in rivals + titles):
            return False
        return len(node.text().strip()) * 2 > len(self._body.text().strip())

    def _remove_links_above_heading(self) -> None:
        """Rows of links that stand above the first heading are menus, though nothing says so."""
        node = next((each for each in self._headings if _is_within(each, self._body)), None)
        while node is not None and node.mem_id != self._body.mem_id:
            above = node.prev
            while above is not None:
                block, above = above, above.prev
                if block.tag in _ROWS and len(block.css("a")) >= _FEWEST_LINKS_IN_ROW and _is_mostly_links(block, 0.8):
                    self._remove(block)
            node = node.parent

    def _remove(self, node: LexborNode) -> None:
        self.menus.append(node.text())
        node.decompose(recursive=False)

    @cached_property
    def _length(self) -> int:
        """The length of the page's text, with the menus that are already gone."""
        return len(self._body.text().strip()) + sum(len(menu.strip()) for menu in self.menus)

    @cached_property
    def _headings(self) -> list[LexborNode]:
        return [node for node in self._blocks if node.tag_id in _HEADING_IDS]

    @cached_property
    def _titles(self) -> list[LexborNode]:
        """The top headings, but for those that are links, as the name of a site is."""
        return [node for node in self._headings if node.tag == "h1" and not node.css_first(_LINK_AWAY)]


def _suspects(blocks: list[LexborNode]) -> list[_Suspect]:
    """List the elements whose tag, role or name tells what they are."""
    suspects = []
    for node in blocks:
        if node.tag_id in _CONTAINER_IDS:
            attributes = node.attributes
            kind = _kind_of(node.tag, attributes.get("role"), attributes.get("class"), attributes.get("id"))
            if kind:
                suspects.append(_Suspect(node, kind))
    del suspects[_SUSPECTS_AT_EACH_END:-_SUSPECTS_AT_EACH_END]
    return suspects


@lru_cache(maxsize=2048)
def _kind_of(tag: str, role: str | None, classes: str | None, identifier: str | None) -> _Kind | None:
    if role in _BY_ROLE:
        return _BY_ROLE[role]
    if role in ("note", "doc-footnote") or "footnote" in (classes or ""):
        return None
    if tag in _BY_TAG:
        return _BY_TAG[tag]
    if tag == "section" or _SECTION.search(classes or ""):
        identifier = None
    if tag == "div" and _PAGE_STAMP.search(classes or ""):
        return _Kind.NOISE
    names = f"{classes or ''} {identifier or ''}".lower().replace("-", "").replace("_", "").split()
    for kind, pattern in _BY_NAME.items():
        if any(map(pattern.fullmatch, names)):
            return kind
    return None


def _is_menu(node: LexborNode, kind: _Kind) -> bool:
    if kind is _Kind.NOISE:
        return True
    if kind in (_Kind.MAIN, _Kind.CONTENT) or (kind is _Kind.CONTENTS and node.css_first(_LINK_AWAY)):
        return False
    return _is_mostly_links(node) and not node.css_first("h1")


def _is_mostly_links(node: LexborNode, share: float = 0.5) -> bool:
    linked = sum(map(_size, node.css("a[href]")))
    return linked > 0 and linked >= share * _size(node)


def _size(node: LexborNode) -> int:
    return len("".join(node.text().replace("|", "").split()))


def _is_in_article(node: LexborNode) -> bool:
    ancestor = node.parent
    while ancestor is not None and ancestor.tag not in ("article", "section"):
        ancestor = ancestor.parent
    return ancestor is not None


def _is_within(node: LexborNode, outer: LexborNode) -> bool:
    ancestor = node.parent
    while ancestor is not None and ancestor.mem_id != outer.mem_id:
        ancestor = ancestor.parent
    return ancestor is not None
