import asyncio

from scrapy import Request
from scrapy.http import Response

from spidey_project.download.content_codings import too_large
from spidey_project.download.page_cache import PageCache
from spidey_project.download.visit import HEADERS_ONLY, Visit, header_pairs, visit_of
from spidey_project.errors import Cause, FetchError
from spidey_project.net.responses import REDIRECT_STATUSES, ContentType, Headers, is_success
from spidey_project.store.base import CachedPage
from spidey_project.store.packing import compress, decompress

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
# These describe one exchange, not the page.
_NOT_KEPT = frozenset({"connection", "keep-alive", "transfer-encoding", "set-cookie"})
_THREAD_BYTES = 1_000_000


class CacheMiddleware:
    """Serves pages from the page cache, and revalidates them with conditional requests."""

    async def process_request(self, request: Request) -> Response | None:
        visit = visit_of(request)
        cache, config = visit.policy.cache, visit.policy.config
        if cache is None:
            return None
        with_headers = bool(visit.policy.headers_for(request.url))
        key = visit.cache_key = cache.key(request.url, with_headers=with_headers, with_cookies=bool(visit.cookies))
        page = await _get(visit, cache, key, body=False) if visit.may_use_cache else None
        visit.is_cached = page is not None
        if page and _can_stand_in(page, visit):
            if config.offline or page.age < config.cache_ttl:
                if response := await self._serve(request, visit, cache, key, revalidated=False):
                    return response
            elif is_success(page.status):
                for name, value in page.headers:
                    if condition := _VALIDATORS.get(name.lower()):
                        request.headers[condition] = value
                        visit.is_conditional = True
        if config.offline:
            raise FetchError(Cause.NOT_CACHED, "the page is not in the cache")
        return None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = visit_of(request)
        cache, key = visit.policy.cache, visit.cache_key
        if cache is None or key is None or "cached" in response.flags:
            return response
        if response.status == 304 and visit.is_conditional:
            if cached := await self._serve(request, visit, cache, key, revalidated=True):
                if _forbids_storing(response):
                    cache.drop(key)
                return cached
            # It was pruned in the meantime.
            visit.may_use_cache = visit.is_conditional = False
            return request.replace(headers=None)
        if response.status >= 500 or response.status in (304, 408, 429):
            return response
        if page := await _to_cached(response, visit):
            cache.put(key, page)
        elif visit.is_cached:
            cache.drop(key)
        return response

    async def _serve(
        self, request: Request, visit: Visit, cache: PageCache, key: bytes, *, revalidated: bool
    ) -> Response | None:
        page = await _get(visit, cache, key, body=True)
        if page is None or not _can_stand_in(page, visit):
            return None
        cache.use(key, revalidated=revalidated)
        if not _is_body_wanted(page, visit):
            return Response(request.url, page.status, page.headers, flags=["cached", HEADERS_ONLY])
        body = decompress(page.body) if page.body else b""
        if len(body) > visit.policy.config.max_size and not visit.is_robots_txt:
            raise too_large(visit.policy.config.max_size, page.status)
        return Response(request.url, page.status, page.headers, body, flags=["cached"])


async def _get(visit: Visit, cache: PageCache, key: bytes, *, body: bool) -> CachedPage | None:
    return await visit.policy.halt.watch(cache.get(key, body=body))


def _is_body_wanted(page: CachedPage, visit: Visit) -> bool:
    return visit.wants_body(ContentType.parse(Headers(page.headers).get("content-type", "")))


def _can_stand_in(page: CachedPage, visit: Visit) -> bool:
    return page.has_body or not _is_body_wanted(page, visit)


def _forbids_storing(response: Response) -> bool:
    return any(b"no-store" in value.lower() for value in response.headers.getlist("Cache-Control"))


async def _to_cached(response: Response, visit: Visit) -> CachedPage | None:
    """None if the response must not be stored."""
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
