import time
from collections import defaultdict

from scrapy import Request
from scrapy.http import Response

from spidey_project.core.backoff import back_off, retry_after
from spidey_project.core.urls import host_of
from spidey_project.runtime.gates import HostGate
from spidey_project.runtime.visit import headers_of, visit_of


class PolitenessMiddleware:
    """Holds `concurrency`, `delay`, Crawl-delay and a 429's pause for each host.

    Scrapy's download slots let a burst overrun their limit, so they are not used.
    """

    def __init__(self) -> None:
        self._gates: defaultdict[str, HostGate] = defaultdict(HostGate)

    async def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        config = visit.policy.config
        gate = self._gates[host_of(request.url)]
        await gate.enter(config.concurrency, max(config.delay, visit.crawl_delay), visit.policy.halt)
        visit.gate = gate

    def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if visit.gate and response.status == 429:
            asked = retry_after(headers_of(response).get("retry-after"), time.time())
            visit.gate.pause(back_off(visit.rate_limits, first=1) if asked is None else asked)
        self._leave(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request)

    def _leave(self, request: Request) -> None:
        visit = visit_of(request)
        if gate := visit.gate:
            visit.gate = None
            gate.leave()
