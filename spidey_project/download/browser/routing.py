"""Answering every request of one tab.

It speaks the DevTools protocol, since Playwright's own routing lets a redirect go to the network.
"""

import asyncio
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from spidey_project.base.errors import Cause
from spidey_project.base.net.responses import is_success
from spidey_project.base.net.urls import WEB_SCHEMES, origin_of, without_fragment
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.download.browser.resources import Answer, Kind, Resource, Resources
from spidey_project.download.visit import Visit

MOST_REQUESTS = 2000

Event = Mapping[str, Any]

# Any other type is refused: beacons, event streams, prefetches and the icon.
_KINDS = {
    "Script": Kind.SCRIPT,
    "Stylesheet": Kind.STYLE,
    "XHR": Kind.DATA,
    "Fetch": Kind.DATA,
    "Image": Kind.ASSET,
    "Font": Kind.ASSET,
    "Media": Kind.ASSET,
}
_HEADER_LINE = re.compile(r"[\w!#$%&'*+.^`|~-]+: [^\x00\r\n]*", re.ASCII)
_OF_THE_EXCHANGE = frozenset({"content-length", "content-encoding", "transfer-encoding"})
_REFUSED = Answer()
# With this status a browser stays on the page that it has.
_STAY = Answer(204)
# An image that failed would set off the page's fallbacks.
_PIXEL = Answer(
    200,
    [("Content-Type", "image/gif"), ("Access-Control-Allow-Origin", "*")],
    b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"),
)


