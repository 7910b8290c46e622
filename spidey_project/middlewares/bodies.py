import asyncio
from io import BytesIO
from typing import Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from spidey_project.base.net.responses import Unloaded
from spidey_project.download.budget import BodyBudget
from spidey_project.download.downloader import Downloader
from spidey_project.download.responses import HEADERS_ONLY, UnloadedResponse, headers_of
from spidey_project.download.visit import Visit, visit_of


class LargeBodyMiddleware:
    """Loads a large body, if anything reads it, once the memory budget has room.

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
        large, visit.terms.large_body = visit.terms.large_body, None
        return await with_large_body(self._crawler, visit, response, large.unloaded())


async def with_large_body(crawler: Crawler, visit: Visit, response: Response, body: Unloaded) -> Response:
    """Give the response with the body that it lacked, which may change its class."""
    url, status, headers = response.url, response.status, response.headers
    if visit.page and not visit.page.needs_loading(headers_of(response).content_type):
        return UnloadedResponse(url, status, headers, flags=[HEADERS_ONLY], unloaded=body)
    await budget_of(crawler).reserve(visit.share, body.size, visit.policy.halt)
    # Unlike a join, this never holds the body twice.
    loaded = BytesIO()
    await asyncio.to_thread(loaded.writelines, body.pieces())
    cls = responsetypes.from_args(headers=headers, url=url, body=loaded.getvalue())
    return cls(url, status, headers, loaded.getvalue())


def budget_of(crawler: Crawler) -> BodyBudget:
    return cast(Downloader, crawler.engine.downloader).budget
