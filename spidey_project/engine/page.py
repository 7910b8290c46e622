"""One claimed page, from its request to its commit."""

import asyncio
from collections.abc import Awaitable, Callable

from spidey_project.base.errors import (
    BLOCKING_CAUSES,
    Cause,
    CrawlError,
    FetchError,
    OutputError,
    SpideyError,
    StoreError,
    blame,
)
from spidey_project.base.net.file_urls import is_file
from spidey_project.base.net.responses import REDIRECT_STATUSES, Answer, ContentType, Headers, is_success
from spidey_project.base.net.urls import remapped, resolve, without_fragment
from spidey_project.download.budget import Share
from spidey_project.download.halt import Halted
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.finished import Finished
from spidey_project.engine.own_values import own_values
from spidey_project.engine.parsers import Parsers
from spidey_project.engine.pump import Pump
from spidey_project.items import PageItem
from spidey_project.plan.folders import BARE_FOLDER, README_HEADER
from spidey_project.plan.jobs import BODIES, Lease, Outcome, State
from spidey_project.plan.outcomes import fetched, fetched_by_digest, is_walled, redirected
from spidey_project.readers.documents import Document, ParsedResponse, Part, Reference, Sign, joined
from spidey_project.readers.headers import add_header_links
from spidey_project.readers.pdf import PDF
from spidey_project.readers.registry import readable_parts
from spidey_project.store.packing import compress

Amend = Callable[[Document], Awaitable[None]]


