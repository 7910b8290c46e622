import asyncio
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response

from spidey_project.base.errors import FetchError, NetworkError
from spidey_project.base.net.backoff import retry_after
from spidey_project.base.net.urls import origin_of
from spidey_project.crawls.warnings import OUTAGE, CrawlWarning
from spidey_project.download.halt import Halted
from spidey_project.download.outage import Outage
from spidey_project.download.policy import FetchPolicy, Health
from spidey_project.download.responses import headers_of
from spidey_project.download.visit import Purpose, Visit, visit_of
from spidey_project.middlewares.politeness import IS_URGENT
from spidey_project.spiders.spidey import only_if

# In `meta`: when this try began, and how many of the page's tries have met an outage.
_BEGAN = "spidey_try_began"
_OUTAGES = "spidey_outages"
# The page itself may be what brings the site down.
_MOST_OUTAGES = 8
# However many pages are broken, a site that is up is probed no more often than this.
_PROBE_GAP_SECONDS = 0.1


class OutageMiddleware:
    """Tells a site that is down from pages that are broken, and holds the site until it is back.

    A failure reaches the retry middleware only once a page that was good has been answered after it. Every
    try is tested in this way, so an outage that ends just before a probe costs a page one try and not all.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        only_if(crawler, lambda run: run.config.outage_wait > 0)
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        if not (visit.page and visit.policy.config.outage_wait):
            return
        if visit.policy.health:
            site = visit.policy.health.get(origin_of(request.url))
            if site and site.is_down and site.probing:
                await site.probing
        request.meta[_BEGAN] = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status >= 500:
            return await self._again_if_down(request) or response
        visit = visit_of(request)
        if visit.purpose is Purpose.PAGE and visit.policy.good_pages:
            visit.policy.good_pages.add(request.url, response.status, is_html=isinstance(response, HtmlResponse))
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, NetworkError):
            return await self._again_if_down(request)
        return None

    async def _again_if_down(self, request: Request) -> Request | None:
        """If the try that failed met an outage, wait for its end and give a request that counts as no retry."""
        visit, origin = visit_of(request), origin_of(request.url)
        policy = visit.policy
        failed = time.monotonic()
        began = request.meta.pop(_BEGAN, None)
        if began is None or not visit.page or not await policy.good_pages_of(origin):
            return None
        site = policy.health.setdefault(origin, Health())
        while site.seen_up < failed and site.came_back < began:
            if site.probing is None or site.probing.done():
                site.probing = asyncio.create_task(self._probe_until_up(policy, origin, site))
            await site.probing
        if site.came_back < began:
            return None
        again = request.copy()
        again.meta[_OUTAGES] = request.meta.get(_OUTAGES, 0) + 1
        if again.meta[_OUTAGES] >= _MOST_OUTAGES:
            message = (
                f"{origin} went down {_MOST_OUTAGES} times as {request.url} was requested, so the crawl was paused; "
                "resume it when the site is steady, or start anew with --exclude if that page brings it down"
            )
            policy.pause(CrawlWarning(OUTAGE, message, origin))
            raise Halted
        return again

    async def _probe_until_up(self, policy: FetchPolicy, origin: str, site: Health) -> None:
        async with policy.halt.guard():
            await asyncio.sleep(max(0, site.seen_up + _PROBE_GAP_SECONDS - time.monotonic()))
        outage = Outage(policy, origin)
        while True:
            urls = await policy.good_pages_of(origin)
            began = time.monotonic()
            cause, asked = await self._probe(policy, urls[site.turn % len(urls)])
            if cause is None:
                break
            site.is_down = True
            site.turn += 1
            await outage.wait(cause, asked)
        site.seen_up = began
        if site.is_down:
            site.is_down = False
            site.came_back = time.monotonic()

    async def _probe(self, policy: FetchPolicy, url: str) -> tuple[str | None, float | None]:
        """Give the sign of an outage, if there is one, and the seconds that the site asks to be left alone."""
        # The page cache leaves a request of this purpose alone.
        visit = Visit(policy, Purpose.ASIDE, url, wants_body=lambda content_type: False)
        request = visit.request(headers={"Cache-Control": "no-cache"})
        request.meta.update({"max_retry_times": 0, IS_URGENT: True})
        try:
            response = await self._crawler.engine.download_async(request)
        except Halted:
            raise
        except NetworkError as error:
            return f"{error.cause}: {error.detail}", None
        except (FetchError, IgnoreRequest):
            # A rule or a user's component kept the probe back, which says nothing against the site.
            return None, None
        if response.status < 500:
            return None, None
        return f"it answers {response.status}", retry_after(headers_of(response).get("retry-after"), time.time())
