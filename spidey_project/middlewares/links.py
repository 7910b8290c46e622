from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from spidey_project.base.errors import SpideyError
from spidey_project.engine.page_session import PageSession, page_of
from spidey_project.engine.session import session_of

# What a Request can say besides its URL. The store keeps none of it.
_UNKEPT = ("body", "cb_kwargs", "cookies", "dont_filter", "errback", "flags", "headers", "meta", "priority")


class LinksMiddleware:
    """The spider middleware nearest the engine. It turns the Requests that come of a page into links of that page."""

    def __init__(self, session: PageSession) -> None:
        self._session = session

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        session = session_of(crawler)
        if isinstance(session, PageSession) and session.may_gain_links:
            return cls(session)
        raise NotConfigured

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        page = page_of(response.request)
        async for output in result:
            if page and isinstance(output, Request):
                self._check(output)
                page.add_link(output.url)
            else:
                yield output
        if page and self._session.parse:
            # No row of this page will take it through the processors' pipeline.
            await page.process()

    def _check(self, request: Request) -> None:
        unkept = [name for name in _UNKEPT if getattr(request, name)]
        if request.callback not in (None, self._session.parse):
            unkept.insert(0, "callback")
        if request.method != "GET":
            unkept.insert(0, f"method {request.method}")
        if not request.url.lower().startswith(("http://", "https://")):
            unkept.insert(0, "scheme")
        if unkept:
            raise SpideyError(
                f"Spidey can't honour the {', '.join(unkept)} of the Request for {request.url}; "
                "yield a plain GET, or use an ordinary spider"
            )
