import asyncio
from functools import partial
from typing import TypeVar

from scrapy import Request, Spider, exceptions
from scrapy.core import downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from spidey_project.base.errors import Cause, NetworkError, describe
from spidey_project.download.budget import BodyBudget
from spidey_project.download.halt import Halt
from spidey_project.download.shortages import outlast_shortage
from spidey_project.download.visit import adopt, current_visit, hand_over, terms_of, visit_of

T = TypeVar("T")

# What the download handlers of Scrapy and of its plug-ins raise.
_CAUSES = {
    exceptions.CannotResolveHostError: Cause.DNS,
    exceptions.DownloadConnectionRefusedError: Cause.REFUSED,
    exceptions.DownloadTimeoutError: Cause.TIMEOUT,
    exceptions.ResponseDataLossError: Cause.TRUNCATED,
    exceptions.DownloadFailedError: Cause.CONNECTION,
}


class Downloader(downloader.Downloader):
    """Goes from the middlewares straight to the transport, and keeps every request with its crawl.

    The politeness middleware does the work of Scrapy's download slots, which would only add a task, two
    Deferreds and three signals to every request.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.budget = BodyBudget()
        # One body at a time, so that the store's calls find a free thread.
        self._measuring = asyncio.Lock()

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        adopt(request, self.crawler.spider.spidey_session.aside_policy)  # type: ignore[union-attr]
        # As a callback, so that the engine takes the result over before it can see the downloader idle.
        return deferred_from_coro(self._fetch(request)).addBoth(self._forget, request)

    def needs_backout(self) -> bool:
        """CONCURRENT_REQUESTS is that middleware's job too: a request that waits for its host must not count."""
        return False

    async def _fetch(self, request: Request) -> Response | Request:
        visit = visit_of(request)
        current_visit.set(visit)
        result = await self.middleware.download_async(self._transfer, request)
        if isinstance(result, Request):
            if visit.share:
                visit.share.give_back()
            hand_over(request, result)
        else:
            result.request = request
        return result

    async def _transfer(self, request: Request) -> Response:
        terms, halt = terms_of(request), visit_of(request).policy.halt
        response = await outlast_shortage(partial(self._attempt, request, halt, terms.timeout), halt, terms.timeout)
        if terms.large_body:
            # Here, so that a body which can't be decoded is retried like any failed download.
            async with halt.guard(), self._measuring:
                await asyncio.to_thread(terms.large_body.measure)
        return response

    async def _attempt(self, request: Request, halt: Halt, timeout: float) -> Response:
        try:
            async with halt.guard(timeout):
                return await self.handlers.download_request_async(request)
        except TimeoutError:
            raise NetworkError(Cause.TIMEOUT, f"no whole response within {timeout:g} s") from None
        except tuple(_CAUSES) as error:
            raise NetworkError(_CAUSES.get(type(error), Cause.CONNECTION), describe(error)) from error

    def _forget(self, result: T, request: Request) -> T:
        self.active.remove(request)
        return result
