"""aiohttp's exceptions as Spidey's."""

import errno
import os
import ssl

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError
from yarl import URL

from spidey_project.base.errors import Cause, FetchError, NetworkError, describe, shortage_in

FAILURES = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError)


def fetch_error(error: Exception, proxy: str | None) -> FetchError:
    """Give the error for one of FAILURES."""
    return shortage_in(error) or _proxy_error(error, proxy) or _server_error(error)


def _proxy_error(error: Exception, proxy: str | None) -> FetchError | None:
    if not proxy:
        return None
    if isinstance(error, aiohttp.ClientHttpProxyError):
        if error.status >= 500:
            return NetworkError(Cause.CONNECTION, f"the proxy could not connect, and answered {error.status}")
        return FetchError(Cause.PROXY, f"the proxy answered {error.status}")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return NetworkError(Cause.PROXY, "the proxy does not answer")
    if isinstance(error, aiohttp.InvalidURL | aiohttp.NonHttpUrlClientError) and str(error.args[0]) == proxy:
        return FetchError(Cause.PROXY, "the proxy's URL is not valid")
    if isinstance(error, aiohttp.ClientConnectorError):
        address = URL(proxy)
        if (error.host, error.port) == (address.raw_host, address.port):
            return NetworkError(Cause.PROXY, f"the proxy can't be reached: {_server_error(error).detail}")
    return None


def _server_error(error: Exception) -> FetchError:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", None) or error.certificate_error
        return untrusted(str(reason))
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
    if isinstance(error, aiohttp.ClientResponseError | HttpProcessingError):
        # The parser quotes what it choked on, which may echo a request header.
        return NetworkError(Cause.BAD_RESPONSE, "the answer is not valid HTTP").in_doubt()
    return NetworkError(Cause.CONNECTION, describe(error))


def untrusted(reason: str) -> FetchError:
    return NetworkError(Cause.TLS, f"the certificate is not trusted: {reason}")
