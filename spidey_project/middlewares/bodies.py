import asyncio
from typing import Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidey_project.download.budget import BodyBudget
from spidey_project.download.downloader import Downloader
from spidey_project.download.responses import with_body
from spidey_project.download.visit import visit_of


class LargeBodyMiddleware:
    """Loads a large body once the memory budget has room for it.

    By now the clock of `timeout` has stopped, and the request has left its host's lane.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if not (visit.terms and visit.terms.large_body):
            return response
        large = visit.terms.large_body
        visit.terms.large_body = None
        await budget_of(self._crawler).reserve(visit.share, large.size, visit.policy.halt)
        return with_body(response, await asyncio.to_thread(large.load))


def budget_of(crawler: Crawler) -> BodyBudget:
    return cast(Downloader, crawler.engine.downloader).budget
