"""The transport for http and https.

Scrapy's own handlers fail on long headers, pass a truncated gzip stream as whole, can't be cut short, and have one
TLS and address policy for the process, where a worker needs one for each crawl.
"""

import errno
import os
import ssl
from time import monotonic
from typing import Any, ClassVar
from weakref import WeakSet

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from yarl import URL

from spidey_project.download.content_codings import ACCEPTED, decode_body, too_large
from spidey_project.download.resolver import Resolver
from spidey_project.download.responses import new_response
from spidey_project.download.visit import Terms, terms_of
from spidey_project.errors import Cause, FetchError, NetworkError, describe
from spidey_project.net.responses import REDIRECT_STATUSES, ContentType

_MAX_HEADER_BYTES = 256 * 1024


class _Response(aiohttp.ClientResponse):
    """aiohttp repeats a request that is hung up on. That is right only on a kept-alive connection."""

    _used: ClassVar[WeakSet[Any]] = WeakSet()

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        if connection.protocol in self._used:
            return await super().start(connection)
        self._used.add(connection.protocol)
        try:
            return await super().start(connection)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            raise aiohttp.ClientConnectionError("the server hung up without answering") from error


class HttpTransport(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Keyed by whether they refuse private addresses, so that the two kinds share no connection.
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._download(request, terms_of(request))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            raise _fetch_error(error) from error

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _download(self, request: Request, terms: Terms) -> Response:
        proxy = request.meta.get("proxy")
        headers = {"Accept-Encoding": ACCEPTED} | terms.headers
        proxy_headers = None
        if proxy and request.url.startswith("https:") and "Proxy-Authorization" in headers:
            proxy_headers = {"Proxy-Authorization": headers.pop("Proxy-Authorization")}
        began = monotonic()
        async with self._session(terms.public_only).request(
            request.method,
            _verbatim(request.url),
            headers=headers,
            data=request.body or None,
            allow_redirects=False,
            ssl=terms.verify_tls,
            proxy=proxy,
            proxy_headers=proxy_headers,
        ) as response:
            request.meta["download_latency"] = monotonic() - began
            body = await _read_body(response, terms)
        kept = [pair for pair in response.raw_headers if pair[0].lower() != b"content-encoding"]
        return new_response(request, response.status, kept, body)

    def _session(self, public_only: bool) -> aiohttp.ClientSession:
        if public_only not in self._sessions:
            resolver = Resolver(public_only=public_only)
            self._sessions[public_only] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, resolver=resolver, ttl_dns_cache=300),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                response_class=_Response,
                auto_decompress=False,
                max_line_size=_MAX_HEADER_BYTES,
                max_field_size=_MAX_HEADER_BYTES,
                max_headers=512,
            )
        return self._sessions[public_only]


def _verbatim(url: str) -> URL:
    parsed = URL(url, encoded=True)
    if url.endswith("?") and not parsed.raw_query_string:
        # yarl would drop an empty query, and so ask for another URL.
        return URL.build(scheme=parsed.scheme, authority=parsed.raw_authority, path=f"{parsed.raw_path}?", encoded=True)
    return parsed


async def _read_body(response: aiohttp.ClientResponse, terms: Terms) -> bytes | None:
    """Give the decoded body, or None if the terms do not want one of its type."""
    status, headers = response.status, response.headers
    if status == 304 or (status in REDIRECT_STATUSES and "Location" in headers):
        return b""
    if not terms.wants_body(ContentType.parse(", ".join(headers.getall("Content-Type", ())))):
        return None
    limit = terms.max_size
    coding = ",".join(headers.getall("Content-Encoding", ()))
    if not (coding or terms.cuts_body) and (response.content_length or 0) > limit:
        raise too_large(limit, status)
    chunks, size = [], 0
    while chunk := await response.content.readany():
        chunks.append(chunk)
        size += len(chunk)
        # Compression makes a tiny or random body a little larger.
        if size > (limit + limit // 100 + 1024 if coding else limit):
            if terms.cuts_body and not coding:
                return b"".join(chunks)[:limit].rpartition(b"\n")[0]
            raise too_large(limit, status)
    return decode_body(b"".join(chunks), coding, limit, status) if coding else b"".join(chunks)


def _fetch_error(error: Exception) -> FetchError:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", None) or error.certificate_error
        return NetworkError(Cause.TLS, f"the certificate is not trusted: {reason}")
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        return NetworkError(Cause.TLS, describe(getattr(error, "os_error", error)))
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return NetworkError(Cause.DNS, f"cannot resolve {error.host}")
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = Cause.REFUSED if error.errno == errno.ECONNREFUSED else Cause.CONNECTION
        reason = f": {os.strerror(error.errno)}" if error.errno else ""
        return NetworkError(cause, f"cannot connect to {error.host}:{error.port}{reason}")
    if isinstance(error, aiohttp.ClientPayloadError):
        return NetworkError(Cause.TRUNCATED, "the connection closed before the body ended")
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
        # The parser quotes what it choked on, which may echo a request header.
        return NetworkError(Cause.BAD_RESPONSE, "the answer is not valid HTTP")
    return NetworkError(Cause.CONNECTION, describe(error))
