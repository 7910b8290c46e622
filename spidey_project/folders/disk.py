"""Answering a `file:` URL as a static host would."""

import mimetypes
import os
import stat
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import unquote

from spidey_project.base.errors import Cause, FetchError, shortage_in, too_large
from spidey_project.base.net.responses import REDIRECT_STATUSES, Answer, ContentType, Headers
from spidey_project.base.net.urls import is_file, path_of, url_of, without_fragment
from spidey_project.folders.git import tracked_names
from spidey_project.folders.hosting import Hosting
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import BARE_FOLDER, MARKDOWN_ENDINGS, README_HEADER, Folders
from spidey_project.plan.outcomes import BY_CATCH_ALL, BY_REDIRECT_RULE, RULE_HEADER
from spidey_project.readers.documents import MARKDOWN, MDX

# Python's own table and not the system's, so that every machine gives the same report.
TYPES = mimetypes.MimeTypes().types_map[True] | dict.fromkeys(MARKDOWN_ENDINGS, MARKDOWN)
TYPES |= {".xhtml": "application/xhtml+xml", ".mdx": MDX}
OTHER_TYPE = "application/octet-stream"
_UNLIKELY_PATH = "/no/such/page"
_INDEXES = ("index.html", "index.htm")
_READMES = tuple(f"readme{ending}" for ending in MARKDOWN_ENDINGS)


class Disk:
    """Paths are plain strings here, since pathlib would take longer than reading a small file."""

    def __init__(self, config: SpideyConfig) -> None:
        self._open_folders = Folders(config).open_folders
        self._max_size = config.max_size
        self._hosting = Hosting(config)
        self._tracked = tracked_names((config.root_dir or "").rstrip("/")) if config.staged else None
        # Each file is asked about three times.
        self._mode = lru_cache(maxsize=8)(lambda path: os.stat(path or "/").st_mode)
        self._names = lru_cache(maxsize=1024)(self._names_in)

    def answer(self, url: str, wants_body: Callable[[ContentType], bool]) -> Answer:
        """Raises FetchError for a file that is too large or may not be read, and ShortageError."""
        try:
            if url in self._hosting.files:
                return self._file(path_of(url), self._hosting.files[url], wants_body)
            path = self._found(url)
            return self._by_rule(url, path) or self._by_path(url, path, wants_body)
        except PermissionError as error:
            raise FetchError(Cause.UNREADABLE, error.strerror or "Permission denied") from error
        except OSError as error:
            shortage = shortage_in(error)
            if shortage:
                raise shortage from error
            return _bodiless(404)

    def _by_rule(self, url: str, path: str | None) -> Answer | None:
        has_file = path is not None and not self._is_folder(path)
        for rule, target in self._hosting.matches(url, has_file=has_file):
            if rule.status >= 400 and not rule.is_conditional:
                return _bodiless(rule.status)
            if rule.is_conditional or rule.is_answered_by_program:
                # Some visitors get a page there, and no file says which.
                return _bodiless(200)
            if is_file(target) and has_file and self._found(without_fragment(target)) == path:
                # It only tidies the URL, and would loop with this class's own tidying.
                return None
            if rule.status in REDIRECT_STATUSES:
                return _bodiless(rule.status, [("Location", target), (RULE_HEADER, BY_REDIRECT_RULE)])
            if rule.pattern.fullmatch(_UNLIKELY_PATH):
                # A script draws the page, so the empty fragment keeps its anchors from being looked for.
                return _bodiless(301, [("Location", f"{target}#"), (RULE_HEADER, BY_CATCH_ALL)])
            return _bodiless(301, [("Location", target)])
        return None

    def _by_path(self, url: str, path: str | None, wants_body: Callable[[ContentType], bool]) -> Answer:
        if path is None:
            return _bodiless(404)
        mode = self._mode(path)
        if stat.S_ISDIR(mode):
            # GitHub shows a folder's README below its files.
            readmes = [f"{path}/{name}" for name in sorted(self._names(path)) if name.lower() in _READMES]
            return _bodiless(
                200, [("Content-Type", BARE_FOLDER), *((README_HEADER, url_of(each)) for each in readmes[:1])]
            )
        if not stat.S_ISREG(mode):
            # A pipe or a device might never end.
            raise FileNotFoundError(path)
        if url_of(path) != url:
            # So each file is one page, however its links spell it.
            return _bodiless(301, [("Location", url_of(path))])
        return self._file(path, type_of(path), wants_body)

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
            if not self._is_folder(path):
                raise NotADirectoryError(path)
        elif names:
            return self._file_or_page(path, names[-1])
        return self._index_of(path)

    def _file_or_page(self, folder: str, name: str) -> str:
        page = f"{name}.html"
        if name not in self._names(folder):
            return self._child(folder, page)
        found = self._index_of(f"{folder}/{name}")
        if page in self._names(folder) and self._is_folder(found):
            return f"{folder}/{page}"
        return found

    def _index_of(self, path: str) -> str:
        if not self._is_folder(path):
            return path
        return next((f"{path}/{name}" for name in _INDEXES if name in self._names(path)), path or "/")

    def _is_folder(self, path: str) -> bool:
        return stat.S_ISDIR(self._mode(path))

    def _child(self, folder: str, name: str) -> str:
        """Only a listed name will do. So letter case matters on any disk, and an escaped `../` leads nowhere."""
        if name not in self._names(folder):
            raise FileNotFoundError(name)
        return f"{folder}/{name}"

    def _names_in(self, folder: str) -> frozenset[str]:
        names = frozenset(os.listdir(folder or "/"))
        # The index does not say what a submodule or a symbolic link holds.
        return names & self._tracked[folder] if self._tracked and folder in self._tracked else names

    def _file(self, path: str, content_type: str, wants_body: Callable[[ContentType], bool]) -> Answer:
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            headers = Headers([("Content-Type", content_type), ("Content-Length", str(size))])
            if not wants_body(ContentType.parse(content_type)):
                return Answer(200, headers, None)
            if size > self._max_size:
                raise too_large(self._max_size, 200)
            return Answer(200, headers, file.read(size))


def type_of(path: str) -> str:
    return TYPES.get(os.path.splitext(path)[1].lower(), OTHER_TYPE)


def _bodiless(status: int, headers: Iterable[tuple[str, str]] = ()) -> Answer:
    return Answer(status, Headers(headers), b"")


@lru_cache(maxsize=64)
def _path_of_folder(url: str) -> str:
    """It has no slash at its end, so the top of the disk is empty."""
    return path_of(url).rstrip("/")
