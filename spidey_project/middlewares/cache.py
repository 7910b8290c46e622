import asyncio
from dataclasses import dataclass, field
from functools import partial
from typing import Self
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidey_project.base.errors import Cause, FetchError, too_large
from spidey_project.base.net.responses import Headers, Unloaded, is_success, wall_of
from spidey_project.download import cached_pages
from spidey_project.download.budget import SMALL_BYTES
from spidey_project.download.page_cache import PageCache
from spidey_project.download.responses import UnloadedResponse, headers_of, new_response
from spidey_project.download.visit import Purpose, Visit, visit_of
from spidey_project.middlewares.bodies import budget_of, with_large_body
from spidey_project.store.base import CachedPage
from spidey_project.store.packing import decompress, decompressed_size

# RFC 9309, section 2.4.
_ROBOTS_TXT_SECONDS = 24 * 60 * 60
# In `meta`: the cached page can't be used, whatever the server says of its validators.
_AFRESH = "spidey_afresh"


@dataclass(slots=True)
class _Lookup:
    """What the cache knew of a request."""

    cache: PageCache
    key: bytes
    # Perhaps without its body.
    page: CachedPage | None
    # The validators that were added to the request.
    conditions: dict[str, str] = field(default_factory=dict)


class CacheMiddleware:
    """Serves pages from the page cache, and revalidates them with conditional requests."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._lookups: WeakKeyDictionary[Request, _Lookup] = WeakKeyDictionary()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Response | None:
        visit = visit_of(request)
        cache, config = visit.policy.cache, visit.policy.config
        if cache and _is_cacheable(request, visit):
            response = await self._look_up(request, visit, cache)
            if response:
                return response
        if config.offline:
            raise FetchError(Cause.NOT_CACHED, "the page is not in the cache")
        return None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        lookup = self._end_lookup(request)
        if lookup is None:
            return response
        if response.status == 304 and lookup.conditions:
            return await self._revalidate(request, response, lookup) or _afresh(request)
        if _is_passing(response):
            return response
        page = cached_pages.from_response(response)
        if page and isinstance(response, UnloadedResponse):
            keys = await lookup.cache.put_pieces(response.unloaded.pieces(), response.unloaded.size)
            page = cached_pages.with_pieces(page, response.unloaded, keys)
        if page and _has_more(lookup.page, page):
            lookup.cache.use(lookup.key, revalidated=False)
        elif page:
            await lookup.cache.put(lookup.key, page, response.body)
        elif lookup.page:
            lookup.cache.drop(lookup.key)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._end_lookup(request)

    async def _look_up(self, request: Request, visit: Visit, cache: PageCache) -> Response | None:
        lookup = await _find(request, visit, cache, with_cookies=bool(visit.cookies))
        if visit.cookies and visit.policy.config.offline and not (lookup.page and _can_stand_in(lookup.page, visit)):
            # Spidey 0.1.0 asked for a redirect's target without the redirect's cookies.
            lookup = await _find(request, visit, cache, with_cookies=False)
        page = lookup.page
        if page and _can_stand_in(page, visit) and not request.meta.get(_AFRESH):
            if _is_fresh(page, visit):
                response = await self._serve(request, lookup, page)
                if response:
                    cache.use(lookup.key, revalidated=False)
                    return response
            elif is_success(page.status):
                lookup.conditions = cached_pages.conditions(page)
                for name, value in lookup.conditions.items():
                    request.headers[name] = value
        self._lookups[request] = lookup
        return None

    async def _revalidate(self, request: Request, not_modified: Response, lookup: _Lookup) -> Response | None:
        """Give the cached page with the 304's headers, or None if it was pruned or its headers are in doubt."""
        page = lookup.page and await self._with_body(visit_of(request), lookup, lookup.page)
        updated = page and cached_pages.updated(page, not_modified)
        response = updated and await self._serve(request, lookup, updated)
        if not (page and updated and response):
            return None
        if cached_pages.forbids_storing(not_modified):
            lookup.cache.drop(lookup.key)
        elif cached_pages.differ(page, updated):
            await lookup.cache.put(lookup.key, updated)
        else:
            lookup.cache.use(lookup.key, revalidated=True)
        for cookie in not_modified.headers.getlist("Set-Cookie"):
            response.headers.appendlist("Set-Cookie", cookie)
        return response

    async def _with_body(self, visit: Visit, lookup: _Lookup, page: CachedPage) -> CachedPage | None:
        if page.body or not page.has_body or cached_pages.digest_and_pieces(page):
            return page
        await self._reserve(visit, cached_pages.expected_size(page))
        whole = await visit.policy.halt.watch(lookup.cache.get(lookup.key, body=True))
        return whole if whole and _can_stand_in(whole, visit) else None

    async def _serve(self, request: Request, lookup: _Lookup, page: CachedPage) -> Response | None:
        """Give None if the body is wanted, and was pruned meanwhile."""
        visit = visit_of(request)
        if not _is_body_wanted(page, visit):
            return _cached(new_response(request, page.status, cached_pages.served_headers(page), None))
        whole = await self._with_body(visit, lookup, page)
        if whole is None:
            return None
        size = decompressed_size(whole.body) if whole.body else cached_pages.expected_size(whole)
        if size > visit.policy.config.max_size and visit.purpose is not Purpose.ROBOTS_TXT:
            raise too_large(visit.policy.config.max_size, whole.status)
        respond = partial(new_response, request, whole.status, cached_pages.served_headers(whole))
        if noted := cached_pages.digest_and_pieces(whole):
            pieces = await lookup.cache.take_pieces(noted[1:])
            large = pieces and Unloaded(size, noted[0], pieces)
            return large and _cached(await with_large_body(self._crawler, visit, respond(b""), large))
        if whole.body and size > SMALL_BYTES:
            await self._reserve(visit, size)
            return _cached(respond(await asyncio.to_thread(decompress, whole.body)))
        return _cached(respond(decompress(whole.body) if whole.body else b""))

    async def _reserve(self, visit: Visit, size: int) -> None:
        await budget_of(self._crawler).reserve(visit.share, size, visit.policy.halt)

    def _end_lookup(self, request: Request) -> _Lookup | None:
        lookup = self._lookups.pop(request, None)
        if lookup:
            # A copy of the request may be for another URL.
            for name in lookup.conditions:
                request.headers.pop(name, None)
        return lookup


