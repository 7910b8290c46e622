"""`warc`: every answer of the site, in one WARC 1.1 file."""

import os
import re
import string
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from http.client import responses as reason_phrases
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple, Self
from urllib.parse import quote

from spidey_project.base.errors import ClashError, UsageError
from spidey_project.base.files import write_atomically
from spidey_project.base.net.responses import PIECE_BYTES, Headers, HttpResponse, is_success
from spidey_project.base.net.urls import site_of, split_login
from spidey_project.base.version import VERSION
from spidey_project.base.wording import counted, short_path
from spidey_project.options.config import WARC, SpideyConfig
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.monoids import Monoid, list_monoid
from spidey_project.readers.documents import size_of

# These describe the bytes as they travelled, and the record holds them decoded.
_OF_THE_TRANSFER = re.compile(
    r"connection|keep-alive|trailer|transfer-encoding|content-(encoding|length|md5)|(content-|repr-)?digest"
)
_CREDENTIAL = re.compile(r"cookie|authorization|authentication-info|token|secret|session|password|api-?key|[cx]srf|jwt")
_PRINTABLE = string.punctuation + " \t"


class Answer(NamedTuple):
    """A response without its body, which waits in the store."""

    url: str
    date: str
    status: int
    headers: list[list[str]]
    has_body: bool


class Archive(NamedTuple):
    urls: list[str]
    path: Path


class Warc(Processor[list[Any]]):
    """Each page's value is its `Answer`."""

    name = WARC
    monoid: Monoid[list[Any]] = list_monoid()
    has_plain_values = True
    sees_redirects = True
    takes_pieces = True

    def __init__(self, config: SpideyConfig) -> None:
        self._config = config

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        if config.path:
            raise UsageError("warc: an archive holds a server's answers; serve the folder, and give its URL")
        if config.render:
            raise UsageError("warc: an archive holds pages as they were served, so it can't be made with render")
        return cls(config)

    async def apply(self, url: str, response: HttpResponse) -> list[Any]:
        headers = self._kept_headers(response)
        return [list(Answer(url, self._date(response), response.status, headers, size_of(response) > 0))]

    def keeps_body(self, response: HttpResponse) -> bool:
        return size_of(response) > 0

    def review_values(self, values: Iterable[Any], crawl: StoredCrawl) -> Iterator[list[str]]:
        return ([_without_login(answer.url)] for answer in _answers(values))

    def finish_result(self, folded: list[str], crawl: StoredCrawl) -> Archive:
        return Archive(folded, _path(crawl))

    def encode_result(self, result: Archive) -> list[str]:
        return result.urls

    def summarize_result(self, result: Archive, crawl: StoredCrawl) -> Summary:
        return Summary(f"{counted(len(result.urls), 'response')} archived in {short_path(str(result.path))}")

    def reserve_files(self, result: Archive, crawl: StoredCrawl) -> list[str]:
        path = result.path
        if os.path.lexists(path) and not _is_archive_of(path, set(map(site_of, crawl.config.url))):
            raise ClashError(
                f"{short_path(str(path))} is not Spidey's archive of this site, so nothing was written; "
                f"move it away, or run: spidey report {crawl.view.crawl.id} --warc OTHER"
            )
        return []

    def write_files(self, result: Archive, crawl: StoredCrawl) -> None:
        write_atomically(result.path, _records(crawl, crawl.values(self), result.path))

    def _kept_headers(self, response: HttpResponse) -> list[list[str]]:
        """They are sorted, since a page from the cache has them in another order."""
        assert isinstance(response.headers, Headers)
        kept = []
        for name in sorted(response.headers):
            if _OF_THE_TRANSFER.fullmatch(name) or _CREDENTIAL.search(name):
                continue
            for value in map(_without_login, response.headers.getlist(name)):
                if not self._config.is_secret(value):
                    kept.append([name.title(), value])
        return kept

    def _date(self, response: HttpResponse) -> str:
        """A page that may have come from the cache with no request is dated by its server."""
        moment = datetime.now(UTC)
        if self._config.offline or self._config.cache_ttl:
            with suppress(ValueError, OverflowError):
                moment = parsedate_to_datetime(response.headers.get("date", "")).astimezone(UTC)
        return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _path(crawl: StoredCrawl) -> Path:
    """A run that stopped early, or found the site gone, must not replace what may be the only archive of it."""
    spare = crawl.folder / "crawl.warc.gz"
    path = Path(crawl.config.warc or spare)
    is_whole = crawl.complete and any(is_success(page.status) for page in crawl.pages())
    return spare if not is_whole and path.is_file() and path.stat().st_size else path


def _is_archive_of(path: Path, sites: set[str]) -> bool:
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    with suppress(OSError, ArchiveLoadFailed), path.open("rb") as file:
        records = ArchiveIterator(file)
        info = next(records, None)
        if info is None:
            # As `mktemp` leaves it.
            return path.stat().st_size == 0
        if info.content_stream().read(100).startswith(b"software: Spidey/"):
            first = next(records, None)
            return first is None or site_of(first.rec_headers["WARC-Target-URI"] or "") in sites
    return False


def _answers(values: Iterable[Any]) -> Iterator[Answer]:
    return (Answer(*each) for value in values for each in value)


def _without_login(url: str) -> str:
    return split_login(url)[0]


def _records(crawl: StoredCrawl, values: Iterable[Any], path: Path) -> Iterator[bytes]:
    from warcio.warcwriter import WARCWriter

    info = {
        "software": f"Spidey/{VERSION}",
        "format": "WARC File Format 1.1",
        "robots": "classic" if crawl.config.obey_robots else "ignore",
        "http-header-user-agent": crawl.config.agent,
    }
    bodies = crawl.bodies_in_pieces()
    # warcio reads a body twice, and writes a record in one call.
    with _spool(path) as body, _spool(path) as written:
        writer = WARCWriter(written, gzip=path.suffix.lower() == ".gz", warc_version="1.1")
        writer.write_record(writer.create_warcinfo_record(path.name, info))
        yield from _drained(written)
        for answer in _answers(values):
            body.seek(0)
            body.truncate()
            for piece in next(kept for url, kept in bodies if url == answer.url) if answer.has_body else ():
                body.write(piece)
            writer.write_record(_response_record(writer, answer, body))
            yield from _drained(written)


def _spool(beside: Path) -> IO[bytes]:
    return SpooledTemporaryFile(4 * PIECE_BYTES, dir=str(beside.parent))


def _drained(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    yield from iter(partial(file.read, PIECE_BYTES), b"")
    file.seek(0)
    file.truncate()


def _response_record(writer: Any, answer: Answer, body: IO[bytes]) -> Any:
    from warcio.statusandheaders import StatusAndHeaders

    # Left to warcio, a value with one letter beyond ASCII would have its `:` and `?` escaped too.
    headers = [(quote(name, _PRINTABLE), quote(value, _PRINTABLE)) for name, value in answer.headers]
    length = body.tell()
    body.seek(0)
    headers.append(("Content-Length", str(length)))
    status = f"{answer.status} {reason_phrases.get(answer.status, 'Unknown')}"
    return writer.create_warc_record(
        _without_login(answer.url),
        "response",
        payload=body,
        length=length,
        warc_headers_dict={"WARC-Date": answer.date},
        http_headers=StatusAndHeaders(status, headers, protocol="HTTP/1.1"),
    )
