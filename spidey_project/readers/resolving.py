"""Resolving the many links of one page, with few calls of the URL parser."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from ada_url import join_url

from spidey_project.base.net.urls import WEB_SCHEMES, resolve

# Most links are paths and fragments that the URL parser would leave as they are, and it costs ten times a match.
_FRAGMENT = r"#[!#-;=?-_a-~]*"
_PLAIN_FRAGMENT = re.compile(_FRAGMENT)
_PLAIN_PATH = re.compile(rf"(?:/|(?:\.\./)*+)[\w~-][\w.~-]*+(?:/[\w~-][\w.~-]*+)*+/?(?:{_FRAGMENT})?", re.ASCII)
_BY_FOLDER = ("../", "/", "http://", "https://")
# A site's pages share most of their links, so this outlasts a page. Pages with long links go without.
_KEPT_LINKS = 20_000
_LONGEST_KEPT = 1000


class Resolver:
    def __init__(self, base: str, encoding: str) -> None:
        self.base = base
        self.encoding = encoding
        self._page = _resolved(base, "#", encoding)
        self._folder = _folder_of(base)

    def urls(self, hrefs: Sequence[str]) -> list[str | None]:
        """Give the http(s) URL that each names, with its fragment, or None if it is malformed or of another kind."""
        is_kept = max(map(len, hrefs), default=0) <= _LONGEST_KEPT
        by_folder = map(partial(_remembered if is_kept else _in_folder, self._folder, self.encoding), hrefs)
        return [url or self._in_page(href) for href, url in zip(hrefs, by_folder, strict=True)]

    def distinct_links(self, hrefs: Iterable[str]) -> list[str]:
        """Give the http(s) URLs that `hrefs` name, without fragments or repeats."""
        # The bare `#` stays: without it, white space before it would be stripped.
        pages = dict.fromkeys([href[: href.find("#") + 1] if "#" in href else href for href in hrefs])
        return list(dict.fromkeys([url.removesuffix("#") for url in self.urls(list(pages)) if url]))

    def _in_page(self, href: str) -> str | None:
        if self._page and _PLAIN_FRAGMENT.fullmatch(href):
            return self._page + href[1:]
        return _resolved(self.base, href, self.encoding)


def _in_folder(folder: str, encoding: str, href: str) -> str | None:
    """Give None too where the URL depends on more of the page's own than its folder."""
    if not folder:
        return None
    if not _PLAIN_PATH.fullmatch(href):
        return _resolved(folder, href, encoding) if href.startswith(_BY_FOLDER) else None
    top = folder.index("/", len("https://"))
    if href[0] == "/":
        return folder[:top] + href
    start, end = 0, len(folder)
    while href.startswith("../", start):
        start += len("../")
        end = max(top, folder.rindex("/", 0, end - 1)) + 1
    return folder[:end] + href[start:]


_remembered = lru_cache(maxsize=_KEPT_LINKS)(_in_folder)


def _resolved(base: str, href: str, encoding: str) -> str | None:
    try:
        return resolve(base, href, encoding)
    except ValueError:
        return None


def _folder_of(base: str) -> str:
    try:
        return join_url(base, ".") if base.startswith(WEB_SCHEMES) else ""
    except ValueError:
        return ""
