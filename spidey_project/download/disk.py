"""Answering a `file:` URL as a static host would."""

import mimetypes
import os
import stat
from collections.abc import Callable
from functools import lru_cache
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote

from spidey_project.download.content_codings import too_large
from spidey_project.download.shortages import shortage_in
from spidey_project.net.file_urls import path_of, url_of
from spidey_project.net.responses import ContentType
from spidey_project.plan.folders import BARE_FOLDER, MARKDOWN_ENDINGS
from spidey_project.readers.markdown import MARKDOWN

# Python's own table and not the system's, so that every machine gives the same report.
_TYPES = mimetypes.MimeTypes().types_map[True] | dict.fromkeys(MARKDOWN_ENDINGS, MARKDOWN)
_TYPES[".xhtml"] = "application/xhtml+xml"
_INDEXES = ("index.html", "index.htm")


class FileAnswer(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    # The file, for the caller to read and close, if its body is wanted.
    file: BinaryIO | None = None
    size: int = 0
    # What stands for the body where there is no file: None for one that is not wanted.
    body: bytes | None = b""


class Disk:
    """Paths are plain strings here, since pathlib would take longer than reading a small file."""

    def __init__(self) -> None:
        self._names = lru_cache(maxsize=1024)(_names_in)

    def answer(
        self, url: str, open_folders: tuple[str, ...], wants_body: Callable[[ContentType], bool], max_size: int
    ) -> FileAnswer:
        """Raises FetchError for a file that is too large, and ShortageError."""
        try:
            return _answer(url, self._find(url, open_folders), wants_body, max_size)
        except PermissionError:
            return FileAnswer(403, [])
        except OSError as error:
            shortage = shortage_in(error)
            if shortage:
                raise shortage from error
            return FileAnswer(404, [])

    def _find(self, url: str, open_folders: tuple[str, ...]) -> str:
        """Give the file that a URL stands for, or a folder if that has no index. Raises OSError."""
        top = next((folder for folder in open_folders if (url + "/").startswith(folder)), None)
        if top is None:
            raise FileNotFoundError(url)
        path = _path_of_folder(top)
        names = [unquote(segment, errors="surrogateescape") for segment in url[len(top) :].split("/") if segment]
        for name in names[:-1]:
            path = self._child(path, name)
        if names and url.endswith("/"):
            path = self._child(path, names[-1])
            if not os.path.isdir(path):
                raise NotADirectoryError(path)
        elif names:
            return self._file_or_page(path, names[-1])
        return self._index_of(path)

    def _file_or_page(self, folder: str, name: str) -> str:
        page = f"{name}.html"
        if name not in self._names(folder):
            return self._child(folder, page)
        found = self._index_of(f"{folder}/{name}")
        if page in self._names(folder) and os.path.isdir(found):
            return f"{folder}/{page}"
        return found

    def _index_of(self, path: str) -> str:
        if not os.path.isdir(path or "/"):
            return path
        return next((f"{path}/{name}" for name in _INDEXES if name in self._names(path)), path or "/")

    def _child(self, folder: str, name: str) -> str:
        """Only a listed name will do. So letter case matters on any disk, and an escaped `../` leads nowhere."""
        if name not in self._names(folder):
            raise FileNotFoundError(name)
        return f"{folder}/{name}"


def _answer(url: str, path: str, wants_body: Callable[[ContentType], bool], max_size: int) -> FileAnswer:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        return FileAnswer(200, [("Content-Type", BARE_FOLDER)])
    if not stat.S_ISREG(status.st_mode):
        # A pipe or a device might never end.
        raise FileNotFoundError(path)
    own_url = url_of(path)
    if own_url != url:
        # So each file is one page, however its links spell it.
        return FileAnswer(301, [("Location", own_url)])
    content_type = _TYPES.get(os.path.splitext(path)[1].lower(), "application/octet-stream")
    headers = [("Content-Type", content_type), ("Content-Length", str(status.st_size))]
    if not wants_body(ContentType.parse(content_type)):
        return FileAnswer(200, headers, body=None)
    if status.st_size > max_size:
        raise too_large(max_size, 200)
    return FileAnswer(200, headers, open(path, "rb"), status.st_size)


@lru_cache(maxsize=64)
def _path_of_folder(url: str) -> str:
    """It has no slash at its end, so the top of the disk is empty."""
    return path_of(url).rstrip("/")


def _names_in(folder: str) -> frozenset[str]:
    return frozenset(os.listdir(folder or "/"))
