"""What a link is for, as far as its element tells."""

import re

from selectolax.lexbor import LexborNode

from spidey_project.readers.links import Written
from spidey_project.readers.references import link_text

_ASSET_RELATIONS = frozenset(
    {
        "apple-touch-icon",
        "apple-touch-icon-precomposed",
        "apple-touch-startup-image",
        "icon",
        "manifest",
        "mask-icon",
        "modulepreload",
        "preload",
        "stylesheet",
    }
)
# What a browser loads, or a visitor is led to by a browser, a feed reader or a search engine.
_VISITED_RELATIONS = _ASSET_RELATIONS | {"alternate", "canonical", "next", "prefetch", "prerender", "prev", "search"}
# Cloudflare's script turns these into mailto: links before a visitor sees them.
_HIDDEN_ADDRESS = "/cdn-cgi/l/email-protection"
_ACTION_ATTRIBUTES = frozenset({"data-method", "data-confirm", "data-turbo-method", "data-turbo-confirm"})
_ACTION_TEXT = re.compile(
    r"\W*((log|sign) ?-?(out|off)|abmelden|ausloggen|(se )?déconnecter|déconnexion|cerrar sesión|выйти|выход"
    r"|approve|reject|unpublish|unsubscribe|mark (all )?as"
    r"|delete|remove|destroy|löschen|supprimer|eliminar|удалить)\b(\W+\w+){0,2}\W*",
    re.IGNORECASE,
)


def for_visitors(links: list[Written]) -> list[Written]:
    """Give the links that a browser would request, by itself or on a click."""
    return [
        link
        for link in links
        if _HIDDEN_ADDRESS not in link.href and (link.node.tag != "link" or _is_for_visitors(link.href, link.node))
    ]


def _is_for_visitors(href: str, node: LexborNode) -> bool:
    relations = _relations(node)
    # Some generators give each page its own file as `canonical`, which no browser loads or shows.
    if href.startswith("file:") and not has_asset_relation(relations):
        return False
    return has_visited_relation(relations)


def has_visited_relation(relations: set[str]) -> bool:
    return not _VISITED_RELATIONS.isdisjoint(relations)


def is_asset(node: LexborNode) -> bool:
    """Whether the element's links are parts of its page, as opposed to other pages."""
    if node.tag == "link":
        return has_asset_relation(_relations(node))
    return node.tag not in ("a", "area", "form", "frame", "iframe") and "http-equiv" not in node.attrs


def has_asset_relation(relations: set[str]) -> bool:
    return not _ASSET_RELATIONS.isdisjoint(relations)


def is_unsafe(node: LexborNode) -> bool:
    """Whether requesting this link as a signed-in user may change something."""
    attributes = node.attributes
    if "nofollow" in _relations(node) or not _ACTION_ATTRIBUTES.isdisjoint(attributes):
        return True
    if "confirm(" in (attributes.get("onclick") or ""):
        return True
    return node.tag in ("a", "area") and _ACTION_TEXT.fullmatch(link_text(node)) is not None


def is_for_a_record(node: LexborNode) -> bool:
    """Whether a script sends the link by a method that is applied to the URL of a record's own page."""
    method = node.attrs.get("data-method") or node.attrs.get("data-turbo-method") or ""
    return method.lower() in ("delete", "patch", "put")


def _relations(node: LexborNode) -> set[str]:
    return set((node.attrs.get("rel") or "").lower().replace(",", " ").split())
