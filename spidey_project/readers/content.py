"""Telling a page's main content from the menus around it.

Every crawl does this for every page, so it goes by markup and names, and weighs text only where those raise a doubt.
What remains in doubt stays in.
"""

import re
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import filterfalse
from urllib.parse import unquote

from turbohtml import Element, Node

from spidey_project.base import quirks
from spidey_project.readers.text import text_digest
from spidey_project.readers.trees import remove, text_with_code
from spidey_project.readers.words import only_words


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


_CONTAINERS = ("main", "nav", "header", "footer", "aside", "article", "section", "div", "form", "ul", "ol", "table")
_BY_TAG = {
    "main": _Kind.MAIN,
    "nav": _Kind.NOISE,
    "article": _Kind.CONTENT,
    **dict.fromkeys(("header", "footer", "aside"), _Kind.FRAME),
}
_BY_ROLE = {
    "main": _Kind.MAIN,
    **dict.fromkeys(("navigation", "menubar", "search"), _Kind.NOISE),
    **dict.fromkeys(("banner", "contentinfo", "complementary"), _Kind.FRAME),
}
_BY_NAME = {
    _Kind.FRAME: quirks.FRAME_NAMES,
    _Kind.MENU: quirks.MENU_NAMES,
    _Kind.CONTENTS: quirks.CONTENTS_NAMES,
    _Kind.CONTENT: quirks.CONTENT_NAMES,
}
_LINK_AWAY = "a[href]:not([href^='#'])"
_TRIMMINGS = f"{quirks.HEADING_TOOLS},select,svg,a[href^='#']:has(>img:only-child)"
_ROWS = frozenset({"div", "p", "ul", "table", "center"})
_FEWEST_LINKS_IN_ROW = 2
# Menus stand near the top and the bottom. Judging every one of a page's unclosed tags would take quadratic time.
_SUSPECTS_AT_EACH_END = 100
# Times, and the seconds that the page took to make.
_CLOCK = re.compile(r"\b\d\d?:\d\d(:\d\d)?|\b0[.,]\d+")
_YEAR = re.compile(r"1[5-9]\d\d|2\d{3}")
_NUMBER = re.compile(r"0*(\d+?)(st|nd|rd|th)?")
# So long a text is no template's, and its words would be slow to sort.
_LONGEST_GIST = 20_000


class Sieve:
    """It takes the menus out of a body that has no scripts left."""

    def __init__(self, body: Element) -> None:
        self._body = body
        self._headings = list(body.iter_elements(("h1", "h2", "h3")))
        self.menus: list[Element] = []

    def content(self) -> Element:
        suspects = _suspects(self._body)
        main = next((node for node, kind in suspects if kind is _Kind.MAIN and "hidden" not in node.attrs), None)
        if main is None:
            return self._sifted_body(suspects)
        for node, kind in suspects:
            if main in node.ancestors and _is_menu(node, kind):
                self._remove(node)
        return main

    def _sifted_body(self, suspects: list[tuple[Element, _Kind]]) -> Element:
        for node, kind in suspects:
            if self._is_left(node) and self._surrounds_content(node, kind):
                self._remove(node)
        named = [node for node, kind in suspects if kind is _Kind.CONTENT and self._is_left(node)]
        if named and self._holds_content(named[0], named[1:]):
            return named[0]
        self._remove_links_above_heading()
        return self._body

    def _surrounds_content(self, node: Element, kind: _Kind) -> bool:
        if kind is _Kind.NOISE:
            return True
        is_frame = kind is _Kind.FRAME and not (node.parent and node.parent.closest("article, section"))
        if not (is_frame or _is_menu(node, kind)):
            return False
        # A wrapper's name may mislead, and so may a tag that was never closed.
        if self._titles and all(node in title.ancestors for title in self._titles):
            return False
        return len(node.text.strip()) < self._length

    def _holds_content(self, node: Element, rivals: list[Element]) -> bool:
        if not all(node in each.ancestors for each in (*rivals, *filter(self._is_left, self._titles))):
            return False
        return len(node.text.strip()) * 2 > len(self._body.text.strip())

    def _remove_links_above_heading(self) -> None:
        """Rows of links that stand above the first heading are menus, though nothing says so."""
        heading = next(filter(self._is_left, self._headings), None)
        for node in filter(self._is_left, (heading, *heading.ancestors)) if heading else ():
            for row in [each for each in node.previous_siblings if isinstance(each, Element) and each.tag in _ROWS]:
                if len(row.select("a")) >= _FEWEST_LINKS_IN_ROW and _is_mostly_links(row, 0.8):
                    self._remove(row)

    def _is_left(self, node: Node) -> bool:
        return self._body in node.ancestors

    def _remove(self, node: Element) -> None:
        self.menus.append(node)
        # It still keeps its neighbours apart.
        node.replace_with(Element("div"))

    @cached_property
    def _length(self) -> int:
        """The length of the page's text, with the menus that are already gone."""
        return sum(len(part.text.strip()) for part in (self._body, *self.menus))

    @cached_property
    def _titles(self) -> list[Element]:
        """The top headings, but for those that are links, as the name of a site is."""
        return [node for node in self._headings if node.tag == "h1" and not node.select_one(_LINK_AWAY)]


