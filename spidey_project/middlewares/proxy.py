from typing import Self
from urllib.request import getproxies
from weakref import WeakKeyDictionary

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import httpproxy
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from spidey_project.base import quirks
from spidey_project.base.errors import Cause, FetchError
from spidey_project.base.net.responses import Headers, wall_of
from spidey_project.base.net.urls import origin_of
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import headers_of
from spidey_project.download.visit import Purpose, visit_of
from spidey_project.options.settings import bypasses_proxy


class HttpProxyMiddleware(httpproxy.HttpProxyMiddleware):
    """Scrapy's, but a proxy with no scheme speaks plain HTTP, and `no_proxy` may name a port or a network."""

    def __init__(self, auth_encoding: str | None = "latin-1") -> None:
        super().__init__(auth_encoding)
        variables = getproxies()
        if "https" in self.proxies and "://" not in variables["https"]:
            credentials, url = self.proxies["https"]
            self.proxies["https"] = credentials, url.replace("https://", "http://", 1)

    def process_request(self, request: Request, spider: Spider | None = None) -> Request | Response | None:
        if self.proxies and "proxy" not in request.meta and bypasses_proxy(request.url):
            request.headers.pop("Proxy-Authorization", None)
            return None
        return super().process_request(request)


class ProxyRefusalMiddleware:
    """Keeps a proxy's refusal of a plain http request from passing as the site's answer, or into the cache."""

    def __init__(self) -> None:
        # For each crawl, the origins whose robots.txt the proxy let through.
        self._open_origins: WeakKeyDictionary[FetchPolicy, set[str]] = WeakKeyDictionary()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("HTTPPROXY_ENABLED"):
            raise NotConfigured
        return cls()

    def process_response(self, request: Request, response: Response) -> Response:
        if not (request.meta.get("proxy") and request.url.startswith("http:")):
            return response
        visit = visit_of(request)
        if response.status not in (403, 407):
            if visit.purpose is Purpose.ROBOTS_TXT:
                self._open_origins.setdefault(visit.policy, set()).add(origin_of(request.url))
        elif "cached" not in response.flags and self._is_refusal(request, response):
            raise FetchError(Cause.PROXY, f"the proxy answered {response.status}")
        return response

    def _is_refusal(self, request: Request, response: Response) -> bool:
        headers = headers_of(response)
        if response.status == 407 or _is_signed_by_proxy(headers):
            return True
        # A proxy adds Via to what it forwards.
        if "via" in headers or wall_of(response.status, headers):
            return False
        visit = visit_of(request)
        # Many sites answer 403 for a robots.txt that they lack, so the page itself must tell.
        if visit.purpose is Purpose.ROBOTS_TXT:
            return False
        return origin_of(request.url) not in self._open_origins.get(visit.policy, ())


def _is_signed_by_proxy(headers: Headers) -> bool:
    if quirks.PROXY_ERROR_HEADER in headers or "error=" in headers.get("proxy-status", ""):
        return True
    return headers.get("server", "").lower().startswith(quirks.PROXY_SERVERS)
