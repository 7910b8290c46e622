"""A crawl's cookies. Each is committed with the job that was given it, and every worker puts it in its own jars."""

import re
import time
from collections.abc import Iterator
from operator import itemgetter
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
        yield plain_data.dumps([time.time(), jar, request.url, request.cookies, None])
    for header in response.headers.getlist("Set-Cookie"):
        yield plain_data.dumps([time.time(), jar, request.url, None, header])


def latest_cookies(view: CrawlView, start: int) -> list[Any]:
    """Give the newest setting of each cookie from the place `start` on, oldest first. It blocks.

    Crawl order would put a session's old cookie in place of the one that has replaced it.
    """
    latest: dict[str, Any] = {}
    for _, lines in view.lines(COOKIES, start):
        for when, jar, url, own, header in map(plain_data.loads, lines):
            scope = _SCOPE.findall(header or b"")
            has_path = any(each.lower().startswith(b"path") for each in scope)
            folder = top_of(url) if has_path else url.partition("?")[0].rpartition("/")[0]
            key = repr([jar, folder, own, header and header.partition(b"=")[0], scope])
            if key not in latest or latest[key][0] <= when:
                latest[key] = when, jar, url, own, header
    return sorted(latest.values(), key=itemgetter(0))


def put_cookies(middleware: CookiesMiddleware, cookies: list[Any]) -> None:
    """The middleware sees them as it did the first time, and so applies its own rules."""
    for _, jar, url, own, header in cookies:
        request = Request(url, cookies=own, meta={"cookiejar": jar})
        if own:
            middleware.process_request(request)
        else:
            middleware.process_response(request, Response(url, headers={"Set-Cookie": header}))
