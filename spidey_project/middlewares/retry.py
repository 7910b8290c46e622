import asyncio
import time

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import retry
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.response import response_status_message

from spidey_project.base.errors import NetworkError
from spidey_project.base.net.backoff import back_off, retry_after
from spidey_project.download.responses import headers_of
from spidey_project.download.visit import visit_of

RATE_LIMIT_RETRIES = 3
# In `meta`: how many of Scrapy's `retry_times` came after a 429, and the seconds to wait before this try.
RATE_LIMITS = "spidey_rate_limits"
_WAIT = "spidey_wait"


class RetryMiddleware(retry.RetryMiddleware):
    """Scrapy's, with each crawl's own limit, a wait before each retry, and an allowance apart for 429."""

    def __init__(self, settings: BaseSettings) -> None:
        super().__init__(settings)
        self.exceptions_to_retry = (*self.exceptions_to_retry, NetworkError)

    async def process_request(self, request: Request) -> None:
        policy = visit_of(request).policy
        request.meta.setdefault("max_retry_times", policy.config.retries_on_error)
        if _WAIT in request.meta:
            async with policy.halt.guard():
                await asyncio.sleep(request.meta.pop(_WAIT))

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if response.status == 429 and not request.meta.get("dont_retry"):
            return self._after_rate_limit(request) or response
        result = super().process_response(request, response)
        if isinstance(result, Request):
            asked = retry_after(headers_of(response).get("retry-after"), time.time())
            result.meta[_WAIT] = back_off(_errors(request)) if asked is None else asked
        return result

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> Request | Response | None:
        result = super().process_exception(request, exception)
        if isinstance(result, Request):
            result.meta[_WAIT] = back_off(_errors(request))
        return result

    def _after_rate_limit(self, request: Request) -> Request | None:
        """It does not wait, since the politeness middleware has paused the whole host."""
        assert self.crawler.spider
        again = retry.get_retry_request(
            request,
            spider=self.crawler.spider,
            reason=response_status_message(429),
            max_retry_times=_errors(request) + RATE_LIMIT_RETRIES,
        )
        if again:
            again.meta[RATE_LIMITS] = request.meta.get(RATE_LIMITS, 0) + 1
            again.meta["max_retry_times"] = request.meta.get("max_retry_times", 0) + 1
        return again


def _errors(request: Request) -> int:
    """How many of the tries before this one failed in another way than by a 429."""
    return int(request.meta.get("retry_times", 0) - request.meta.get(RATE_LIMITS, 0))