class PageWork:
    """The one owner of a claimed page. It is read, processed and committed, and may fail at any step."""

    def __init__(self, pump: Pump, assignment: Assignment, lease: Lease) -> None:
        self.job = lease.job
        self.outcome = Outcome()
        self._pump = pump
        self.assignment = assignment
        self._lease = lease
        # None unless its body was read.
        self._document: Document | None = None
        # None unless it is a page of the site that was fetched.
        self._response: ParsedResponse | None = None
        self._added_links: dict[str, None] = {}
        self._known_references: set[str] | None = None
        # The pump compresses the plain ones.
        self._plain_values: dict[str, bytes] = {}
        self._packed_values: dict[str, bytes] = {}
        self._earlier = assignment.unchanged.take(lease.job)
        # Whether it has the last run's values, and so needs no reading.
        self.is_taken_over = False
        self._is_processed = False
        self.share = Share()

    @property
    def is_halted(self) -> bool:
        """Whether its crawl has stopped, so that it stays open in the store."""
        return self.assignment.policy.halt.is_set

    @property
    def is_success(self) -> bool:
        return self._response is not None and self._response.is_success

    @property
    def awaits_processing(self) -> bool:
        return self._response is not None and not self._is_processed

    def wants_body(self, content_type: ContentType) -> bool:
        return self.assignment.reading.wants_body(self.job, content_type)

    def row(self) -> PageItem:
        job, outcome = self.job, self.outcome
        error = str(outcome.error) if outcome.error else None
        return PageItem(job.url, job.depth, outcome.state.value, outcome.status, outcome.redirect_to or None, error)

    async def read(self, answer: Answer, parsers: Parsers, amend: Amend | None = None) -> None:
        """`amend` adds what only the source of the answer knows. With it, no earlier run's values are taken over."""
        status, headers, body = answer
        try:
            if status in REDIRECT_STATUSES and "location" in headers:
                self.outcome = self._redirect(status, headers)
                if not self.job.external and any(each.sees_redirects for _, each in self.assignment.processors):
                    self._response = ParsedResponse(status, headers)
                return
            self.outcome = fetched(status, headers, body)
            wanted = self._wanted_parts(self.outcome, headers.content_type)
            if body and not (amend or self.job.external):
                self.outcome = self._with_inputs(self.outcome, headers, wanted)
                if self._takes_over(self.outcome):
                    return
            self._document = await self._read_document(answer, wanted, parsers, amend)
            if self._document and not self.job.external:
                self.outcome = self.outcome._replace(text_digest=self._document.text_digest, gist=self._document.gist)
                self._response = ParsedResponse(status, headers, body or b"", self._document, parsers.call)
        except Exception as error:
            self.fail(error, Cause.PROCESSOR)

    def does_without_body(self, status: int, headers: Headers, digest: str) -> bool:
        """Take the last run's values if the cached answer, whose body has this digest, is the one that it read."""
        if self._earlier is None or not is_success(status) or not self.wants_body(headers.content_type):
            return False
        outcome = fetched_by_digest(status, headers, digest)
        wanted = self._wanted_parts(outcome, headers.content_type)
        return self._takes_over(self._with_inputs(outcome, headers, wanted))

    def add_link(self, url: str) -> None:
        """Add a link that no reader found. Raises ValueError if it is no URL."""
        link = resolve(self.job.url, url)
        if not (link and self._response):
            return
        link = self.assignment.link_rules.rewrite(link)
        self._added_links[without_fragment(link)] = None
        references = self._response.document.references
        if self._known_references is None:
            self._known_references = set(references.urls)
        if link not in self._known_references:
            self._known_references.add(link)
            references.extend([Reference(link, "", None)])

    async def process(self) -> None:
        """Apply the crawl's processors, once."""
        response = self._response
        if response is None or self._is_processed:
            return
        self._is_processed = True
        try:
            async with self.assignment.policy.halt.guard():
                for name, processor in self.assignment.processors:
                    if self.outcome.state is State.REDIRECTED and not processor.sees_redirects:
                        continue
                    self._keep(name, await processor.apply(self.job.url, response))
                    if processor.keeps_body(response):
                        self._packed_values[BODIES] = await asyncio.to_thread(compress, response.body)
        except Exception as error:
            self.fail(error, Cause.PROCESSOR)

    def fail(self, error: BaseException, cause: Cause) -> None:
        """Make the page failed or blocked, or stop its crawl. `cause` is for errors that name none."""
        if isinstance(error, CrawlError | OutputError | StoreError):
            self._pump.fail_crawl(self.assignment, error)
        if self.outcome.error:
            return
        status, detail = self.outcome.status, blame(error)
        if isinstance(error, FetchError):
            cause, status, detail = error.cause, error.status or status, error.detail
        state = State.BLOCKED if cause in BLOCKING_CAUSES else State.FAILED
        self.outcome = Outcome(state, status, error=cause, detail=detail[:1000])
        self._response = None
        self._document = None
        self.is_taken_over = False
        is_tolerated = self.assignment.run.config.tolerate_errors or self.job.external or state is State.BLOCKED
        if not (is_tolerated or isinstance(error, Halted)):
            self._pump.fail_crawl(self.assignment, error, self.job.url)

    def commit(self) -> None:
        """Hand the page to the pump, which commits pages in batches."""
        if self.outcome.state is State.READY or self.awaits_processing:
            self.fail(FetchError(Cause.DROPPED, "a Scrapy component dropped its request or item"), Cause.DROPPED)
        plain, packed = self._plain_values, self._packed_values
        if not (self._response or self.is_taken_over):
            # It failed, though a processor may have gone on with it.
            plain, packed = {}, {}
        if self._document:
            self._document.links = joined(self._document.links, list(self._added_links))
            plain |= own_values(self.job, self._document)
        # A request can outlive its page, in a user's component or in a task's context.
        self._response = None
        self._document = None
        self._earlier = None
        self._plain_values, self._packed_values = {}, {}
        self.share.close()
        self._pump.finish(self.assignment, Finished(self._lease, self.outcome, plain, packed))

    def _redirect(self, status: int, headers: Headers) -> Outcome:
        outcome = redirected(self.job.address, status, headers)
        if self.assignment.run.config.remap:
            outcome = outcome._replace(location=remapped(outcome.location or "", self.assignment.run.config.remap))
        is_secret = self.assignment.policy.is_secret
        return outcome._replace(cookies=tuple(each for each in outcome.cookies if not is_secret(each.header)))

    def _wanted_parts(self, outcome: Outcome, content_type: ContentType) -> Part:
        if is_walled(outcome):
            # A challenge's links and words are not the site's.
            return Part.NONE
        return self.assignment.reading.wanted_parts(self.job, outcome.status or 0, content_type)

    def _with_inputs(self, outcome: Outcome, headers: Headers, wanted: Part) -> Outcome:
        """Add the digest by which this run and the next know an unchanged page."""
        parts = readable_parts(headers.content_type, wanted)
        return outcome._replace(inputs_digest=self.assignment.unchanged.inputs_digest(outcome, headers, parts))

    def _takes_over(self, outcome: Outcome) -> bool:
        earlier = self._earlier
        if not (outcome.inputs_digest and earlier and earlier.page.outcome.inputs_digest == outcome.inputs_digest):
            return False
        self.outcome = outcome._replace(text_digest=earlier.page.outcome.text_digest, gist=earlier.page.outcome.gist)
        self._packed_values = earlier.values
        self.is_taken_over = True
        return True

    async def _read_document(
        self, answer: Answer, wanted: Part, parsers: Parsers, amend: Amend | None
    ) -> Document | None:
        """Give None for an external link of which only the status is wanted."""
        job, assignment, headers = self.job, self.assignment, answer.headers
        header = headers.get("content-type", "")
        content_type = ContentType.parse(header)
        parts = readable_parts(content_type, wanted)
        if job.external and not parts:
            return None
        url = assignment.link_rules.reading_url(job.address)
        document = Document()
        if parts and answer.body:
            document = await parsers.read(url, answer.body, header, parts, assignment.policy.halt)
        elif Part.SIGNS in parts:
            document.signs.append(Sign.BLANK)
        if amend:
            await amend(document)
        if Part.MORE_LINKS in wanted:
            add_header_links(document, url, headers, wanted)
            if content_type == PDF and not parts:
                document.signs.append(Sign.NEEDS_PDF_EXTRA)
        assignment.link_rules.apply(job.address, document)
        if content_type == BARE_FOLDER and is_file(job.url):
            document.links = document.refresh_to = headers.get(README_HEADER, "")
        return document

    def _keep(self, name: str, value: object) -> None:
        run = self.assignment.run
        try:
            data = run.values.keep(name, run.processors[name], value)
        except SpideyError as error:
            # Every other page would fail in the same way.
            self._pump.fail_crawl(self.assignment, error)
            raise
        if data:
            self._plain_values[name] = data
