"""A response as the page cache keeps it, and back."""

from scrapy.http import Response

from spidey_project.base.net.responses import REDIRECT_STATUSES, ContentType, Headers, Unloaded
from spidey_project.download.budget import SMALL_BYTES
from spidey_project.download.responses import HEADERS_ONLY, header_pairs
from spidey_project.store.base import CachedPage

Pairs = list[tuple[str, str]]

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
# Kept among the headers of a large page, so that memory can be reserved before its body is read.
_SIZE = "spidey-body-size"
# Of a body that was never loaded: its digest, and the keys of its pieces.
_PIECES = "spidey-body-pieces"
# It says that the page came with a cookie, which the cache does not keep.
_SETS_COOKIES = "spidey-sets-cookies"
# Release 0.2.0 kept the last one.
_NOTES = (_SIZE, _PIECES, _SETS_COOKIES, "spidey-body-digest")
# These describe one exchange, not the page.
_NOT_KEPT = frozenset({"connection", "keep-alive", "transfer-encoding", "set-cookie", *_NOTES})
# In a 304 these would describe a body that it does not have.
_NOT_UPDATED = _NOT_KEPT | {"content-length", "content-range", "content-type"}
# These shape a report, and a server's rules can drop them while the body stays the same.
_IN_RESULTS = ("link", "refresh", "x-robots-tag")
# These change with every answer, which is not worth writing a body again.
_CLOCKS = frozenset({"date", "age", "expires"})


def forbids_storing(response: Response) -> bool:
    return any(b"no-store" in value.lower() for value in response.headers.getlist("Cache-Control"))


def from_response(response: Response) -> CachedPage | None:
    """Give the response as the cache keeps it but for the body, or None if it must not be stored."""
    if forbids_storing(response):
        return None
    # A redirect's cookie may be what ends its loop.
    dropped = _NOT_KEPT - {"set-cookie"} if response.status in REDIRECT_STATUSES else _NOT_KEPT
    pairs = [(name, value) for name, value in header_pairs(response) if name.lower() not in dropped]
    if "Set-Cookie" in response.headers:
        pairs.append((_SETS_COOKIES, "yes"))
    body = response.body
    if len(body) > SMALL_BYTES:
        pairs.append((_SIZE, str(len(body))))
    return CachedPage(response.status, pairs, HEADERS_ONLY not in response.flags)


def conditions(page: CachedPage) -> dict[str, str]:
    """Give the headers that ask whether the page has changed."""
    return {_VALIDATORS[name.lower()]: value for name, value in page.headers if name.lower() in _VALIDATORS}


def updated(page: CachedPage, not_modified: Response) -> CachedPage | None:
    """Give the page with the headers of its 304, or None if only the page itself can tell which are right.

    Some servers put a default type on every 304, and some leave out headers that the page still has.
    """
    pairs = header_pairs(not_modified)
    old, new = Headers(page.headers), Headers(pairs)
    if "content-type" in new and not _is_same_type(old.get("content-type", ""), new["content-type"]):
        return None
    if any(name in old and name not in new for name in _IN_RESULTS):
        return None
    kept = _NOT_UPDATED
    # nginx weakens the tag of a page that it compresses, but not in a 304.
    if old.get("etag", "").removeprefix("W/") == new.get("etag"):
        kept |= {"etag"}
    pairs = [(name, value) for name, value in pairs if name.lower() not in kept]
    replaced = {name.lower() for name, _ in pairs}
    return page._replace(headers=[pair for pair in page.headers if pair[0].lower() not in replaced] + pairs)


def _is_same_type(cached: str, confirmed: str) -> bool:
    old, new = ContentType.parse(cached), ContentType.parse(confirmed)
    return old == new and new.charset in (None, old.charset)


def differ(old: CachedPage, new: CachedPage) -> bool:
    """Whether the headers have changed in a way that is worth storing."""
    return any(name.lower() not in _CLOCKS for name, _ in set(old.headers) ^ set(new.headers))


def served_headers(page: CachedPage) -> Pairs:
    return [pair for pair in page.headers if pair[0] not in _NOTES]


def sets_cookies(page: CachedPage) -> bool:
    return _SETS_COOKIES in dict(page.headers)


def with_pieces(page: CachedPage, body: Unloaded, keys: list[str]) -> CachedPage:
    notes = [(_SIZE, str(body.size)), (_PIECES, " ".join([body.digest, *keys]))]
    return page._replace(headers=[*page.headers, *notes], has_body=True)


def digest_and_pieces(page: CachedPage) -> list[str]:
    return dict(page.headers).get(_PIECES, "").split()


def expected_size(page: CachedPage) -> int:
    """Give the size of a body that is not read yet, as far as the headers tell."""
    headers = dict(page.headers)
    size = headers.get(_SIZE) or headers.get("Content-Length", "")
    return int(size) if size.isdecimal() else 0
