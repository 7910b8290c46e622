from typing import TypeVar

from scrapy import Request, Spider
from scrapy.core import downloader
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

T = TypeVar("T")


class Downloader(downloader.Downloader):
    """Goes from the middlewares straight to the handler.

    The politeness middleware does the work of Scrapy's download slots, which would only add a task, two
    Deferreds and three signals to every request.
    """

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        download = self.middleware.download_async(self.handlers.download_request_async, request)
        # As a callback, so that the engine takes the result over before it can see the downloader idle.
        return deferred_from_coro(download).addBoth(self._forget, request)

    def needs_backout(self) -> bool:
        """CONCURRENT_REQUESTS is that middleware's job too: a request that waits for its host must not count."""
        return False

    def _forget(self, result: T, request: Request) -> T:
        self.active.remove(request)
        return result
