"""The transport for http and https.

Scrapy's own handlers fail on long headers, pass a truncated gzip stream as whole, can't be cut short, and have one
TLS and address policy for the process, where a worker needs one for each crawl.
"""

import re
from time import monotonic
from typing import Any

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from yarl import URL

from spidey_project.base.errors import Cause, FetchError, ShortageError, shortage_in, too_large
from spidey_project.base.net.responses import REDIRECT_STATUSES, ContentType
from spidey_project.download.bodies import LargeBody, receive, receive_start
from spidey_project.download.content_codings import ACCEPTED, GZIP_FILE
from spidey_project.download.resolver import Resolver
from spidey_project.download.responses import raw_response
from spidey_project.download.shortages import most_idle_connections
from spidey_project.download.transports import tls
from spidey_project.download.transports.connections import ClientResponse, Connector, IdleConnections
from spidey_project.download.transports.failures import FAILURES, fetch_error, untrusted
from spidey_project.download.visit import Terms, terms_of

_MAX_HEADER_BYTES = 256 * 1024
_ARCHIVE_TYPE = re.compile("tar|gzip|tgz|octet-stream")


class HttpTransport(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Keyed by whether they refuse private addresses, so that the two kinds share no connection.
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._idle = IdleConnections(most_idle_connections())

    async def download_request(self, request: Request) -> Response:
        terms = terms_of(request)
        try:
            try:
                return await self._download(request, terms)
            except FAILURES as error:
                raise await self._explain(error, request, terms) from error
        except ShortageError:
            self._idle.trim(0)
            raise

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _download(self, request: Request, terms: Terms) -> Response:
        headers = {"Accept-Encoding": ACCEPTED} | terms.headers
        proxy_options = _proxy_options(request, terms)
        if "proxy_headers" in proxy_options:
            del headers["Proxy-Authorization"]
        began = monotonic()
        async with self._session(terms.public_only).request(
            request.method,
            _verbatim(request.url),
            headers=headers,
            data=terms.body or request.body or None,
            allow_redirects=False,
            ssl=terms.verify_tls,
            **proxy_options,
        ) as response:
            request.meta["download_latency"] = monotonic() - began
            body = await _read_body(response, terms)
        if isinstance(body, LargeBody):
            terms.large_body = body
            body = b""
        kept = [pair for pair in response.raw_headers if pair[0].lower() != b"content-encoding"]
        return raw_response(request, response.status, kept, body)

    async def _explain(self, error: Exception, request: Request, terms: Terms) -> FetchError:
        """Give the error to report. After a failed handshake, another shows whether a browser would fail too."""
        failure = fetch_error(error, request.meta.get("proxy"))
        if not (isinstance(error, aiohttp.ClientConnectorError) and request.url.startswith("https:")):
            return failure
        reason = error.__cause__ or error
        # Some servers hang up when they share no cipher with a client.
        was_hung_up_on = failure.cause is Cause.CONNECTION and isinstance(reason, ConnectionResetError)
        if not (failure.cause is Cause.TLS or was_hung_up_on) or tls.browsers_refuse(reason, error.host):
            return failure
        certificate = await self._certificate(request, terms)
        if certificate is None:
            return failure.in_doubt() if tls.browsers_may_accept(reason) else failure
        flaw = terms.verify_tls and tls.flaw_of(certificate, error.host)
        return untrusted(flaw) if flaw else failure.in_doubt()

    async def _certificate(self, request: Request, terms: Terms) -> bytes | None:
        """Give the certificate that a browser would be shown, or None if it would not get that far."""
        session = self._session(terms.public_only)
        try:
            await session.head(_verbatim(request.url), ssl=tls.onlooker_context(), **_proxy_options(request, terms))
        except FAILURES as error:
            if isinstance(error.__cause__, tls.CertificateShown):
                return error.__cause__.certificate
            shortage = shortage_in(error)
            if shortage:
                raise shortage from error
        return None

    def _session(self, public_only: bool) -> aiohttp.ClientSession:
        if public_only not in self._sessions:
            resolver = Resolver(public_only=public_only)
            self._sessions[public_only] = aiohttp.ClientSession(
                connector=Connector(self._idle, limit=0, resolver=resolver, ttl_dns_cache=300),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                response_class=ClientResponse,
                auto_decompress=False,
                max_line_size=_MAX_HEADER_BYTES,
                max_field_size=_MAX_HEADER_BYTES,
                max_headers=512,
            )
        return self._sessions[public_only]


def _proxy_options(request: Request, terms: Terms) -> dict[str, Any]:
    proxy = request.meta.get("proxy")
    if not proxy:
        return {}
    # A proxy that is silent must show before the time for the whole response is up.
    options = {"proxy": proxy, "timeout": aiohttp.ClientTimeout(sock_connect=terms.timeout / 2)}
    if request.url.startswith("https:") and "Proxy-Authorization" in terms.headers:
        options["proxy_headers"] = {"Proxy-Authorization": terms.headers["Proxy-Authorization"]}
    return options


def _verbatim(url: str) -> URL:
    parsed = URL(url, encoded=True)
    if url.endswith("?") and not parsed.raw_query_string:
        # yarl would drop an empty query, and so ask for another URL.
        return URL.build(scheme=parsed.scheme, authority=parsed.raw_authority, path=f"{parsed.raw_path}?", encoded=True)
    return parsed


def _is_archive(url: URL, content_type: ContentType) -> bool:
    return url.path.endswith((".gz", ".tgz")) and _ARCHIVE_TYPE.search(content_type) is not None


async def _read_body(response: aiohttp.ClientResponse, terms: Terms) -> bytes | LargeBody | None:
    """Give the body, or None if the terms do not want one of its type."""
    status, headers = response.status, response.headers
    if status == 304 or (status in REDIRECT_STATUSES and "Location" in headers):
        return b""
    content_type = ContentType.parse(", ".join(headers.getall("Content-Type", ())))
    if not terms.wants_body(content_type):
        return None
    limit = terms.max_size
    coding = ",".join(headers.getall("Content-Encoding", ()))
    if terms.keeps_archives and coding in ("gzip", "x-gzip") and _is_archive(response.url, content_type):
        coding = GZIP_FILE
    if terms.cuts_body:
        return await receive_start(response.content.iter_any(), coding, limit, status)
    if not coding and (response.content_length or 0) > limit:
        raise too_large(limit, status)
    return await receive(response.content.iter_any(), coding, limit, status)
