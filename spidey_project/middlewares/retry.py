import asyncio
import time

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import retry
from scrapy.http import Response
from scrapy.settings import BaseSettings

from spidey_project.download.visit import Visit, headers_of, visit_of
from spidey_project.errors import NETWORK_CAUSES, FetchError
from spidey_project.net.backoff import back_off, retry_after

RATE_LIMIT_RETRIES = 3


class RetryMiddleware(retry.RetryMiddleware):
    """Retries network failures and every 5xx with back-off, and a 429 on an allowance of its own."""

    def __init__(self, settings: BaseSettings) -> None:
        """The limits are each crawl's own, so Scrapy's RETRY_* settings are not read here."""

    async def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        if visit.back_off:
            seconds, visit.back_off = visit.back_off, 0
            async with visit.policy.halt.guard():
                await asyncio.sleep(seconds)

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if response.status == 429:
            visit = visit_of(request)
            # The politeness middleware has paused the whole host.
            visit.rate_limits += 1
            return self._again(request) if visit.rate_limits <= RATE_LIMIT_RETRIES else response
        if 500 <= response.status < 600:
            asked = retry_after(headers_of(response).get("retry-after"), time.time())
            return self._after_error(request, visit_of(request), asked) or response
        return response

    def process_exception(self, request: Request, exception: Exception, spider: Spider | None = None) -> Request | None:
        if isinstance(exception, FetchError) and exception.cause in NETWORK_CAUSES:
            return self._after_error(request, visit_of(request))
        return None

    def _after_error(self, request: Request, visit: Visit, asked: float | None = None) -> Request | None:
        if not visit.may_retry or visit.errors >= visit.policy.config.retries_on_error:
            return None
        visit.back_off = back_off(visit.errors) if asked is None else asked
        visit.errors += 1
        return self._again(request)

    def _again(self, request: Request) -> Request:
        self.crawler.stats.inc_value("retry/count")
        return request.copy()
