"""From a response to what is stored for it, and where its redirects end."""

import hashlib
from collections.abc import Iterator, Mapping

from spidey_project.base.errors import Cause, FetchError
from spidey_project.base.net.responses import Answer, Headers, is_success, wall_of
from spidey_project.base.net.urls import is_file, resolve, without_fragment
from spidey_project.plan.jobs import MAX_HOPS, Cookie, Outcome, Page, State

_WALLED = "a bot wall: "
# With this header a folder says which kind of its host's rules gave a redirect. That is stored as the detail.
RULE_HEADER = "Spidey-Rule"
BY_REDIRECT_RULE = "a redirect rule"
BY_CATCH_ALL = "a catch-all rewrite"


def fetched(answer: Answer) -> Outcome:
    """If the body was not downloaded, its validators stand for it in the digest."""
    status, headers, body, unloaded = answer
    wall = wall_of(status, headers, body)
    if body is None:
        body = repr([headers.get(name) for name in ("etag", "last-modified", "content-length")]).encode()
    digest = unloaded.digest if unloaded else hashlib.sha256(body).hexdigest()[:16]
    content_type = headers.content_type.mime_type[:100]
    return Outcome(State.FETCHED, status, detail=wall and _WALLED + wall, digest=digest, content_type=content_type)


def is_walled(outcome: Outcome) -> bool:
    """Whether the answer was one that the site keeps for robots."""
    return outcome.detail is not None and outcome.detail.startswith(_WALLED)


def is_page(outcome: Outcome) -> bool:
    """Whether the site's own content came, and was read."""
    return outcome.state is State.FETCHED and is_success(outcome.status) and not is_walled(outcome)


def redirected(url: str, status: int, headers: Headers) -> Outcome:
    """Raises FetchError if Location is no URL."""
    location = headers.getlist("location")[0]
    try:
        target = resolve(url, location) or location
    except ValueError:
        raise FetchError(Cause.INVALID_REDIRECT, f"Location is {location!r}", status) from None
    cookies = tuple(Cookie(url, header) for header in headers.getlist("set-cookie") if header.isprintable())
    detail = headers.get(RULE_HEADER) if is_file(url) else None
    return Outcome(State.REDIRECTED, status, target, detail=detail, cookies=cookies)


def is_spelling(page: Page) -> bool:
    """Whether it only leads to the file that a folder's link names, as `guide/` does. No visitor is redirected."""
    return page.outcome.location is not None and is_file(page.job.url) and page.outcome.detail != BY_REDIRECT_RULE


def cache_key(url: str, user_agent: str | None, header_digest: str | None, *, with_cookies: bool) -> bytes:
    """A page is served from the cache only to a request that would have been the same."""
    variant = f"{user_agent or ''}\n{header_digest or ''}\n{with_cookies:d}\n{url}"
    return hashlib.sha256(variant.encode()).digest()[:16]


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
