"""What a page in the browser may load, and fetching it by way of the crawl's own middlewares."""

import asyncio
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from scrapy.core.engine import ExecutionEngine
from scrapy.exceptions import IgnoreRequest

from spidey_project.base.errors import Cause, FetchError
from spidey_project.base.net.responses import ContentType, is_success
from spidey_project.base.net.urls import WEB_SCHEMES, host_of
from spidey_project.download.halt import Halted
from spidey_project.download.responses import header_pairs
from spidey_project.download.visit import Purpose, Visit
from spidey_project.plan.scope import Scope

# Scripts and styles are kept for the next page, up to this size in all.
_KEPT_BYTES = 64_000_000
_KEPT_OVERHEAD = 2000
# The crawl sets these itself. A method override would turn a GET into a change.
_UNSENT_HEADERS = ("accept-", "if-", "range", "sec-", "user-agent", "x-http-method", "x-method-override")


class Kind(Enum):
    SCRIPT = auto()
    STYLE = auto()
    # What a script fetches.
    DATA = auto()
    # Images, fonts and media, of which only the status is wanted.
    ASSET = auto()


class Resource(NamedTuple):
    url: str
    kind: Kind
    method: str
    headers: Mapping[str, str]


class Answer(NamedTuple):
    # Zero if there was no answer, or no request.
    status: int = 0
    headers: Sequence[tuple[str, str]] = ()
    body: bytes = b""
    # How long the server took.
    seconds: float = 0
    error: FetchError | None = None
    # Why the page may lack something that a visitor would have.
    gap: str = ""

    @property
    def is_failure(self) -> bool:
        return self.error is not None or self.status >= 400


class Resources:
    """One crawl's."""

    def __init__(self, engine: ExecutionEngine, scope: Scope) -> None:
        self._engine = engine
        self._scope = scope
        self._kept: dict[tuple[str, Kind, str | None], asyncio.Task[Answer]] = {}
        self._kept_bytes = 0
        self._downloads: set[asyncio.Task[Answer]] = set()

    async def load(self, resource: Resource, page: Visit) -> Answer:
        refusal = self._refusal(resource)
        if refusal:
            return refusal
        # A server may allow another site's pages by their Origin.
        key = (resource.url, resource.kind, resource.headers.get("origin"))
        download = self._kept.get(key)
        if download is None:
            download = asyncio.create_task(self._download(resource, page))
            self._downloads.add(download)
            download.add_done_callback(self._downloads.discard)
            if resource.kind is not Kind.DATA:
                self._kept[key] = download
                download.add_done_callback(lambda done: self._keep_or_forget(key, done))
        # Scrapy can't take a request back, and other pages may be waiting for this one.
        answer = await asyncio.shield(download)
        return answer._replace(gap=self._gap(resource, answer))

    def _refusal(self, resource: Resource) -> Answer | None:
        url = resource.url
        if not url.startswith(WEB_SCHEMES):
            return Answer()
        if self._scope.forbids(url):
            is_needed = resource.kind in (Kind.SCRIPT, Kind.DATA) and not self._scope.excludes(url)
            if is_needed and self._scope.is_unsafe(url):
                return Answer(gap="it may change something, so only --follow-unsafe sends it")
            return Answer()
        is_reading = resource.method in ("GET", "HEAD")
        if self._scope.has_site(url):
            return None if is_reading else Answer(gap=f"a {resource.method} may change something, so it is never sent")
        if is_reading and resource.kind is Kind.DATA:
            return Answer(gap=f"it is outside the scope, which --allowed-domain {host_of(url)} would widen")
        if is_reading and resource.kind in (Kind.SCRIPT, Kind.STYLE):
            return None
        return Answer()

    def _gap(self, resource: Resource, answer: Answer) -> str:
        """The site's own 404 is no gap: a visitor meets it too, and it is sure to be a finding."""
        if resource.kind not in (Kind.SCRIPT, Kind.DATA) or not answer.is_failure:
            return ""
        if answer.error:
            return answer.error.detail
        if answer.status < 429 and self._scope.has_site(resource.url):
            return ""
        return f"it answered {answer.status}"

    async def _download(self, resource: Resource, page: Visit) -> Answer:
        wants_body = _no_body if resource.kind is Kind.ASSET else _is_finite
        # With the page, it waits out an outage as the page itself would.
        visit = Visit(page.policy, Purpose.RESOURCE, resource.url, wants_body, page=page.page, session=page.session)
        headers = {name: value for name, value in resource.headers.items() if not name.startswith(_UNSENT_HEADERS)}
        try:
            response = await self._engine.download_async(visit.request(method=resource.method, headers=headers))
        except FetchError as error:
            return Answer(seconds=page.policy.config.timeout if error.cause is Cause.TIMEOUT else 0, error=error)
        except (Halted, IgnoreRequest):
            return Answer(error=FetchError(Cause.DROPPED, "a Scrapy component dropped its request"))
        return Answer(response.status, header_pairs(response), response.body, response.meta.get("download_latency", 0))

    def _keep_or_forget(self, key: tuple[str, Kind, str | None], download: asyncio.Task[Answer]) -> None:
        if not download.cancelled() and not download.exception() and is_success(download.result().status):
            size = len(download.result().body) + _KEPT_OVERHEAD
            if self._kept_bytes + size <= _KEPT_BYTES:
                self._kept_bytes += size
                return
        del self._kept[key]


def _no_body(content_type: ContentType) -> bool:
    return False


def _is_finite(content_type: ContentType) -> bool:
    return content_type != "text/event-stream"
