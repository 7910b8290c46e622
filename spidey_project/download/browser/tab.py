"""One page in the browser, from its opening until it has stopped changing."""

import asyncio
from collections.abc import Awaitable
from importlib.resources import files
from typing import Any, TypeVar

from playwright.async_api import Page
from scrapy.http import Response

from spidey_project.base import quirks
from spidey_project.base.errors import Cause, FetchError, too_large
from spidey_project.download.browser.resources import Answer, Resources
from spidey_project.download.browser.routing import Routing
from spidey_project.download.responses import RenderedResponse, header_pairs
from spidey_project.download.visit import Visit
from spidey_project.readers.rendered import Rendering

T = TypeVar("T")

# A look takes a fifth of a second. A page that is still changing after this many is read as it is.
_MOST_LOOKS = 25
_WATCH = files(__package__).joinpath("watch.js").read_text()
_SNAPSHOT = files(__package__).joinpath("snapshot.js").read_text()


async def render(page: Page, *, visit: Visit, served: Response, resources: Resources) -> RenderedResponse:
    """Raises FetchError if the page hangs or grows too large, and Playwright's Error if it crashes."""
    config = visit.policy.config
    document = Answer(served.status, header_pairs(served), served.body)
    routing = Routing(await page.context.new_cdp_session(page), resources, visit, document)
    await page.add_init_script(_WATCH)
    await routing.start()
    tab = _Tab(page, routing, config.timeout)
    try:
        await tab.unless_hung(page.goto(visit.url, wait_until="commit", timeout=0))
        await tab.settle()
        limit = visit.policy.max_rendered_size
        snapshot = await tab.unless_hung(page.evaluate(_SNAPSHOT, {"url": visit.url, "limit": limit}))
    finally:
        routing.stop()
    if len(snapshot["html"]) > limit:
        raise too_large(limit, served.status)
    return _response(visit.url, served, snapshot, routing)


class _Tab:
    def __init__(self, page: Page, routing: Routing, timeout: float) -> None:
        self._page = page
        self._routing = routing
        self._timeout = timeout

    async def settle(self) -> None:
        """Wait until neither the page nor its network does anything, or it is plain that they never will stop."""
        routing = self._routing
        looks = 0
        while looks < _MOST_LOOKS and routing.seconds_on_data < self._timeout:
            scripts = routing.scripts
            is_page_quiet = await self._look()
            if await routing.catch_up() and is_page_quiet:
                return
            # Modules may import each other to any depth.
            if routing.scripts == scripts:
                looks += 1
        await self._look()

    async def unless_hung(self, call: Awaitable[T]) -> T:
        """The time that the page spends waiting for its requests, and so for politeness, does not count."""
        task = asyncio.ensure_future(call)
        try:
            while True:
                was_waiting = self._routing.is_answering
                await asyncio.wait([task], timeout=self._timeout)
                if task.done():
                    return task.result()
                if not (was_waiting or self._routing.is_answering):
                    raise FetchError(Cause.NOT_RENDERED, f"its scripts hung the browser for {self._timeout:g} s")
        finally:
            task.cancel()

    async def _look(self) -> bool:
        return bool(await self.unless_hung(self._page.evaluate("__spideyLook()")))


def _response(url: str, served: Response, snapshot: dict[str, Any], routing: Routing) -> RenderedResponse:
    status, body = served.status, snapshot["html"].encode()
    failed = sorted(routing.failed)
    if snapshot["isDocsify"]:
        failed = quirks.real_failures(failed, routing.loaded, has_fallbacks=snapshot["hasFallbacks"])
        if any(routing.failed[each].status == 404 and quirks.is_file_of_route(each, url) for each in failed):
            # So that the links to it, which are what needs the edit, are findings.
            status = 404
    headers = served.headers.copy()
    headers["Content-Type"] = "text/html; charset=utf-8"
    headers["Content-Length"] = str(len(body))
    rendering = Rendering(failed, routing.leaves_to, routing.has_gaps, has_query_anchors=snapshot["isDocsify"])
    return RenderedResponse(url, status, headers, body, served=served, rendering=rendering)