def _cached(response: Response) -> Response:
    response.flags.append("cached")
    return response


def _is_cacheable(request: Request, visit: Visit) -> bool:
    """Pages behind credentials are left out: they are private, and a copy can't tell whether a session is over."""
    if visit.purpose in (Purpose.ASIDE, Purpose.LOGIN) or visit.policy.sends_credentials(request.url):
        return False
    if visit.purpose is Purpose.SESSION_CHECK:
        return visit.policy.config.offline
    return request.method == "GET"


async def _find(request: Request, visit: Visit, cache: PageCache, *, with_cookies: bool) -> _Lookup:
    with_headers = bool(visit.policy.headers_for(request.url))
    key = cache.key(_variant(request, visit), with_headers=with_headers, with_cookies=with_cookies)
    return _Lookup(cache, key, await visit.policy.halt.watch(cache.get(key, body=False)))


def _variant(request: Request, visit: Visit) -> str:
    """A script may ask for a page's own URL with other headers, and be given JSON."""
    if visit.purpose is not Purpose.RESOURCE:
        return request.url
    headers = sorted(pair for pair in request.headers.to_tuple_list() if pair[0] != "Referer")
    return f"{request.url} {headers}"


def _afresh(request: Request) -> Request:
    again = request.copy()
    again.meta[_AFRESH] = True
    return again


def _is_fresh(page: CachedPage, visit: Visit) -> bool:
    config = visit.policy.config
    if config.offline:
        return True
    if visit.purpose is Purpose.ROBOTS_TXT and page.age >= _ROBOTS_TXT_SECONDS:
        return False
    return page.age < config.cache_ttl


def _is_passing(response: Response) -> bool:
    """Whether the answer tells of the moment and not of the page, so that the cached one is worth more."""
    if response.status >= 500 or response.status in (304, 408, 429):
        return True
    return wall_of(response.status, headers_of(response), response.body) is not None


def _has_more(cached: CachedPage | None, new: CachedPage) -> bool:
    """A request for the status alone, as of another site's link, must not cost the page its body."""
    return cached is not None and cached.has_body and not new.has_body and cached.status == new.status


def _is_body_wanted(page: CachedPage, visit: Visit) -> bool:
    return visit.wants_body(Headers(page.headers).content_type)


def _can_stand_in(page: CachedPage, visit: Visit) -> bool:
    config = visit.policy.config
    if config.render and not config.offline and cached_pages.sets_cookies(page):
        # A script may read the cookie.
        return False
    return page.has_body or not _is_body_wanted(page, visit)
