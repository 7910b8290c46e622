"""The transport for `file:` URLs. It answers as a static host would."""

import mimetypes
import stat
from collections.abc import AsyncIterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import NotSupported
from scrapy.http import Response

from spidey_project.download.bodies import LargeBody, receive
from spidey_project.download.content_codings import PIECE_BYTES, too_large
from spidey_project.download.responses import new_response
from spidey_project.download.shortages import shortage_in
from spidey_project.download.visit import Terms, terms_of
from spidey_project.net.file_urls import path_of, url_of
from spidey_project.net.responses import ContentType
from spidey_project.plan.folders import BARE_FOLDER, MARKDOWN_ENDINGS
from spidey_project.readers.markdown import MARKDOWN

# Python's own table and not the system's, so that every machine gives the same report.
_TYPES = mimetypes.MimeTypes().types_map[True] | dict.fromkeys(MARKDOWN_ENDINGS, MARKDOWN)
_TYPES[".xhtml"] = "application/xhtml+xml"
_INDEXES = ("index.html", "index.htm")


class FolderTransport(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._names = lru_cache(maxsize=1024)(_names_in)

    async def download_request(self, request: Request) -> Response:
        terms = terms_of(request)
        if not terms.open_folders:
            raise NotSupported("only a page of a folder check is read from disk")
        try:
            return await self._answer(request, terms)
        except PermissionError:
            return new_response(request, 403, [], b"")
        except OSError as error:
            shortage = shortage_in(error)
            if shortage:
                raise shortage from error
            return new_response(request, 404, [], b"")

    async def _answer(self, request: Request, terms: Terms) -> Response:
        path = self._find(request.url, terms.open_folders)
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return new_response(request, 200, [("Content-Type", BARE_FOLDER)], b"")
        if not stat.S_ISREG(status.st_mode):
            # A pipe or a device might never end.
            raise FileNotFoundError(path)
        url = url_of(str(path))
        if url != request.url:
            # So each file is one page, however its links spell it.
            return new_response(request, 301, [("Location", url)], b"")
        content_type = _TYPES.get(path.suffix.lower(), "application/octet-stream")
        headers = [("Content-Type", content_type), ("Content-Length", status.st_size)]
        if not terms.wants_body(ContentType.parse(content_type)):
            return new_response(request, 200, headers, None)
        if status.st_size > terms.max_size:
            raise too_large(terms.max_size, 200)
        with path.open("rb") as file:
            body = await receive(_pieces(file), "", terms.max_size, 200)
        if isinstance(body, LargeBody):
            terms.large_body = body
            body = b""
        return new_response(request, 200, headers, body)

    def _find(self, url: str, open_folders: tuple[str, ...]) -> Path:
        """Give the file that a URL stands for, or a folder if that has no index. Raises OSError."""
        top = next((folder for folder in open_folders if (url + "/").startswith(folder)), None)
        if top is None:
            raise FileNotFoundError(url)
        path = Path(path_of(top))
        names = [unquote(segment, errors="surrogateescape") for segment in url[len(top) :].split("/") if segment]
        for name in names[:-1]:
            path = self._child(path, name)
        if names and url.endswith("/"):
            path = self._child(path, names[-1])
            if not path.is_dir():
                raise NotADirectoryError(path)
        elif names:
            return self._file_or_page(path, names[-1])
        return self._index_of(path)

    def _file_or_page(self, folder: Path, name: str) -> Path:
        page = f"{name}.html"
        if name not in self._names(folder):
            return self._child(folder, page)
        found = self._index_of(folder / name)
        if found.is_dir() and page in self._names(folder):
            return folder / page
        return found

    def _index_of(self, path: Path) -> Path:
        if not path.is_dir():
            return path
        return next((path / name for name in _INDEXES if name in self._names(path)), path)

    def _child(self, folder: Path, name: str) -> Path:
        """Only a listed name will do. So letter case matters on any disk, and an escaped `../` leads nowhere."""
        if name not in self._names(folder):
            raise FileNotFoundError(name)
        return folder / name


def _names_in(folder: Path) -> frozenset[str]:
    return frozenset(child.name for child in folder.iterdir())


async def _pieces(file: BinaryIO) -> AsyncIterator[bytes]:
    while piece := file.read(PIECE_BYTES):
        yield piece
