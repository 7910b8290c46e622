"""The transport for `file:` URLs."""

from collections.abc import AsyncIterator
from typing import BinaryIO

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.exceptions import NotSupported
from scrapy.http import Response

from spidey_project.download.bodies import LargeBody, receive
from spidey_project.download.content_codings import PIECE_BYTES
from spidey_project.download.responses import new_response
from spidey_project.download.visit import terms_of


class FolderTransport(BaseDownloadHandler):
    lazy = True

    async def download_request(self, request: Request) -> Response:
        terms = terms_of(request)
        if not terms.disk:
            raise NotSupported("only a page of a folder check is read from disk")
        answer = terms.disk.answer(request.url, terms.wants_body, terms.max_size)
        if answer.file is None:
            return new_response(request, answer.status, answer.headers, answer.body)
        with answer.file:
            body = await receive(_pieces(answer.file), "", terms.max_size, answer.status)
        if isinstance(body, LargeBody):
            terms.large_body = body
            body = b""
        return new_response(request, answer.status, answer.headers, body)


async def _pieces(file: BinaryIO) -> AsyncIterator[bytes]:
    while piece := file.read(PIECE_BYTES):
        yield piece
