from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from spidey_project.engine.page_session import PageSession, page_of
from spidey_project.engine.session import session_of


class LinksMiddleware:
    """The spider middleware nearest the engine. It commits the Requests that come of a page with that page."""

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
                self._session.add_request(page, output)
            else:
                yield output
        if page and self._session.parse:
            # No row of this page will take it through the processors' pipeline.
            await page.process()
