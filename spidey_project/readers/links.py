"""The links of a parsed HTML page, in link order."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from spidey_project.net.urls import WEB_SCHEMES, resolve, without_fragment

_LINKING = "[href],[src],[srcset],[poster],[data],[http-equiv]"
_HREF_GROUPS = {"a": 0, "link": 1, "area": 3}
_HINTS = frozenset({"preconnect", "dns-prefetch"})
# Most links are paths that the URL parser would leave as they are, and it costs ten times this match.
_PLAIN_PATH = re.compile(r"(/?[\w~-][\w.~-]*+(?:/[\w~-][\w.~-]*+)*+/?)#?", re.ASCII)
_BY_FOLDER = ("../", "/", "http://", "https://")
_resolve_again = lru_cache(maxsize=4096)(resolve)
_SRCSET_URL = re.compile(r"[ \t\n\f\r,]*([^ \t\n\f\r,][^ \t\n\f\r]*)")
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]|\([^)]*\)?)*")
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)


def written_links(tree: LexborHTMLParser) -> list[tuple[str, LexborNode]]:
    """Every link as written, with its element."""
    groups: list[list[tuple[str, LexborNode]]] = [[] for _ in range(8)]
    previous = None
    for node in tree.css(_LINKING):
        # Lexbor may yield an element once for each selector that it matches.
        if (identity := node.mem_id) == previous:
            continue
        previous = identity
        tag, attributes = node.tag, node.attributes
        if "href" in attributes and tag in _HREF_GROUPS and not (tag == "link" and _is_hint(attributes)):
            groups[_HREF_GROUPS[tag]].append((attributes["href"] or "", node))
        if source := attributes.get("src"):
            groups[2].append((source, node))
        if tag == "a":
            continue
        if srcset := attributes.get("srcset"):
            groups[4] += ((url, node) for url in srcset_urls(srcset))
        if tag == "video" and (poster := attributes.get("poster")):
            groups[5].append((poster, node))
        elif tag == "object" and (data := attributes.get("data")):
            groups[6].append((data, node))
        elif tag == "meta" and (target := _refresh_target(attributes)):
            groups[7].append((target, node))
    return [link for group in groups for link in group]


def _is_hint(attributes: dict[str, str | None]) -> bool:
    relations = set((attributes.get("rel") or "").lower().split())
    return bool(relations) and relations <= _HINTS


def srcset_urls(srcset: str) -> Iterator[str]:
    """A candidate's URL ends at white space, so it may hold commas."""
    position = 0
    while match := _SRCSET_URL.match(srcset, position):
        yield match[1].rstrip(",")
        position = match.end()
        if not match[1].endswith(",") and (descriptors := _SRCSET_DESCRIPTORS.match(srcset, position)):
            position = descriptors.end()


def _refresh_target(attributes: dict[str, str | None]) -> str:
    if (attributes.get("http-equiv") or "").lower() != "refresh":
        return ""
    match = _REFRESH.match(attributes.get("content") or "")
    target = match[1].strip() if match else ""
    return target[1:].partition(target[0])[0] if target.startswith(("'", '"')) else target


def base_url(tree: LexborHTMLParser, url: str) -> str:
    for base in tree.tags("base"):
        if "href" in base.attributes:
            with suppress(ValueError):
                if not (joined := join_url(url, base.attributes["href"] or "")).startswith(("data:", "javascript:")):
                    return joined
            break
    return url


def distinct_links(hrefs: list[str], base: str, encoding: str) -> list[str]:
    """The http(s) URLs that `hrefs` name, without fragments or repeats."""
    root, folder = _prefixes(base)
    found: dict[str, None] = {}
    # The bare `#` stays: without it, white space before it would be stripped.
    for href in dict.fromkeys([href[: href.find("#") + 1] or href for href in hrefs]):
        if root and (plain := _PLAIN_PATH.fullmatch(href)):
            found[(root if href[0] == "/" else folder) + plain[1]] = None
            continue
        try:
            # A menu's links come again on every page of a folder.
            url = (
                _resolve_again(folder, href, encoding)
                if root and href.startswith(_BY_FOLDER)
                else resolve(base, href, encoding)
            )
        except ValueError:
            continue
        if url:
            found[without_fragment(url)] = None
    return list(found)


def _prefixes(base: str) -> tuple[str, str]:
    """What goes before a plain absolute path and before a plain relative one."""
    if not base.startswith(WEB_SCHEMES):
        return "", ""
    try:
        folder = join_url(base, ".")
    except ValueError:
        return "", ""
    return folder[: folder.index("/", len("https://"))], folder
