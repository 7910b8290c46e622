"""The spider side of a job: from a lease to a request, and from its response to an item."""

import asyncio

from scrapy import signals
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from spidey_project.download.halt import Halted
from spidey_project.download.visit import HEADERS_ONLY, Visit, headers_of
from spidey_project.errors import BLOCKING_CAUSES, Cause, FetchError, OutputError, StoreError, describe
from spidey_project.items import PageItem, PageWork
from spidey_project.net.responses import REDIRECT_STATUSES, ContentType, is_success
from spidey_project.plan.jobs import LINKS, Lease, Outcome, State
from spidey_project.plan.outcomes import fetched, redirected
from spidey_project.readers.documents import Document, ParsedResponse, Part
from spidey_project.spiders.base import BaseSpider
from spidey_project.store.packing import compress
from spidey_project.worker.assignment import Assignment
from spidey_project.worker.dispatcher import Dispatcher
from spidey_project.worker.parsers import Parsers, default_processes
from spidey_project.worker.pump import Pump
from spidey_project.worker.workloads import Workload


class PageSpider(BaseSpider):
    """Works through the jobs of a Workload. It yields no requests: links go to the store with their page."""

    frontier: Pump

    def work_on(self, workload: Workload) -> None:
        self.frontier = Pump(Dispatcher(self.membership), workload, self._release, self.most_requests)
        self._parsers = Parsers(self.settings.getint("SPIDEY_PARSERS", default_processes()))
        self.crawler.signals.connect(self._on_item_dropped, signals.item_dropped)
        self.crawler.signals.connect(self._on_item_error, signals.item_error)

    async def work(self) -> None:
        await self.frontier.run()
        await self._parsers.close()

    def stop(self) -> None:
        self.frontier.stop()

    def _release(self, assignment: Assignment, lease: Lease) -> None:
        job = lease.job
        if job.external:
            visit = Visit(assignment.policy, _no_body, cookies=job.cookies)
        else:
            visit = Visit(assignment.policy, assignment.wants_body, assignment.scope, job.cookies)
        work = {"work": PageWork(assignment, lease)}
        self.crawler.engine.crawl(
            visit.request(job.url, callback=self._parse_page, errback=self._on_error, cb_kwargs=work)
        )

    async def _parse_page(self, response: Response, work: PageWork) -> PageItem | None:
        try:
            await self._read(response, work)
        except Exception as error:
            self.fail(work, error)
        return self._item(work)

    def _on_error(self, failure: Failure) -> PageItem | None:
        work: PageWork = failure.request.cb_kwargs["work"]  # type: ignore[attr-defined]
        error = failure.value
        assert error is not None
        self.fail(work, error, Cause.DROPPED if isinstance(error, IgnoreRequest) else Cause.CONNECTION)
        return self._item(work)

    def _item(self, work: PageWork) -> PageItem | None:
        if work.lease.job.external or work.assignment.policy.halt.is_set:
            self.commit(work)
            return None
        return PageItem.of(work)

    async def _read(self, response: Response, work: PageWork) -> None:
        job, status, headers = work.lease.job, response.status, headers_of(response)
        if status in REDIRECT_STATUSES and "location" in headers:
            outcome = redirected(job.url, status, headers)
            is_secret = work.assignment.policy.is_secret
            work.outcome = outcome._replace(cookies=tuple(each for each in outcome.cookies if not is_secret(each.pair)))
            return
        work.outcome = fetched(status, headers, None if HEADERS_ONLY in response.flags else response.body)
        if not job.external:
            document = await self._document(response, headers.get("content-type", ""), work)
            if (archive := work.assignment.run.archive) and status == 200:
                document.links = "\n".join(await asyncio.to_thread(archive.links, job.url))
            work.response = ParsedResponse(status, headers, response.body, document)
            if document.links:
                work.values[LINKS] = compress(document.links.encode())

    async def _document(self, response: Response, header: str, work: PageWork) -> Document:
        content_type = ContentType.parse(header)
        parts = work.assignment.parts | Part.LINKS
        if not is_success(response.status):
            follows = response.status >= 400 and work.assignment.run.config.follow_error_pages
            parts &= (Part.LINKS | Part.REFERENCES) if follows else Part.NONE
        if content_type == "text/plain":
            parts &= Part.WORDS | Part.TEXT
        elif not content_type.is_html:
            parts = Part.NONE
        if not (parts and response.body):
            return Document()
        return await self._parsers.read(work.lease.job.url, response.body, header, parts, work.assignment.policy.halt)

    def fail(self, work: PageWork, error: BaseException, cause: Cause = Cause.PROCESSOR) -> None:
        """Make the page failed or blocked, or stop its crawl. `cause` is for errors that name none."""
        job, status, detail = work.lease.job, work.outcome.status, describe(error)
        if isinstance(error, FetchError):
            cause, status, detail = error.cause, error.status or status, error.detail
        blocked = cause in BLOCKING_CAUSES
        work.outcome = Outcome(State.BLOCKED if blocked else State.FAILED, status, error=cause, detail=detail[:1000])
        work.response, work.values = None, {}
        if isinstance(error, OutputError | StoreError):
            self.frontier.fail_crawl(work.assignment, error)
        elif not (blocked or job.external or isinstance(error, Halted) or work.assignment.run.config.tolerate_errors):
            self.frontier.fail_crawl(work.assignment, error, job.url)

    def commit(self, work: PageWork) -> None:
        self.frontier.finish(work.assignment, work.lease, work.outcome, work.values)

    def _on_item_dropped(self, item: object) -> None:
        # Dropping an item keeps it out of exports. The page was crawled all the same.
        if isinstance(item, PageItem):
            self.commit(item.work)

    def _on_item_error(self, item: object, failure: Failure) -> None:
        if isinstance(item, PageItem) and failure.value:
            self.fail(item.work, failure.value)
            self.commit(item.work)

    def on_idle(self) -> None:
        """Scrapy has nothing left, so a lease that is still held was lost by one of its components."""
        for assignment in list(self.frontier.assignments.values()):
            for lease in list(assignment.held):
                work = PageWork(assignment, lease)
                self.fail(work, FetchError(Cause.DROPPED, "a Scrapy component dropped its request or item"))
                self.commit(work)
        super().on_idle()


def _no_body(content_type: ContentType) -> bool:
    return False
