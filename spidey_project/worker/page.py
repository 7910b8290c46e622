"""One claimed page, from its request to its commit."""

import asyncio
from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response

from spidey_project.download.budget import Share
from spidey_project.download.halt import Halted
from spidey_project.download.responses import HEADERS_ONLY, LinkedResponse, RenderedResponse, headers_of
from spidey_project.download.visit import Purpose, Visit, has_visit, visit_of
from spidey_project.errors import (
    BLOCKING_CAUSES,
    Cause,
    CrawlError,
    FetchError,
    OutputError,
    SpideyError,
    StoreError,
    blame,
)
from spidey_project.items import PageItem
from spidey_project.net.responses import REDIRECT_STATUSES, ContentType, Headers
from spidey_project.net.urls import resolve, without_fragment, without_params
from spidey_project.plan.jobs import BODIES, LINKS, SIGNS, UNSAFE_LINKS, Lease, Outcome, State
from spidey_project.plan.outcomes import fetched, redirected
from spidey_project.readers.documents import Document, ParsedResponse, Reference
from spidey_project.readers.registry import readable_parts
from spidey_project.store.packing import compress
from spidey_project.worker.assignment import Assignment
from spidey_project.worker.parsers import Parsers
from spidey_project.worker.pump import Pump
from spidey_project.worker.rendered import complete_rendered


