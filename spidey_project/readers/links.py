"""The links of a parsed HTML page, in link order."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from spidey_project.net.urls import WEB_SCHEMES, resolve, without_fragment

_LINKING = "[href],[src],[srcset],[poster],[data],[http-equiv]"
# A page's links are ordered by these groups, and by position within a group.
_GROUPS = ("a", "link", "src", "area", "srcset", "poster", "data", "refresh")
HINTS = frozenset({"preconnect", "dns-prefetch"})
# Most links are paths that the URL parser would leave as they are, and it costs ten times this match.
_PLAIN_PATH = re.compile(r"(/?[\w~-][\w.~-]*+(?:/[\w~-][\w.~-]*+)*+/?)#?", re.ASCII)
_BY_FOLDER = ("../", "/", "http://", "https://")
_resolve_again = lru_cache(maxsize=4096)(resolve)
_SRCSET_URL = re.compile(r"[ \t\n\f\r,]*([^ \t\n\f\r,][^ \t\n\f\r]*)")
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]|\([^)]*\)?)*")
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)


class Written(NamedTuple):
    """A link as it is written, with its element."""

    href: str
    node: LexborNode
    # How far below the element's start tag it stands.
    lines_down: int = 0


def written_links(tree: LexborHTMLParser) -> list[Written]:
    groups: dict[str, list[Written]] = {name: [] for name in _GROUPS}
    previous = None
    for node in tree.css(_LINKING):
        # Lexbor may yield an element once for each selector that it matches.
        identity = node.mem_id
        if identity == previous:
            continue
        previous = identity
        tag, attributes = node.tag or "", node.attributes
        if "href" in attributes and (tag in ("a", "area") or (tag == "link" and not _is_hint(attributes))):
            groups[tag].append(Written(attributes["href"] or "", node))
        source = attributes.get("src")
        if source:
            groups["src"].append(Written(source, node))
        if tag != "a":
            for group, url in _rarer_links(tag, attributes):
                groups[group].append(Written(url, node))
    return [link for group in groups.values() for link in group]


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
    for meta in tree.tags("meta"):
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
    try:
        joined = join_url(url, base.attributes["href"] or "")
    except ValueError:
        return url
    return url if joined.startswith(("data:", "javascript:")) else joined


def distinct_links(hrefs: list[str], base: str, encoding: str) -> list[str]:
    """Return the http(s) URLs that `hrefs` name, without fragments or repeats."""
    root, folder = _prefixes(base)
    found: dict[str, None] = {}
    # The bare `#` stays: without it, white space before it would be stripped.
    for href in dict.fromkeys([href[: href.find("#") + 1] or href for href in hrefs]):
        plain = _PLAIN_PATH.fullmatch(href)
        if root and plain:
            prefix = root if href[0] == "/" else folder
            found[prefix + plain[1]] = None
            continue
        try:
            if root and href.startswith(_BY_FOLDER):
                # A menu's links come again on every page of a folder.
                url = _resolve_again(folder, href, encoding)
            else:
                url = resolve(base, href, encoding)
        except ValueError:
            continue
        if url:
            found[without_fragment(url)] = None
    return list(found)


def _prefixes(base: str) -> tuple[str, str]:
    """Return what goes before a plain absolute path and before a plain relative one."""
    if not base.startswith(WEB_SCHEMES):
        return "", ""
    try:
        folder = join_url(base, ".")
    except ValueError:
        return "", ""
    return folder[: folder.index("/", len("https://"))], folder
