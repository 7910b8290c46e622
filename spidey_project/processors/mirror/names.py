"""File names that follow URLs, and that every system can hold side by side."""

import hashlib
import posixpath
import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from urllib.parse import unquote

# A browser tells a file's type by its ending. The first of each is the one to add.
_ENDINGS = {
    "text/html": (".html", ".htm"),
    "application/xhtml+xml": (".xhtml",),
    "text/css": (".css",),
    "text/javascript": (".js", ".mjs"),
    "application/javascript": (".js", ".mjs"),
    "application/x-javascript": (".js", ".mjs"),
    "application/json": (".json", ".map", ".webmanifest"),
    "application/pdf": (".pdf",),
    "image/svg+xml": (".svg",),
    "image/png": (".png",),
    "image/jpeg": (".jpg", ".jpeg"),
    "image/gif": (".gif",),
    "image/webp": (".webp",),
    "image/avif": (".avif",),
    "audio/mpeg": (".mp3",),
    "video/mp4": (".mp4", ".m4v"),
    "video/webm": (".webm",),
}
# Files of these types have endings of many kinds, so they get one only if they have none.
_USUAL_ENDINGS = {
    "text/plain": ".txt",
    "text/csv": ".csv",
    "text/calendar": ".ics",
    "text/markdown": ".md",
    "text/xml": ".xml",
    "application/xml": ".xml",
    "application/atom+xml": ".xml",
    "application/rss+xml": ".xml",
    "application/zip": ".zip",
    "application/gzip": ".gz",
    "image/x-icon": ".ico",
    "image/vnd.microsoft.icon": ".ico",
    **{f"font/{kind}": f".{kind}" for kind in ("woff", "woff2", "ttf", "otf")},
}
# What a server's program answers, and what a browser would run as a page.
_MISLEADING = frozenset({".php", ".asp", ".aspx", ".jsp", ".cgi", ".html", ".htm", ".shtml", ".xhtml", ".svg"})
_ENDING = re.compile(r"\.[a-zA-Z0-9]{1,12}\Z")
_OFFERED_NAME = re.compile(r'filename\*?\s*=\s*(?:"([^"]*)|([^;]*))', re.IGNORECASE)
# A leading dot hides a file, or makes it `..`, `.git` or `.htaccess`. Windows drops a trailing dot or space.
_UNSAFE = re.compile(r'[<>:"/\\|?*\ufffd]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_NAME_BYTES = 100
_FOLDERS_BYTES = 130
_DIGEST_LENGTH = 8


def suits(name: str, mime_type: str) -> bool:
    """Whether a file of that name is taken for what it is."""
    ending = _ending(posixpath.basename(name)).lower()
    if mime_type in _ENDINGS:
        return ending in _ENDINGS[mime_type]
    if not ending:
        return mime_type not in _USUAL_ENDINGS
    # Given no type, a browser goes by the content, as the ending does.
    return not mime_type or ending not in _MISLEADING


def offered_ending(disposition: str) -> str:
    match = _OFFERED_NAME.search(disposition)
    return _ending((match[1] or match[2] or "").strip()) if match else ""


def is_safe(path: str) -> bool:
    return all(part == _safe(part) for part in path.split("/"))


class Names:
    """Hands out paths, no two of which are one file on a disk that ignores case or accents' forms."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._files: set[str] = set()
        # The spelling that each folder was first given.
        self._folders: dict[str, str] = {}
        for path in taken:
            self._files.add(_folded(path))
            while path := posixpath.dirname(path):
                self._folders.setdefault(_folded(path), path)

    def new_path(self, address: str, mime_type: str, offered: str = "") -> str:
        """`address` is a URL's path and query, after its host if that is to be a folder."""
        path, _, query = address.replace("#", "?", 1).partition("?")
        *folders, last = map(unquote, path.removeprefix("/").split("/"))
        last = last or "index"
        # Of a download such as `file.php?id=7`, only the offered ending tells which program opens it.
        if mime_type not in _ENDINGS and not last.endswith(offered) and suits(last + offered, mime_type):
            last += offered
        stem, ending = _stem_and_ending(last, unquote(query), mime_type)
        folder = self._folder(folders)
        names = _candidates(stem, ending, address)
        return self._take(posixpath.join(folder, name) for name in names)

    def _take(self, paths: Iterable[str]) -> str:
        for path in paths:
            folded = _folded(path)
            if folded not in self._files and folded not in self._folders:
                break
        self._files.add(folded)
        return path

    def _folder(self, parts: list[str]) -> str:
        folder = ""
        for index, part in enumerate(parts):
            if len(f"{folder}/{part[:_NAME_BYTES]}".encode()) > _FOLDERS_BYTES and index:
                return self._subfolder(folder, _digest("/".join(parts[index:])))
            folder = self._subfolder(folder, part)
        return folder

    def _subfolder(self, parent: str, part: str) -> str:
        paths = (posixpath.join(parent, name) for name in _candidates(part, "", part))
        path = next(path for path in paths if _folded(path) not in self._files)
        return self._folders.setdefault(_folded(path), path)


def _ending(name: str) -> str:
    match = _ENDING.search(name, 1)
    return match[0] if match else ""


def _stem_and_ending(name: str, query: str, mime_type: str) -> tuple[str, str]:
    # An escaped slash is part of the name.
    stem = name = name.replace("/", "_")
    if suits(name, mime_type):
        ending = _ending(name)
        stem = name.removesuffix(ending)
    elif mime_type in _ENDINGS:
        ending = _ENDINGS[mime_type][0]
    else:
        ending = _USUAL_ENDINGS.get(mime_type, ".bin")
    if query:
        stem += "@" + query.replace(".", "_")
    return stem, ending


def _candidates(stem: str, ending: str, seed: str) -> Iterable[str]:
    """Give the plain name unless it is too long, and then ones with a digest, without end."""
    plain = _safe(stem + ending)
    if len(plain.encode()) <= _NAME_BYTES:
        yield plain
    room = _NAME_BYTES - len(ending) - _DIGEST_LENGTH - 1
    short = _safe(stem).encode()[:room].decode(errors="ignore")
    for attempt in count():
        yield f"{short}-{_digest(f'{seed} {attempt}')}{ending}"


def _safe(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if not name.isprintable():
        name = "".join(character if character.isprintable() else "_" for character in name)
    name = _UNSAFE.sub("_", name)
    return f"_{name}" if not name or _DEVICE.match(name) else name


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path.upper().casefold())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]
