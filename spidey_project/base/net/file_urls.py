"""The URLs of files on disk."""

from urllib.parse import quote, unquote

FILE_SCHEME = "file://"


def is_file(url: str) -> bool:
    return url.startswith(FILE_SCHEME)


def url_of(path: str) -> str:
    """Give the one URL of an absolute path."""
    return FILE_SCHEME + quote(path, safe="/!$&'()*+,:;=@", errors="surrogateescape")


def path_of(url: str) -> str:
    path = url.removeprefix(FILE_SCHEME).partition("#")[0].partition("?")[0]
    return unquote(path, errors="surrogateescape")
