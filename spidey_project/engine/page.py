"""One claimed page, from its answer to its commit: answer, facts, values, result."""

from collections.abc import Awaitable, Callable
from functools import partial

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
from spidey_project.base.net.responses import Answer, ContentType
from spidey_project.base.net.urls import resolve, without_fragment
from spidey_project.download.budget import Share
from spidey_project.download.halt import Halted
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.pump import Pump
from spidey_project.items import PageItem
from spidey_project.plan import jobs
from spidey_project.plan.jobs import Lease, Outcome, Result, State
from spidey_project.plan.reading import Facts
from spidey_project.plan.requests import Wish
from spidey_project.processors.keeping import own_values
from spidey_project.readers.capped.pool import HTML_CAP
from spidey_project.readers.documents import Document, ParsedResponse, Part, Reference, distinct, pieces_of, size_of
from spidey_project.readers.registry import read_document, readable_parts
from spidey_project.store.packing import compress, pack

# It adds what only the source of an answer knows.
Amend = Callable[[Document], Awaitable[None]]


class PageWork:
    """The one owner of a claimed page. It is read, processed and committed, and may fail at any step."""

    def __init__(self, pump: Pump, assignment: Assignment, lease: Lease) -> None:
        self.job = lease.job
        self.assignment = assignment
        self.outcome = Outcome()
        self.share = Share()
        self._pump = pump
        self._lease = lease
        self._document: Document | None = None
        # What the processors have yet to see.
        self._unprocessed: ParsedResponse | None = None
        self._added_links: dict[str, None] = {}
        self._wishes: list[str] = []
        self._values: dict[str, bytes] = {}

    @property
    def is_halted(self) -> bool:
        """Whether its crawl has stopped, so that it stays open in the store."""
        return self.assignment.policy.halt.is_set

    @property
    def awaits_processing(self) -> bool:
        return self._unprocessed is not None

    def wants_body(self, content_type: ContentType) -> bool:
        is_wanted = self.assignment.run.wants_bodies
        return self.assignment.reading.wants_body(self.job, content_type) if is_wanted is None else is_wanted

    def needs_loading(self, content_type: ContentType) -> bool:
        """Whether anything does more with the body than save it."""
        run = self.assignment.run
        if run.wants_bodies or self.assignment.reading.is_read(self.job, content_type):
            return True
        return any(each.wants_body(content_type) and not each.takes_pieces for each in run.processors.values())

    def row(self) -> PageItem:
        job, outcome = self.job, self.outcome
        error = str(outcome.error) if outcome.error else None
        return PageItem(job.url, job.depth, outcome.state.value, outcome.status, outcome.redirect_to or None, error)

    async def read(self, answer: Answer, amend: Amend | None = None) -> None:
        """Read an answer from the network. With `amend`, no earlier run's values are taken over."""
        job, reading, unchanged = self.job, self.assignment.reading, self.assignment.unchanged
        try:
            self.outcome = reading.outcome_of(job, answer)
            wanted = reading.wanted_parts(job, self.outcome, answer.headers.content_type)
            parts = readable_parts(answer.headers.content_type, wanted)
            if answer.body and not (amend or job.external):
                self.outcome = unchanged.with_inputs(self.outcome, answer.headers, parts)
                if earlier := unchanged.take_over(job, self.outcome):
                    self.take_values(*earlier)
                    return
            document = await self.parse(answer, parts)
            if amend:
                await amend(document)
            self.take(reading.facts_of(job, answer, self.outcome, wanted, document))
        except Exception as error:
            self.fail(error, Cause.PROCESSOR)

    async def parse(self, answer: Answer, parts: Part) -> Document:
        if not (parts and answer.body):
            return Document()
        header = answer.headers.get("content-type", "")
        parse = partial(self._pump.parsers.call, HTML_CAP, read_document, answer.body, self.job.address, header, parts)
        # A variable for the future would make a cycle with its error, and so keep the body until a collection.
        return await self.assignment.policy.halt.watch(parse())

    def take(self, facts: Facts) -> None:
        self.outcome, (status, headers, body, unloaded), self._document = facts
        if not self.job.external and (facts.document or self.assignment.sees_redirects):
            document, digest = facts.document or Document(), facts.outcome.digest or ""
            call = partial(self._pump.parsers.call, HTML_CAP)
            self._unprocessed = ParsedResponse(status, headers, body or b"", document, digest, unloaded, call)

    def take_values(self, outcome: Outcome, values: dict[str, bytes]) -> None:
        """Take what the processors have made of the page elsewhere."""
        self.outcome, self._values = outcome, values

    def add_link(self, url: str) -> None:
        """Add a link that no reader found. Raises ValueError if it is no URL."""
        if link := resolve(self.job.url, url):
            self._added_links[self.assignment.reading.rules.rewrite(link)] = None

    def add_request(self, wish: Wish) -> None:
        self._wishes.append(wish.line)

    async def process(self) -> None:
        """Apply the crawl's processors, once."""
        response, self._unprocessed = self._unprocessed, None
        if response is None:
            return
        if self._added_links:
            known = set(response.document.references.urls)
            response.document.references.extend(
                Reference(url, "", None) for url in self._added_links if url not in known
            )
        try:
            for name, processor in self.assignment.processors:
                if self.outcome.state is State.REDIRECTED and not processor.sees_redirects:
                    continue
                async with self.assignment.guard_for(name):
                    self._keep(name, await processor.apply(self.job.url, response))
                if processor.keeps_body(response) and jobs.PIECES not in self._values:
                    keys = await self.assignment.bodies.put_pieces(pieces_of(response), size_of(response))
                    self._values[jobs.PIECES] = pack(keys)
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
        self._document = self._unprocessed = None
        is_tolerated = self.assignment.run.config.tolerate_errors or self.job.external or state is State.BLOCKED
        if not (is_tolerated or isinstance(error, Halted)):
            self._pump.fail_crawl(self.assignment, error, self.job.url)

    def commit(self) -> None:
        """Hand the page to the pump, which commits pages in batches."""
        if self.outcome.state is State.READY or self.awaits_processing:
            self.fail(FetchError(Cause.DROPPED, "a Scrapy component dropped its request or item"), Cause.DROPPED)
        # A processor may have gone on with a page that failed.
        values = {} if self.outcome.error else self._values
        if self._document:
            if self._added_links:
                self._document.links = distinct(self._document.links, map(without_fragment, self._added_links))
            values |= own_values(self.job, self._document)
        if self._wishes and not self.outcome.error:
            values[jobs.REQUESTS] = compress("\n".join(self._wishes).encode())
        # A request can outlive its page, in a user's component or in a task's context.
        self._document, self._values = None, {}
        self.share.close()
        self._pump.finish(self.assignment, Result(self._lease, self.outcome, values))

    def _keep(self, name: str, value: object) -> None:
        run = self.assignment.run
        try:
            data = run.values.keep(name, run.processors[name], value)
        except SpideyError as error:
            # Every other page would fail in the same way.
            self._pump.fail_crawl(self.assignment, error)
            raise
        if data:
            self._values[name] = compress(data)
