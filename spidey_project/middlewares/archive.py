import asyncio
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from spidey_project.crawls.archive import Archive
from spidey_project.download.content_codings import too_large
from spidey_project.download.visit import HEADERS_ONLY, visit_of


class ArchiveMiddleware:
    """Answers every request of a replay from its archive, so that none reaches the network."""

    def __init__(self, archive: Archive, *, with_bodies: bool) -> None:
        self._archive = archive
        self._with_bodies = with_bodies

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = getattr(crawler.spider, "run", None)
        if not (run and run.archive):
            raise NotConfigured
        return cls(run.archive, with_bodies=bool(run.processors))

    async def process_request(self, request: Request) -> Response:
        url, headers = request.url, {"Content-Type": "text/html"}
        if (length := self._archive.length(url)) is None:
            return Response(url, 404)
        if not self._with_bodies:
            return Response(url, 200, headers, flags=[HEADERS_ONLY])
        if length > (limit := visit_of(request).policy.config.max_size):
            raise too_large(limit, 200)
        return Response(url, 200, headers, await asyncio.to_thread(b"".join, self._archive.chunks(url)))
