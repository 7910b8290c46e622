"""The cookies that redirects set on the way to a URL."""

from collections.abc import Iterable

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from spidey_project.plan.jobs import Cookie


def cookie_header(url: str, cookies: Iterable[Cookie]) -> str:
    """The Cookie header that a browser would send to `url` after being given `cookies`."""
    jar = CookieJar()
    for source, header in map(_upgraded, cookies):
        jar.extract_cookies(Response(source, headers={"Set-Cookie": header}), Request(source))
    request = Request(url)
    jar.add_cookie_header(request)
    return (request.headers.get("Cookie") or b"").decode()


def _upgraded(cookie: Cookie) -> Cookie:
    """Store format 2 kept a domain and a bare pair. A leading dot took in the subdomains."""
    source, header = cookie
    if "://" in source:
        return cookie
    domain = f"; Domain={source}" if source.startswith(".") else ""
    return Cookie(f"http://{source.lstrip('.')}/", f"{header}; Path=/{domain}")
