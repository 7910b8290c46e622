"""Cookie jars: one for a signed-in session, and one for each chain of redirects."""

from collections.abc import Iterable
from http.cookiejar import DefaultCookiePolicy

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from spidey_project.net.urls import host_of, ip_address, is_within
from spidey_project.plan.jobs import Cookie


class Jar:
    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        # By default, a cookie with no Domain would go to subdomains too.
        self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        for source, header in cookies:
            self.add(source, header)

    def add(self, url: str, header: str | bytes) -> None:
        """Take in a Set-Cookie header that `url` answered with."""
        self._jar.extract_cookies(Response(url, headers={"Set-Cookie": header}), Request(url))

    def header_for(self, url: str) -> str:
        """Give the Cookie header that a browser would send to `url`."""
        # Browsers and curl send a Secure cookie to their own machine without TLS.
        request = Request(url.replace("http://", "https://", 1) if _is_loopback(url) else url)
        self._jar.add_cookie_header(request)
        return (request.headers.get("Cookie") or b"").decode()


def cookie_header(url: str, cookies: Iterable[Cookie]) -> str:
    """The Cookie header that a browser would send to `url` after being given `cookies`."""
    return Jar(map(_upgraded, cookies)).header_for(url)


def _is_loopback(url: str) -> bool:
    if not url.startswith("http://"):
        return False
    address = ip_address(host_of(url))
    return address.is_loopback if address else is_within(host_of(url), "localhost")


def _upgraded(cookie: Cookie) -> Cookie:
    """Store format 2 kept a domain and a bare pair. A leading dot took in the subdomains."""
    source, header = cookie
    if "://" in source:
        return cookie
    domain = f"; Domain={source}" if source.startswith(".") else ""
    return Cookie(f"http://{source.lstrip('.')}/", f"{header}; Path=/{domain}")
