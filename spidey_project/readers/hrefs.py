"""From a link as it is written to the URL that it names."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from spidey_project.base.net.urls import resolve
from spidey_project.readers.documents import Reference

_SCHEME = re.compile(r"\s*([a-z]+):", re.IGNORECASE)


def target_of(href: str, base: str, encoding: str, *, doubts_schemes: bool) -> tuple[str | None, bool]:
    """Give the URL, or None for a link that is no business of a crawler's, and whether it is valid."""
    try:
        url = resolve(base, href, encoding)
    except ValueError:
        return href.strip(), False
    if url is None and doubts_schemes and _has_wrong_scheme(href):
        return href.strip(), False
    return url, True


def resolved(links: Iterable[Reference], base: str, encoding: str = "utf-8") -> list[Reference]:
    """Resolve references whose `url` is still as it was written."""
    found = []
    for link in dict.fromkeys(links):
        url, valid = target_of(link.url, base, encoding, doubts_schemes=True)
        if url is not None:
            found.append(Reference(url, link.text, link.line, valid))
    return found


def _has_wrong_scheme(href: str) -> bool:
    match = _SCHEME.match(href)
    return match is not None and _is_wrong(match[1].lower())


@lru_cache(maxsize=256)
def _is_wrong(scheme: str) -> bool:
    """A browser opens no file for a web page, and one letter is a drive on the author's disk."""
    if scheme == "file" or len(scheme) == 1:
        return True
    return bool(get_close_matches(scheme, ("http", "https"), cutoff=0.75))
