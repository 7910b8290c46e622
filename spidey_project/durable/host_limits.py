"""An ordinary spider's limits for each host, over all workers."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidey_project.download.gates import HostGate
from spidey_project.download.halt import Halt
from spidey_project.download.shared_gates import SharedGates
from spidey_project.engine.session import session_of


class HostLimitsMiddleware:
    """Shares each download slot's concurrency among the workers. One with a delay is with one worker at a time.

    Within a worker the slot itself keeps the delay, so jitter and AutoThrottle work as they always do.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._gates = SharedGates(session_of(crawler).membership, are_paced=True)
        self._entered: dict[Request, HostGate] = {}
        # A stop cancels the jobs' downloads, and a pipeline's must go on.
        self._never = Halt()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls(crawler)
        crawler.signals.connect(middleware.spider_closed, signals.spider_closed)
        return middleware

    async def process_request(self, request: Request) -> None:
        key = self._crawler.engine.downloader.get_slot_key(request)
        gate = self._gates.of(key)
        await gate.enter(*self._limits_of(key), self._never)
        self._entered[request] = gate

    def process_response(self, request: Request, response: Response) -> Response:
        self.leave(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self.leave(request)

    def leave(self, request: Request) -> None:
        if gate := self._entered.pop(request, None):
            gate.leave()

    async def spider_closed(self) -> None:
        await self._gates.close()

    def _limits_of(self, key: str) -> tuple[int, float]:
        downloader, settings = self._crawler.engine.downloader, self._crawler.settings
        if slot := downloader.slots.get(key):
            return slot.concurrency, slot.delay
        own = downloader.per_slot_settings.get(key, {})
        delay = settings.getfloat("DOWNLOAD_DELAY")
        if settings.getbool("AUTOTHROTTLE_ENABLED"):
            delay = max(delay, settings.getfloat("AUTOTHROTTLE_START_DELAY"))
        return own.get("concurrency", downloader.ip_concurrency or downloader.domain_concurrency), own.get(
            "delay", delay
        )