def _suspects(body: Element) -> list[tuple[Element, _Kind]]:
    """List the elements whose tag, role or name tells what they are."""
    suspects = []
    for node in body.iter_elements(_CONTAINERS):
        kind = _kind_of(node.tag, node.attr("role"), node.attr("class") or "", node.attr("id") or "")
        if kind:
            suspects.append((node, kind))
    del suspects[_SUSPECTS_AT_EACH_END:-_SUSPECTS_AT_EACH_END]
    return suspects


@lru_cache(maxsize=2048)
def _kind_of(tag: str, role: str | None, classes: str, identifier: str) -> _Kind | None:
    if role in _BY_ROLE:
        return _BY_ROLE[role]
    if role in ("note", "doc-footnote") or "footnote" in classes:
        return None
    if tag in _BY_TAG:
        return _BY_TAG[tag]
    if tag == "section" or quirks.SECTION_CLASS.search(classes):
        identifier = ""
    if tag == "div" and quirks.PAGE_STAMP_CLASS.search(classes):
        return _Kind.NOISE
    names = f"{classes} {identifier}".lower().replace("-", "").replace("_", "").split()
    return next((kind for kind, pattern in _BY_NAME.items() if any(map(pattern.fullmatch, names))), None)


def _is_menu(node: Element, kind: _Kind) -> bool:
    if kind is _Kind.NOISE:
        return True
    if kind in (_Kind.MAIN, _Kind.CONTENT) or (kind is _Kind.CONTENTS and node.select_one(_LINK_AWAY)):
        return False
    return _is_mostly_links(node) and not node.select_one("h1")


def _is_mostly_links(node: Element, share: float = 0.5) -> bool:
    linked = _size("".join([link.text for link in node.select("a[href]")]))
    return linked > 0 and linked >= share * _size(node.text)


def _size(text: str) -> int:
    return len("".join(text.replace("|", "").split()))


def remove_trimmings(content: Element) -> None:
    """Remove permalinks, edit buttons and icons. They are no text to read, but they never change by themselves."""
    for node in content.select(_TRIMMINGS):
        if not (node.select_one("img") and node.text.strip()):
            node.extract()


def main_text(content: Element) -> str:
    """Its blocks must have been set apart. It changes the tree."""
    remove_trimmings(content)
    return text_with_code(content)


def gist_of(content: Element, url: str) -> str:
    """Give a digest that is the same for every empty day of a calendar. It changes the tree.

    It has the content's words and images, but for the words of its links and its URL.
    """
    images = {(image.attr("src") or "").partition("?")[0] for image in content.select("img[src]")}
    remove(content, "a")
    text = " ".join(content.stripped_strings)
    if len(text) > _LONGEST_GIST:
        return text_digest(text)
    words = _words(_CLOCK.sub(" ", text)) - _words(unquote(url))
    return text_digest("/".join(sorted([*filterfalse(_YEAR.fullmatch, words), *images])))


def _words(text: str) -> set[str]:
    """A number is the same as 03, 3 and 3rd."""
    words = set(only_words(text.lower()).replace("_", " ").split())
    return {number[1] if word[0].isdecimal() and (number := _NUMBER.fullmatch(word)) else word for word in words}
