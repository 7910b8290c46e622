import math
import time
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidey_project.base.net.backoff import back_off, retry_after
from spidey_project.base.net.urls import host_of, origin_of
from spidey_project.download.gates import HostGate
from spidey_project.download.lanes import Grant
from spidey_project.download.responses import headers_of
from spidey_project.download.shared_gates import SharedGates
from spidey_project.download.visit import visit_of
from spidey_project.engine.membership import Membership
from spidey_project.engine.session import session_of
from spidey_project.middlewares.retry import RATE_LIMITS

# In `meta`: the request goes before the others that wait for its host, within the same limits.
IS_URGENT = "spidey_is_urgent"


class PolitenessMiddleware:
    """Holds `concurrency`, `delay`, Crawl-delay and a 429's pause for each host, across all workers.

    Scrapy's download slots let a burst overrun their limit, so they are not used.
    """

    def __init__(self, membership: Membership, most_requests: int) -> None:
        self._gates = SharedGates(membership)
        # The limit for the whole process is one more gate, which needs no other worker's consent.
        self._most_requests = most_requests
        self._process_gate = HostGate(lambda: None)
        self._process_gate.accept(Grant(most_requests), math.inf)
        self._entered: dict[Request, HostGate] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        session = session_of(crawler)
        middleware = cls(session.membership, session.most_requests)
        crawler.signals.connect(middleware.spider_closed, signals.spider_closed)
        return middleware

    async def process_request(self, request: Request) -> None:
        policy = visit_of(request).policy
        config, halt = policy.config, policy.halt
        delay = max(config.delay, policy.crawl_delays.get(origin_of(request.url), 0))
        while True:
            gate = self._gates.of(host_of(request.url))
            # One at a time under a delay, or two could meet at the second gate and leave it together.
            await gate.enter(1 if delay else config.concurrency, delay, halt, is_urgent=IS_URGENT in request.meta)
            try:
                await self._process_gate.enter(self._most_requests, 0, halt)
            except BaseException:
                gate.leave()
                raise
            self._entered[request] = gate
            if not gate.is_paused:
                return
            self._leave(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status == 429 and request in self._entered:
            asked = retry_after(headers_of(response).get("retry-after"), time.time())
            usual = back_off(request.meta.get(RATE_LIMITS, 0), first=1)
            seconds = usual if asked is None else asked
            self._entered[request].pause(seconds)
            reason = f"{host_of(request.url)} answered 429, and is left alone for {seconds:.0f} s"
            visit_of(request).policy.note_wait(reason, seconds)
        self._leave(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request)

    async def spider_closed(self) -> None:
        await self._gates.close()

    def _leave(self, request: Request) -> None:
        gate = self._entered.pop(request, None)
        if gate:
            gate.leave()
            self._process_gate.leave()
