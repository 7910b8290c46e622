"""From a link as it is written to the URL that it names."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from ada_url import join_url

from spidey_project.base.memo import Memo
from spidey_project.base.net.urls import WEB_SCHEMES, resolve
from spidey_project.readers.documents import Reference

_SCHEME = re.compile(r"\s*([a-z]+):", re.IGNORECASE)
_PLAIN_FRAGMENTS = re.compile("[!#-;=?-_a-~]*")
_ANYWHERE = "http://site.invalid/"
# It stands for every page of a folder. A link that resolves to it depends on its own page's name.
_ANY_PAGE = "any-page.spidey"


class Resolver:
    """Resolves the many links of one page, with few calls of the URL parser."""

    def __init__(self, base: str, encoding: str) -> None:
        self.base = base
        self.encoding = encoding

    def url(self, href: str) -> str | None:
        """Give the http(s) URL that it names, with its fragment, or None if it is malformed or of another kind."""
        return _resolved(self.base, self.encoding, href)

    def pages(self, hrefs: Iterable[str]) -> dict[str, str | None]:
        """Give the same for each, without the fragment. A link must end at its `#`, if it has one."""
        in_folder = _links_in(self.base[: self.base.rfind("/") + 1], self.encoding)
        return {href: in_folder[href] or _page(self.url(href)) for href in hrefs}


def _resolved(base: str, encoding: str, href: str) -> str | None:
    try:
        return resolve(base, href, encoding)
    except ValueError:
        return None


def _page(url: str | None) -> str | None:
    return url and url.removesuffix("#")


@lru_cache(maxsize=32)
def _links_in(folder: str, encoding: str) -> Memo[str | None]:
    """A site's pages share most of their links, so this outlasts a page."""
    any_page = _resolved(folder, encoding, _ANY_PAGE)
    top = any_page and _resolved(any_page, encoding, "/")

    def resolve_here(href: str) -> str | None:
        if not (any_page and top):
            return None
        if top != folder and href.startswith(("/", *WEB_SCHEMES)):
            return _links_in(top, encoding)[href]
        url = _resolved(any_page, encoding, href)
        return None if url and url.startswith(any_page) else _page(url)

    return Memo(resolve_here)


def as_fragments(fragments: list[str]) -> str:
    """Give a line for each, as the URL parser has it. It leaves nearly all of them as they are."""
    if not _PLAIN_FRAGMENTS.fullmatch("".join(fragments)):
        fragments = [each and join_url(_ANYWHERE, each).removeprefix(_ANYWHERE) for each in fragments]
    return "\n".join(fragments)


def usable_base(url: str, href: str) -> str:
    """Give the URL that a `<base href>` names, or `url` where a browser would pass it over."""
    try:
        joined = join_url(url, href)
    except ValueError:
        return url
    return url if joined.startswith(("data:", "javascript:")) else joined


def is_invalid(href: str, base: str, *, doubts_schemes: bool) -> bool:
    """Whether a link that names no web URL is a mistake, as opposed to a `mailto:` or the like."""
    try:
        resolve(base, href)
    except ValueError:
        return True
    scheme = _SCHEME.match(href)
    return doubts_schemes and scheme is not None and _is_wrong(scheme[1].lower())


@lru_cache(maxsize=256)
def _is_wrong(scheme: str) -> bool:
    """A browser opens no file for a web page, and one letter is a drive on the author's disk."""
    if scheme == "file" or len(scheme) == 1:
        return True
    return bool(get_close_matches(scheme, ("http", "https"), cutoff=0.75))


def resolved(links: Iterable[Reference], base: str) -> list[Reference]:
    """Resolve references whose `url` is still as it was written."""
    found = []
    for link in dict.fromkeys(links):
        url = _resolved(base, "utf-8", link.url)
        if url or is_invalid(link.url, base, doubts_schemes=True):
            found.append(link._replace(url=url or link.url.strip(), valid=url is not None, href=link.url))
    return found
