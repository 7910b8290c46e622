"""The transport of a replay, which reads a page archive."""

import asyncio

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.http import Response

from spidey_project.base.errors import too_large
from spidey_project.base.net.responses import ContentType
from spidey_project.crawls.archive import Archive
from spidey_project.download.responses import HEADERS_ONLY, LinkedResponse
from spidey_project.download.visit import terms_of

_HTML = "text/html"


class ArchiveTransport(BaseDownloadHandler):
    lazy = True

    async def download_request(self, request: Request) -> Response:
        return await asyncio.to_thread(self._answer, request)

    def _answer(self, request: Request) -> Response:
        archive: Archive = self.crawler.spider.archive  # type: ignore[union-attr]
        url, terms = request.url, terms_of(request)
        length = archive.length(url)
        if length is None:
            return Response(url, 404)
        headers = {"Content-Type": _HTML}
        if not terms.wants_body(ContentType.parse(_HTML)):
            return LinkedResponse(url, 200, headers, flags=[HEADERS_ONLY], links=archive.links(url))
        if length > terms.max_size:
            raise too_large(terms.max_size, 200)
        return LinkedResponse(url, 200, headers, b"".join(archive.chunks(url)), links=archive.links(url))