class Routing:
    def __init__(self, devtools: CDPSession, resources: Resources, page: Visit, document: Answer) -> None:
        """`document` is the page itself, which has been downloaded already."""
        # Each by the URL that the page asked for, before any redirect.
        self.loaded: set[str] = set()
        self.failed: dict[str, Answer] = {}
        self.leaves_to = ""
        self.has_gaps = False
        self._requests = 0
        self.scripts = 0
        # For each batch of data that was waited for, the time of its slowest.
        self.seconds_on_data = 0.0
        self._devtools = devtools
        self._resources = resources
        self._page = page
        self._document = document
        self._main_frame: str | None = None
        self._first_urls: dict[str, str] = {}
        self._answering: list[asyncio.Task[None]] = []
        self._slowest = 0.0
        # The requests that the page has begun and not yet had. It tells of them before they can be routed.
        self._awaited: set[str] = set()
        self._has_news = False

    async def start(self) -> None:
        self._devtools.on("Fetch.requestPaused", self._on_request)
        self._devtools.on("Network.requestWillBeSent", self._on_begun)
        self._devtools.on("Network.responseReceived", self._on_headers)
        self._devtools.on("Network.loadingFinished", self._on_ended)
        self._devtools.on("Network.loadingFailed", self._on_ended)
        await self._devtools.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        await self._devtools.send("Fetch.enable")

    def stop(self) -> None:
        self._devtools.remove_listener("Fetch.requestPaused", self._on_request)
        for task in self._answering:
            task.cancel()

    @property
    def is_answering(self) -> bool:
        return not all(task.done() for task in self._answering)

    async def catch_up(self) -> bool:
        """Wait for the requests so far, and tell whether the network has been quiet since the last call."""
        is_quiet = not (self._has_news or self._answering or self._awaited)
        self._has_news = False
        batch = list(self._answering)
        await asyncio.gather(*batch)
        del self._answering[: len(batch)]
        self.seconds_on_data += self._slowest
        self._slowest = 0
        return is_quiet

    def _on_begun(self, event: Event) -> None:
        self._awaited.add(event["requestId"])

    def _on_headers(self, event: Event) -> None:
        # The body of a fetch has no end until the script reads it.
        if event["type"] == "Fetch":
            self._on_ended(event)

    def _on_ended(self, event: Event) -> None:
        self._awaited.discard(event["requestId"])
        self._has_news = True

    def _on_request(self, event: Event) -> None:
        self._requests += 1
        if self._requests <= MOST_REQUESTS:
            self._answering.append(asyncio.create_task(self._route(event)))
        else:
            self._warn_of_gap(event["request"]["url"], f"the page has made {MOST_REQUESTS:,} requests")

    async def _route(self, event: Event) -> None:
        answer = await self._answer(event)
        request = {"requestId": event["requestId"]}
        # The page may have given up on it.
        with suppress(Error):
            if not answer.status:
                await self._devtools.send("Fetch.failRequest", request | {"errorReason": "BlockedByClient"})
            else:
                await self._devtools.send("Fetch.fulfillRequest", request | _as_parameters(answer))

    async def _answer(self, event: Event) -> Answer:
        request, resource_type = event["request"], event["resourceType"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        if resource_type == "Document":
            return self._navigate(event)
        if "access-control-request-method" in headers:
            return _preflight(headers)
        if _is_worker(resource_type, request["url"], headers, self._page.url):
            resource_type = "Script"
        if resource_type not in _KINDS:
            return _REFUSED
        resource = Resource(request["url"], _KINDS[resource_type], request["method"], headers)
        first_url = self._first_urls.setdefault(event.get("networkId", event["requestId"]), resource.url)
        answer = await self._resources.load(resource, self._page)
        self._note(first_url, resource, answer)
        if resource.kind is not Kind.ASSET or answer.error or answer.status >= 300:
            return answer
        return _PIXEL if resource_type == "Image" else _REFUSED

    def _navigate(self, event: Event) -> Answer:
        """Only the page itself is opened. Its frames, and where it would go, are links."""
        if self._main_frame is None:
            self._main_frame = event["frameId"]
            return self._document
        request = event["request"]
        is_elsewhere = request["url"].startswith(WEB_SCHEMES) and request["url"] != without_fragment(self._page.url)
        if event["frameId"] == self._main_frame and request["method"] == "GET" and is_elsewhere:
            self.leaves_to = self.leaves_to or request["url"] + request.get("urlFragment", "")
        return _STAY

    def _note(self, first_url: str, resource: Resource, answer: Answer) -> None:
        if resource.kind is Kind.SCRIPT:
            self.scripts += 1
        if resource.kind is Kind.DATA:
            self._slowest = max(self._slowest, answer.seconds)
        if is_success(answer.status):
            self.loaded.add(first_url)
        elif answer.is_failure and not _may_be_long_poll(resource, answer):
            self.failed[first_url] = answer
        if answer.gap:
            self._warn_of_gap(resource.url, answer.gap)

    def _warn_of_gap(self, url: str, cause: str) -> None:
        self.has_gaps = True
        message = (
            f"{self._page.url} was rendered without {url.partition('?')[0][:200]}: {cause}; it may lack links, "
            "and its anchors were not checked. If no page needs that URL, leave it out with --exclude"
        )
        self._page.policy.warn(CrawlWarning("not-loaded", message, origin_of(url)))


def _may_be_long_poll(resource: Resource, answer: Answer) -> bool:
    return resource.kind is Kind.DATA and answer.error is not None and answer.error.cause is Cause.TIMEOUT


def _is_worker(resource_type: str, url: str, headers: Mapping[str, str], page_url: str) -> bool:
    """A worker's script has no type of its own. Unlike the icon, it accepts anything."""
    return resource_type == "Other" and headers.get("accept") == "*/*" and origin_of(url) == origin_of(page_url)


def _preflight(headers: Mapping[str, str]) -> Answer:
    """Consent to anything, since the request that follows is judged like any other."""
    allowed = {
        "Origin": headers.get("origin", "*"),
        "Methods": headers["access-control-request-method"],
        "Headers": headers.get("access-control-request-headers", ""),
        "Credentials": "true",
    }
    return Answer(204, [(f"Access-Control-Allow-{name}", value) for name, value in allowed.items()])


def _as_parameters(answer: Answer) -> dict[str, Any]:
    headers = [
        {"name": name, "value": value}
        for name, value in answer.headers
        if name.lower() not in _OF_THE_EXCHANGE and _HEADER_LINE.fullmatch(f"{name}: {value}")
    ]
    return {
        "responseCode": answer.status,
        # Chromium wants one for a status that it does not know.
        "responsePhrase": "-",
        "responseHeaders": headers,
        "body": b64encode(answer.body).decode(),
    }
