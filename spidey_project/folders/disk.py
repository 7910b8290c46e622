"""Answering a `file:` URL as a static host would."""

import errno
import mimetypes
import os
import stat
from collections.abc import Callable
from functools import lru_cache
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote

from spidey_project.base.errors import Cause, FetchError
from spidey_project.base.net.file_urls import is_file, path_of, url_of
from spidey_project.base.net.responses import REDIRECT_STATUSES, ContentType
from spidey_project.base.net.urls import without_fragment
from spidey_project.download.content_codings import too_large
from spidey_project.download.shortages import shortage_in
from spidey_project.folders.git import tracked_names
from spidey_project.folders.hosting import Hosting
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import BARE_FOLDER, MARKDOWN_ENDINGS, README_HEADER, Folders
from spidey_project.plan.outcomes import BY_CATCH_ALL, BY_REDIRECT_RULE, RULE_HEADER
from spidey_project.readers.markdown import MARKDOWN, MDX

# Python's own table and not the system's, so that every machine gives the same report.
_TYPES = mimetypes.MimeTypes().types_map[True] | dict.fromkeys(MARKDOWN_ENDINGS, MARKDOWN)
_TYPES |= {".xhtml": "application/xhtml+xml", ".mdx": MDX}
_UNLIKELY_PATH = "/no/such/page"
_INDEXES = ("index.html", "index.htm")
_READMES = tuple(f"readme{ending}" for ending in MARKDOWN_ENDINGS)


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

    def __init__(self, config: SpideyConfig) -> None:
        self._open_folders = Folders(config).open_folders
        self._hosting = Hosting(config)
        self._tracked = tracked_names((config.root_dir or "").rstrip("/")) if config.staged else None
        self._names = lru_cache(maxsize=1024)(self._names_in)

    def answer(self, url: str, wants_body: Callable[[ContentType], bool], max_size: int) -> FileAnswer:
        """Raises FetchError for a file that is too large or may not be read, and ShortageError."""
        try:
            if url in self._hosting.files:
                return _file(path_of(url), self._hosting.files[url], wants_body, max_size)
            path = self._found(url)
            return self._by_rule(url, path) or self._by_path(url, path, wants_body, max_size)
        except PermissionError as error:
            raise FetchError(Cause.UNREADABLE, error.strerror or "Permission denied") from error
        except OSError as error:
            shortage = shortage_in(error)
            if shortage:
                raise shortage from error
            return FileAnswer(404, [])

    def _by_rule(self, url: str, path: str | None) -> FileAnswer | None:
        has_file = path is not None and not os.path.isdir(path)
        for rule, target in self._hosting.matches(url, has_file=has_file):
            if rule.status >= 400 and not rule.is_conditional:
                return FileAnswer(rule.status, [])
            if rule.is_conditional or rule.is_answered_by_program:
                # Some visitors get a page there, and no file says which.
                return FileAnswer(200, [])
            if is_file(target) and has_file and self._found(without_fragment(target)) == path:
                # It only tidies the URL, and would loop with this class's own tidying.
                return None
            if rule.status in REDIRECT_STATUSES:
                return FileAnswer(rule.status, [("Location", target), (RULE_HEADER, BY_REDIRECT_RULE)])
            if rule.pattern.fullmatch(_UNLIKELY_PATH):
                # A script draws the page, so the empty fragment keeps its anchors from being looked for.
                return FileAnswer(301, [("Location", f"{target}#"), (RULE_HEADER, BY_CATCH_ALL)])
            return FileAnswer(301, [("Location", target)])
        return None

    def _by_path(
        self, url: str, path: str | None, wants_body: Callable[[ContentType], bool], max_size: int
    ) -> FileAnswer:
        if path is None:
            return FileAnswer(404, [])
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode):
            # GitHub shows a folder's README below its files.
            readmes = [f"{path}/{name}" for name in sorted(self._names(path)) if name.lower() in _READMES]
            return FileAnswer(
                200, [("Content-Type", BARE_FOLDER), *((README_HEADER, url_of(each)) for each in readmes[:1])]
            )
        if not stat.S_ISREG(mode):
            # A pipe or a device might never end.
            raise FileNotFoundError(path)
        if url_of(path) != url:
            # So each file is one page, however its links spell it.
            return FileAnswer(301, [("Location", url_of(path))])
        content_type = _TYPES.get(os.path.splitext(path)[1].lower(), "application/octet-stream")
        return _file(path, content_type, wants_body, max_size)

    def _found(self, url: str) -> str | None:
        try:
            return self._find(url)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _find(self, url: str) -> str:
        """Give the file that a URL stands for, or a folder if that has no index. Raises OSError."""
        top = next((folder for folder in self._open_folders if (url + "/").startswith(folder)), None)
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

    def _names_in(self, folder: str) -> frozenset[str]:
        names = frozenset(os.listdir(folder or "/"))
        # The index does not say what a submodule or a symbolic link holds.
        return names & self._tracked[folder] if self._tracked and folder in self._tracked else names


def _file(path: str, content_type: str, wants_body: Callable[[ContentType], bool], max_size: int) -> FileAnswer:
    size = os.stat(path).st_size
    headers = [("Content-Type", content_type), ("Content-Length", str(size))]
    if not os.access(path, os.R_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if not wants_body(ContentType.parse(content_type)):
        return FileAnswer(200, headers, body=None)
    if size > max_size:
        raise too_large(max_size, 200)
    return FileAnswer(200, headers, open(path, "rb"), size)


@lru_cache(maxsize=64)
def _path_of_folder(url: str) -> str:
    """It has no slash at its end, so the top of the disk is empty."""
    return path_of(url).rstrip("/")
