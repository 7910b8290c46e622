"""Redirect chains and loops."""

from collections.abc import Iterator, Mapping

from spidey_project.base.net.urls import without_fragment
from spidey_project.plan.jobs import MAX_HOPS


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
