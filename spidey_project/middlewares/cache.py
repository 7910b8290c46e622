import asyncio
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.http import Response

from spidey_project.download.content_codings import too_large
from spidey_project.download.page_cache import PageCache
from spidey_project.download.responses import HEADERS_ONLY, header_pairs, new_response
from spidey_project.download.visit import Purpose, Visit, visit_of
from spidey_project.errors import Cause, FetchError
from spidey_project.net.responses import REDIRECT_STATUSES, ContentType, Headers, is_success
from spidey_project.store.base import CachedPage
from spidey_project.store.packing import compress, decompress

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
# These describe one exchange, not the page.
_NOT_KEPT = frozenset({"connection", "keep-alive", "transfer-encoding", "set-cookie"})
_THREAD_BYTES = 1_000_000


@dataclass(slots=True)
class _Lookup:
    """What the cache knew of a request that went on to the network."""

    cache: PageCache
    key: bytes
    is_cached: bool
    # The validators that were added to the request.
    conditions: dict[str, str] = field(default_factory=dict)


class CacheMiddleware:
    """Serves pages from the page cache, and revalidates them with conditional requests."""

    def __init__(self) -> None:
        self._lookups: WeakKeyDictionary[Request, _Lookup] = WeakKeyDictionary()

    async def process_request(self, request: Request) -> Response | None:
        visit = visit_of(request)
        cache, config = visit.policy.cache, visit.policy.config
        if cache and visit.purpose is not Purpose.ASIDE and request.method == "GET":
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
        visit = visit_of(request)
        if response.status == 304 and lookup.conditions:
            cached = await _serve(request, visit, lookup, revalidated=True)
            if _forbids_storing(response):
                lookup.cache.drop(lookup.key)
            # If the page was pruned in the meantime, it is asked for afresh.
            return cached or request.copy()
        if response.status >= 500 or response.status in (304, 408, 429):
            return response
        page = await _to_cached(response, visit)
        if page:
            lookup.cache.put(lookup.key, page)
        elif lookup.is_cached:
            lookup.cache.drop(lookup.key)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._end_lookup(request)

    async def _look_up(self, request: Request, visit: Visit, cache: PageCache) -> Response | None:
        config = visit.policy.config
        with_headers = bool(visit.policy.headers_for(request.url))
        key = cache.key(request.url, with_headers=with_headers, with_cookies=bool(visit.cookies))
        page = await _get(visit, cache, key, body=False)
        lookup = _Lookup(cache, key, is_cached=page is not None)
        if page and _can_stand_in(page, visit):
            if config.offline or page.age < config.cache_ttl:
                response = await _serve(request, visit, lookup, revalidated=False)
                if response:
                    return response
            elif is_success(page.status):
                lookup.conditions = _conditions(page)
                request.headers.update(lookup.conditions)
        self._lookups[request] = lookup
        return None

    def _end_lookup(self, request: Request) -> _Lookup | None:
        lookup = self._lookups.pop(request, None)
        if lookup:
            # A copy of the request may be for another URL.
            for name in lookup.conditions:
                request.headers.pop(name, None)
        return lookup


def _conditions(page: CachedPage) -> dict[str, str]:
    return {_VALIDATORS[name.lower()]: value for name, value in page.headers if name.lower() in _VALIDATORS}


async def _serve(request: Request, visit: Visit, lookup: _Lookup, *, revalidated: bool) -> Response | None:
    page = await _get(visit, lookup.cache, lookup.key, body=True)
    if page is None or not _can_stand_in(page, visit):
        return None
    lookup.cache.use(lookup.key, revalidated=revalidated)
    body = None
    if _is_body_wanted(page, visit):
        body = decompress(page.body) if page.body else b""
        if len(body) > visit.policy.config.max_size and visit.purpose is not Purpose.ROBOTS_TXT:
            raise too_large(visit.policy.config.max_size, page.status)
    response = new_response(request, page.status, page.headers, body)
    response.flags.append("cached")
    return response


async def _get(visit: Visit, cache: PageCache, key: bytes, *, body: bool) -> CachedPage | None:
    return await visit.policy.halt.watch(cache.get(key, body=body))


def _is_body_wanted(page: CachedPage, visit: Visit) -> bool:
    return visit.wants_body(ContentType.parse(Headers(page.headers).get("content-type", "")))


def _can_stand_in(page: CachedPage, visit: Visit) -> bool:
    return page.has_body or not _is_body_wanted(page, visit)


def _forbids_storing(response: Response) -> bool:
    return any(b"no-store" in value.lower() for value in response.headers.getlist("Cache-Control"))


async def _to_cached(response: Response, visit: Visit) -> CachedPage | None:
    """Give the response as the cache keeps it, or None if it must not be stored."""
    if _forbids_storing(response):
        return None
    # A redirect's cookie may be what ends its loop.
    dropped = _NOT_KEPT - {"set-cookie"} if response.status in REDIRECT_STATUSES else _NOT_KEPT
    pairs = [(name, value) for name, value in header_pairs(response) if name.lower() not in dropped]
    if visit.policy.config.header:
        echoes = {name.lower() for name, value in pairs if visit.policy.is_secret(value)}
        if echoes & {"content-type", "location"}:
            # Without these it would stand in as another page.
            return None
        pairs = [(name, value) for name, value in pairs if not visit.policy.is_secret(value)]
    body = response.body
    packed = await asyncio.to_thread(compress, body) if len(body) > _THREAD_BYTES else compress(body)
    return CachedPage(response.status, pairs, HEADERS_ONLY not in response.flags, packed if body else None)
