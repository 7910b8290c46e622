"""Redirect chains, loops and the cookies that they set."""

from collections.abc import Iterable, Iterator, Mapping

from spidey_project.net.urls import host_of, is_within, without_fragment
from spidey_project.plan.jobs import MAX_HOPS, Cookie


def destination(url: str, redirects: Mapping[str, str]) -> str | None:
    """Where `url` ends up, or None if it loops or takes more than MAX_HOPS."""
    for _ in range(MAX_HOPS + 1):
        if url not in redirects:
            return url
        url = without_fragment(redirects[url])
    return None


def loops(redirects: Mapping[str, str]) -> Iterator[list[str]]:
    visited: set[str] = set()
    for url in redirects:
        path: list[str] = []
        while url in redirects and url not in visited:
            visited.add(url)
            path.append(url)
            url = redirects[url]
        if url in path:
            yield path[path.index(url) :]


def parse_cookies(url: str, set_cookie_headers: Iterable[str]) -> tuple[Cookie, ...]:
    host = host_of(url)
    cookies = []
    for header in set_cookie_headers:
        pair, *attributes = (part.strip() for part in header.split(";"))
        named = [each[7:].lstrip(".") for each in map(str.lower, attributes) if each.startswith("domain=")]
        if "=" in pair and pair.isprintable() and all(is_within(host, domain) for domain in named):
            cookies.append(Cookie(f".{named[-1]}" if named else host, pair))
    return tuple(cookies)


def cookie_header(url: str, cookies: Iterable[Cookie]) -> str:
    host = host_of(url)
    matching = (
        pair for domain, pair in cookies if domain == host or (domain[0] == "." and is_within(host, domain[1:]))
    )
    return "; ".join({pair.partition("=")[0]: pair for pair in matching}.values())
