"""The URL that a page names as its own."""

from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser

from spidey_project.base.net.urls import resolve, without_fragment


def canonical_url(tree: LexborHTMLParser, base: str, encoding: str) -> str:
    """Return what the page's `<link rel=canonical>` names, or nothing if that is no web URL."""
    link = tree.css_first("link[rel~=canonical i][href]")
    href = link.attributes["href"] if link else None
    if href:
        with suppress(ValueError):
            return without_fragment(resolve(base, href, encoding) or "")
    return ""
