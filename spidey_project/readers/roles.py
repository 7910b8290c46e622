"""What a link is for and what it says, as far as its element tells."""

import re
from collections.abc import Sequence

from turbohtml import Document as Tree
from turbohtml import Element, Text

from spidey_project.base import quirks
from spidey_project.readers.documents import LONGEST_TEXT
from spidey_project.readers.headers import has_asset_relation, has_visited_relation

_ACTION_ATTRIBUTES = frozenset(quirks.METHOD_ATTRIBUTES + quirks.CONFIRM_ATTRIBUTES)
_ACTION_TEXT = re.compile(
    r"\W*((log|sign) ?-?(out|off)|abmelden|ausloggen|(se )?déconnecter|déconnexion|cerrar sesión|выйти|выход"
    r"|approve|reject|unpublish|unsubscribe|mark (all )?as"
    r"|delete|remove|destroy|löschen|supprimer|eliminar|удалить)\b(\W+\w+){0,2}\W*",
    re.IGNORECASE,
)
_SET_APART = "br,p,div,h1,h2,h3,h4,h5,h6,li,dd,dt,td,th,figcaption,header,footer,section"


def is_for_visitors(href: str, link: Element) -> bool:
    """Whether a browser would request a `<link>`, by itself or on a click."""
    relations = relations_of(link)
    # Some generators give each page its own file as `canonical`, which no browser loads or shows.
    if href.startswith("file:") and not has_asset_relation(relations):
        return False
    return has_visited_relation(relations)


def is_asset(node: Element) -> bool:
    """Whether the element's links are parts of its page, as opposed to other pages."""
    if node.tag == "link":
        return has_asset_relation(relations_of(node))
    return node.tag not in ("a", "area", "form", "frame", "iframe") and "http-equiv" not in node.attrs


def is_loaded(node: Element) -> bool:
    return node.tag in ("frame", "iframe") or (node.tag != "meta" and is_asset(node))


def is_unsafe(node: Element, text: str) -> bool:
    """Whether requesting this link as a signed-in user may change something."""
    if "nofollow" in relations_of(node) or not _ACTION_ATTRIBUTES.isdisjoint(node.attrs):
        return True
    if "confirm(" in (node.attr("onclick") or ""):
        return True
    return node.tag in ("a", "area") and _ACTION_TEXT.fullmatch(text) is not None


def is_for_a_record(node: Element) -> bool:
    """Whether a script sends the link by a method that is applied to the URL of a record's own page."""
    return any((node.attr(name) or "").lower() in ("delete", "patch", "put") for name in quirks.METHOD_ATTRIBUTES)


def relations_of(node: Element) -> set[str]:
    return set((node.attr("rel") or "").lower().replace(",", " ").split())


def element_of(node: Element) -> str:
    """Name what has a link: `img`, `link stylesheet`, `og:image`."""
    if node.tag == "meta":
        name = node.attr("property") or node.attr("name") or "meta refresh"
    elif node.tag == "link":
        name = f"link {node.attr('rel') or ''}"
    else:
        return node.tag
    return " ".join(name.lower().split())[:LONGEST_TEXT]


def link_texts(tree: Tree, nodes: Sequence[Element]) -> list[str]:
    """Give what a visitor reads or hears for each. The tree must have no scripts or styles left."""
    for block in {block for link in tree.select(f"a:has({_SET_APART})") for block in link.select(_SET_APART)}:
        block.insert_before(Text(" "))
        block.insert_after(Text(" "))
    return [((node.tag == "a" and " ".join(node.text.split())) or _label(node))[:LONGEST_TEXT] for node in nodes]


def _label(node: Element) -> str:
    if node.tag == "a":
        node = node.select_one("img[alt]") or node
    return " ".join((node.attr("alt") or node.attr("aria-label") or node.attr("title") or "").split())
