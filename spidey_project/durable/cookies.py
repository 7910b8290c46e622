"""A crawl's cookies. Each is committed with the job that was given it, and every worker puts it in its own jars."""

import re
from collections.abc import Iterator
from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from spidey_project.base.net.urls import top_of
from spidey_project.durable import plain_data
from spidey_project.plan.jobs import COOKIES
from spidey_project.store.view import CrawlView

# What tells a cookie from others of its name.
_SCOPE = re.compile(rb";\s*((?:path|domain)\s*=[^;]*)", re.IGNORECASE)


def cookie_lines(request: Request, response: Response) -> Iterator[str]:
    """Raises UnstorableError."""
    if request.meta.get("dont_merge_cookies"):
        return
    jar = request.meta.get("cookiejar")
    if request.cookies:
        yield plain_data.dumps([jar, request.url, request.cookies, None])
    for header in response.headers.getlist("Set-Cookie"):
        yield plain_data.dumps([jar, request.url, None, header])


def latest_cookies(view: CrawlView, start: int) -> list[Any]:
    """Give the last setting of each cookie from the place `start` on, in crawl order. It blocks."""
    latest: dict[str, Any] = {}
    for _, lines in view.lines(COOKIES, start):
        for jar, url, own, header in map(plain_data.loads, lines):
            scope = _SCOPE.findall(header or b"")
            has_path = any(each.lower().startswith(b"path") for each in scope)
            folder = top_of(url) if has_path else url.partition("?")[0].rpartition("/")[0]
            key = repr([jar, folder, own, header and header.partition(b"=")[0], scope])
            latest.pop(key, None)
            latest[key] = jar, url, own, header
    return list(latest.values())


def put_cookies(middleware: CookiesMiddleware, cookies: list[Any]) -> None:
    """The middleware sees them as it did the first time, and so applies its own rules."""
    for jar, url, own, header in cookies:
        request = Request(url, cookies=own, meta={"cookiejar": jar})
        if own:
            middleware.process_request(request)
        else:
            middleware.process_response(request, Response(url, headers={"Set-Cookie": header}))
