"""The links of a parsed HTML page, in link order."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from spidey_project.base.net.urls import resolve

# Without `:is`, Lexbor would yield an element once for each selector that it matches.
_LINKING = ":is([href],[src],[srcset],[poster],[data],[http-equiv])"
# A page's links are ordered by these groups, and by position within a group.
_GROUPS = ("a", "link", "src", "area", "srcset", "poster", "data", "refresh")
HINTS = frozenset({"preconnect", "dns-prefetch"})
_SRCSET_URL = re.compile(r"[ \t\n\f\r,]*([^ \t\n\f\r,][^ \t\n\f\r]*)")
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]|\([^)]*\)?)*")
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)
# Up to ten seconds. A later refresh is no redirect: it may lead to the login when a session has run out.
_SOON = re.compile(r"0*(?:10|\d)?(?:\.[\d.]*)?[\s;,]")


class Written(NamedTuple):
    """A link as it is written, with its element."""

    href: str
    node: LexborNode
    # How far below the element's start tag it stands.
    lines_down: int = 0


# A named tuple's own constructor is written in Python, and takes three times as long.
_written = partial(tuple.__new__, Written)


def written_links(tree: LexborHTMLParser) -> list[Written]:
    groups: dict[str, list[Written]] = {name: [] for name in _GROUPS}
    anchors = groups["a"]
    for node in tree.css(_LINKING):
        tag, attributes = node.tag or "", node.attributes
        if tag == "a" and "src" not in attributes:
            # Nearly all are of this kind.
            if "href" in attributes:
                anchors.append(_written((attributes["href"] or "", node, 0)))
            continue
        if "href" in attributes and (tag in ("a", "area") or (tag == "link" and not _is_hint(attributes))):
            groups[tag].append(Written(attributes["href"] or "", node))
        source = attributes.get("src")
        if source:
            groups["src"].append(Written(source, node))
        if tag != "a":
            for group, url in _rarer_links(tag, attributes):
                groups[group].append(Written(url, node))
    return list(chain.from_iterable(groups.values()))


def _rarer_links(tag: str, attributes: dict[str, str | None]) -> list[tuple[str, str]]:
    """Return an element's links other than `href` and `src`, each after the name of its group."""
    found = [("srcset", url) for url in srcset_urls(attributes.get("srcset") or "")]
    if tag == "video":
        group, url = "poster", attributes.get("poster")
    elif tag == "object":
        group, url = "data", attributes.get("data")
    elif tag == "meta":
        group, url = "refresh", _refresh_target(attributes)
    else:
        return found
    if url:
        found.append((group, url))
    return found


def _is_hint(attributes: dict[str, str | None]) -> bool:
    relations = set((attributes.get("rel") or "").lower().split())
    return bool(relations) and relations <= HINTS


def srcset_urls(srcset: str) -> Iterator[str]:
    return (url for _, url in srcset_places(srcset))


def srcset_places(srcset: str) -> Iterator[tuple[int, str]]:
    """Give where each URL starts, and the URL. It ends at white space, so it may hold commas."""
    position = 0
    while match := _SRCSET_URL.match(srcset, position):
        yield match.start(1), match[1].rstrip(",")
        position = match.end()
        if not match[1].endswith(",") and (descriptors := _SRCSET_DESCRIPTORS.match(srcset, position)):
            position = descriptors.end()


def _refresh_target(attributes: dict[str, str | None]) -> str:
    if (attributes.get("http-equiv") or "").lower() != "refresh":
        return ""
    return refresh_href(attributes.get("content") or "")


def refresh_href(instruction: str) -> str:
    """Return the link in the content of a meta refresh or a Refresh header."""
    match = _REFRESH.match(instruction)
    if not match:
        return ""
    target = match[1].strip()
    if target.startswith(("'", '"')):
        quote = target[0]
        return target[1:].partition(quote)[0]
    return target


def refresh_url(tree: LexborHTMLParser, base: str, encoding: str) -> str:
    """Return where the page's meta refresh leads, or nothing if it has none that a browser would obey."""
    return _first_refresh(tree.tags("meta"), base, encoding)


def forwarding_url(tree: LexborHTMLParser, base: str, encoding: str) -> str:
    """Return where the page's meta refresh takes a visitor within seconds."""
    metas = tree.css("meta[http-equiv]:not(noscript meta)")
    return _first_refresh([meta for meta in metas if is_soon(meta.attrs.get("content") or "")], base, encoding)


def is_soon(instruction: str) -> bool:
    return _SOON.match(instruction.lstrip()) is not None


def _first_refresh(metas: list[LexborNode], base: str, encoding: str) -> str:
    for meta in metas:
        target = _refresh_target(meta.attributes)
        if target:
            with suppress(ValueError):
                return resolve(base, target, encoding) or ""
    return ""


def base_url(tree: LexborHTMLParser, url: str) -> str:
    """Return what relative links resolve against: the first `<base href>` if it is usable, or else `url`."""
    base = next((node for node in tree.tags("base") if "href" in node.attributes), None)
    if base is None:
        return url
    return usable_base(url, base.attributes["href"] or "")


def usable_base(url: str, href: str) -> str:
    """Return the URL that a `<base href>` names, or `url` where a browser would pass it over."""
    try:
        joined = join_url(url, href)
    except ValueError:
        return url
    return url if joined.startswith(("data:", "javascript:")) else joined