class PageWork:
    """The one owner of a claimed page. It is read, processed and committed, and may fail at any step."""

    def __init__(self, pump: Pump, assignment: Assignment, lease: Lease) -> None:
        self.job = lease.job
        self.outcome = Outcome()
        self._pump = pump
        self._assignment = assignment
        self._lease = lease
        self._ignored_params = assignment.run.config.ignore_param
        # None unless it is a page of the site that was fetched.
        self._response: ParsedResponse | None = None
        self._added_links: dict[str, None] = {}
        self._known_references: set[str] | None = None
        self._values: dict[str, bytes] = {}
        self._is_processed = False
        self._share = Share()

    @property
    def is_halted(self) -> bool:
        """Whether its crawl has stopped, so that it stays open in the store."""
        return self._assignment.policy.halt.is_set

    @property
    def is_success(self) -> bool:
        return self._response is not None and self._response.is_success

    @property
    def awaits_processing(self) -> bool:
        return self._response is not None and not self._is_processed

    def request(self, depth_priority: int, **callbacks: Callable[..., Any]) -> Request:
        job, assignment = self.job, self._assignment
        purpose = Purpose.EXTERNAL_LINK if job.external else Purpose.PAGE
        wants_body = _no_body if job.external else assignment.wants_body
        visit = Visit(assignment.policy, purpose, job.url, wants_body, job.cookies, self, self._share)
        request = visit.request(priority=-job.depth * depth_priority, **callbacks)
        request.meta["depth"] = job.depth
        return request

    def row(self) -> PageItem:
        job, outcome = self.job, self.outcome
        error = str(outcome.error) if outcome.error else None
        return PageItem(job.url, job.depth, outcome.state.value, outcome.status, outcome.redirect_to or None, error)

    async def read(self, response: Response, parsers: Parsers) -> None:
        status, headers = response.status, headers_of(response)
        try:
            if status in REDIRECT_STATUSES and "location" in headers:
                self.outcome = self._redirect(status, headers)
                return
            self.outcome = fetched(status, headers, None if HEADERS_ONLY in response.flags else response.body)
            if not self.job.external:
                document = await self._document(response, headers.get("content-type", ""), parsers)
                self._response = ParsedResponse(status, headers, response.body, document)
        except Exception as error:
            self.fail(error, Cause.PROCESSOR)

    def add_link(self, url: str) -> None:
        """Add a link that no reader found. Raises ValueError if it is no URL."""
        link = resolve(self.job.url, url)
        if not (link and self._response):
            return
        link = without_params(link, self._ignored_params)
        self._added_links[without_fragment(link)] = None
        references = self._response.document.references
        if self._known_references is None:
            self._known_references = {reference.url for reference in references}
        if link not in self._known_references:
            self._known_references.add(link)
            references.append(Reference(link, "", None))

    async def process(self) -> None:
        """Apply the crawl's processors, once."""
        response = self._response
        if response is None or self._is_processed:
            return
        self._is_processed = True
        try:
            async with self._assignment.policy.halt.guard():
                for name, processor in self._assignment.processors:
                    self._keep(name, await processor.apply(self.job.url, response))
                    if processor.keeps_body(response):
                        self._values[BODIES] = await asyncio.to_thread(compress, response.body)
        except Exception as error:
            self.fail(error, Cause.PROCESSOR)

    def fail(self, error: BaseException, cause: Cause) -> None:
        """Make the page failed or blocked, or stop its crawl. `cause` is for errors that name none."""
        if isinstance(error, CrawlError | OutputError | StoreError):
            self._pump.fail_crawl(self._assignment, error)
        if self.outcome.error:
            return
        status, detail = self.outcome.status, blame(error)
        if isinstance(error, FetchError):
            cause, status, detail = error.cause, error.status or status, error.detail
        state = State.BLOCKED if cause in BLOCKING_CAUSES else State.FAILED
        self.outcome = Outcome(state, status, error=cause, detail=detail[:1000])
        self._response = None
        is_tolerated = self._assignment.run.config.tolerate_errors or self.job.external or state is State.BLOCKED
        if not (is_tolerated or isinstance(error, Halted)):
            self._pump.fail_crawl(self._assignment, error, self.job.url)

    def commit(self) -> None:
        """Hand the page to the pump, which commits pages in batches."""
        if self.outcome.state is State.READY or self.awaits_processing:
            self.fail(FetchError(Cause.DROPPED, "a Scrapy component dropped its request or item"), Cause.DROPPED)
        values = self._values | self._own_values(self._response.document) if self._response else {}
        # A request can outlive its page, in a user's component or in a task's context.
        self._response = None
        self._values = {}
        self._share.close()
        self._pump.finish(self._assignment, self._lease, self.outcome, values)

    def _redirect(self, status: int, headers: Headers) -> Outcome:
        outcome = redirected(self.job.url, status, headers)
        is_secret = self._assignment.policy.is_secret
        return outcome._replace(cookies=tuple(each for each in outcome.cookies if not is_secret(each.header)))

    async def _document(self, response: Response, header: str, parsers: Parsers) -> Document:
        parts = self._assignment.parts_of(response.status, self.job.depth) & readable_parts(ContentType.parse(header))
        document = Document()
        if parts and response.body:
            document = await parsers.read(self.job.url, response.body, header, parts, self._assignment.policy.halt)
        if isinstance(response, LinkedResponse):
            document.links = "\n".join(response.links)
        if isinstance(response, RenderedResponse):
            await complete_rendered(document, response, self._assignment, parsers)
        if self._ignored_params:
            document.drop_params(self._ignored_params)
        return document

    def _keep(self, name: str, value: object) -> None:
        run = self._assignment.run
        try:
            data = run.values.keep(name, run.processors[name], value)
        except SpideyError as error:
            # Every other page would fail in the same way.
            self._pump.fail_crawl(self._assignment, error)
            raise
        if data:
            self._values[name] = data

    def _own_values(self, document: Document) -> dict[str, bytes]:
        """What the planner and the reports need of the page, whichever processors run."""
        links = document.links
        if self._added_links:
            links = "\n".join(dict.fromkeys(filter(None, links.split("\n"))) | self._added_links)
        lines = {LINKS: links, UNSAFE_LINKS: document.unsafe_links, SIGNS: "\n".join(document.signs)}
        return {name: compress(text.encode()) for name, text in lines.items() if text}


def page_of(request: Request | None) -> PageWork | None:
    """The page that waits for this request, unless the request is a component's own."""
    page: PageWork | None = visit_of(request).page if request and has_visit(request) else None
    return page


def _no_body(content_type: ContentType) -> bool:
    return False
