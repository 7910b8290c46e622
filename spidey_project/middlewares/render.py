import re
from functools import partial
from typing import TYPE_CHECKING, Self
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidey_project.base.errors import FetchError, too_large
from spidey_project.base.net.urls import without_fragment
from spidey_project.download.browser.resources import Resources
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import headers_of, is_html_page
from spidey_project.download.visit import Purpose, Visit, visit_of
from spidey_project.options.settings import setting
from spidey_project.spider_settings import user_settings
from spidey_project.spiders.spidey import only_if

if TYPE_CHECKING:
    from spidey_project.download.browser.chromium import Chromium


class RenderMiddleware:
    """With `render`, it gives each HTML page as a browser has it once its scripts have run.

    The page has been downloaded like any other, and so is all that it loads: every rule of the crawl holds for them.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._chromium: Chromium | None = None
        self._resources: WeakKeyDictionary[FetchPolicy, Resources] = WeakKeyDictionary()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        only_if(crawler, lambda run: run.config.render)
        middleware = cls(crawler)
        crawler.signals.connect(middleware.spider_closed, signals.spider_closed)
        return middleware

    def process_request(self, request: Request) -> Request | None:
        """A route is for the browser alone. The cache and robots.txt know only its document."""
        if "#" in request.url and _is_rendered(visit_of(request)):
            return request.replace(url=without_fragment(request.url))
        return None

    async def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if not (_is_rendered(visit) and _runs_scripts(response)):
            return response
        if len(response.body) > visit.policy.max_rendered_size:
            raise too_large(visit.policy.max_rendered_size, response.status)
        try:
            async with visit.policy.halt.guard():
                return await self._render(visit, response)
        except FetchError as error:
            raise FetchError(error.cause, error.detail, response.status) from None

    async def spider_closed(self) -> None:
        if self._chromium:
            await self._chromium.close()

    async def _render(self, visit: Visit, response: Response) -> Response:
        # Playwright is an extra.
        from spidey_project.download.browser.chromium import Chromium
        from spidey_project.download.browser.tab import render

        policy = visit.policy
        assert policy.scope
        if self._chromium is None:
            self._chromium = Chromium(setting(user_settings(self._crawler.settings), "SPIDEY_CHROMIUM"))
        resources = self._resources.setdefault(policy, Resources(self._crawler.engine, policy.scope))
        return await self._chromium.in_new_tab(partial(render, visit=visit, served=response, resources=resources))


def _is_rendered(visit: Visit) -> bool:
    return visit.policy.config.render and visit.purpose in (Purpose.PAGE, Purpose.SESSION_CHECK)


def _runs_scripts(response: Response) -> bool:
    """A browser saves an attachment, and runs nothing in a page that its server has put in a sandbox."""
    headers = headers_of(response)
    if headers.get("content-disposition", "").lower().startswith("attachment"):
        return False
    directives = [each.split() for each in re.split("[;,]", headers.get("content-security-policy", "").lower())]
    sandboxes = [words for words in directives if words[:1] == ["sandbox"]]
    return is_html_page(response) and all("allow-scripts" in words for words in sandboxes)
