"""The URLs of files on disk."""

from urllib.parse import quote, unquote, urlsplit

FILE_SCHEME = "file://"


def is_file(url: str) -> bool:
    return url.startswith(FILE_SCHEME)


def url_of(path: str) -> str:
    """Give the one URL of an absolute path."""
    return FILE_SCHEME + quote(path, safe="/!$&'()*+,:;=@", errors="surrogateescape")


def path_of(url: str) -> str:
    return unquote(urlsplit(url).path, errors="surrogateescape")
