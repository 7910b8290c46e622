"""Seeing each claimed page through Scrapy: claim, download, read, process, commit."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from functools import cached_property, partial
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotSupported
from scrapy.http import Response, TextResponse
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from spidey_project.base.errors import Cause, OutputError, SpideyError
from spidey_project.base.net.responses import Answer, is_success
from spidey_project.base.net.urls import is_file
from spidey_project.crawls.runs import Stores
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.download.halt import Halted
from spidey_project.download.responses import LinkedResponse, RenderedResponse, answer_of, new_response
from spidey_project.download.visit import Purpose, Visit, current_visit, has_visit, visit_of
from spidey_project.durable.links import is_link
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.dispatcher import Dispatcher
from spidey_project.engine.folder_pages import FolderPages
from spidey_project.engine.page import PageWork
from spidey_project.engine.pump import Pump
from spidey_project.engine.session import Session
from spidey_project.engine.workloads import Workload
from spidey_project.items import PageItem
from spidey_project.plan.jobs import Lease
from spidey_project.readers.capped.pool import Pool, default_processes
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.rendered import complete
from spidey_project.reports.text import print_error
from spidey_project.store.base import Store

logger = logging.getLogger(__name__)


class PageSession(Session):
    """Works through the jobs of a Workload. Links go to the store with their page, never to the scheduler."""

    # A spider's own callback. Its items take the place of the pages' rows.
    parse: Callable[[Response], Any] | None = None
    closes_rounds = True

    def __init__(self, crawler: Crawler, stores: Stores, store: Store) -> None:
        super().__init__(crawler, stores, store)
        dispatcher = Dispatcher(self.membership, closes_rounds=self.closes_rounds)
        parsers = Pool(crawler.settings.getint("SPIDEY_PARSERS", default_processes()))
        self._pump = Pump(dispatcher, self.workload(), self._release, self._warn, self.most_requests, parsers)
        self._folder = FolderPages(parsers, self._deliver_file)
        self._depth_priority = crawler.settings.getint("DEPTH_PRIORITY")
        self._unanswered: set[PageWork] = set()
        crawler.signals.connect(self._on_spider_error, signals.spider_error)
        crawler.signals.connect(self._on_item_error, signals.item_error)

    @cached_property
    def may_gain_links(self) -> bool:
        """Whether a user's code may yield Requests."""
        return bool(self.parse or self.crawler.settings.getdict("SPIDER_MIDDLEWARES"))

    def workload(self) -> Workload:
        raise NotImplementedError

    async def work(self) -> None:
        await self._pump.run()
        await self._folder.wait()
        if self._pump.error:
            self.fail(self._pump.error)

    def stop(self) -> None:
        super().stop()
        self._pump.stop()

    def on_idle(self) -> None:
        """Scrapy has nothing left, so a page that has had no answer was lost by one of its components."""
        while self._unanswered:
            self._unanswered.pop().commit()
        super().on_idle()

    def on_export_error(self, error: Exception) -> None:
        page = current_page()
        if page is None or isinstance(error, OutputError):
            self.fail(error)
        else:
            page.fail(error, Cause.COMPONENT)

    def add_request(self, page: PageWork, request: Request) -> None:
        """A plain GET for `parse` is a link of the page. Any other becomes a job of the spider's own."""
        assert self.crawler.spider
        if is_link(request, self.crawler.spider):
            page.add_link(request.url)
        elif not self.request_jobs:
            raise SpideyError(f"the Request for {request.url} is no plain GET, so the spider needs a parse of its own")
        else:
            try:
                page.add_request(self.request_jobs.packer.wish(request, "parse"))
            except SpideyError as error:
                self._pump.fail_crawl(page.assignment, error)

    def _release(self, assignment: Assignment, leases: list[Lease]) -> None:
        if self.request_jobs and any(lease.job.is_spiders_own for lease in leases):
            self.request_jobs.release(assignment, leases)
            return
        pages = [PageWork(self._pump, assignment, lease) for lease in leases]
        self._folder.start([page for page in pages if is_file(page.job.url)])
        for page in pages:
            if not is_file(page.job.url):
                self._unanswered.add(page)
                priority = -page.job.depth * self._depth_priority
                request = _visit(page).request(priority=priority, callback=self._on_response, errback=self._on_error)
                request.meta["depth"] = page.job.depth
                self.crawler.engine.crawl(request)

    async def _deliver_file(self, page: PageWork, answer: Answer | None) -> None:
        """A file is no download, so only the spider's callback and the pipelines see it."""
        visit = _visit(page)
        current_visit.set(visit)
        request = visit.request()
        response = (
            new_response(request, answer.status, list(answer.headers.items()), answer.body)
            if answer
            else Response(request.url)
        )
        response.request = request
        try:
            async for output in self._outputs(page, response):
                if isinstance(output, Request):
                    self.add_request(page, output)
                else:
                    await self.crawler.engine.scraper.start_itemproc_async(output, response=response)
        except Exception as error:
            page.fail(error, Cause.COMPONENT)
        await page.process()

    def _warn(self, warning: CrawlWarning) -> None:
        """Tell of it while the crawl runs. A quiet run leaves that to its summary."""
        summary = self.crawler.settings.get("SPIDEY_SUMMARY", "full")
        if summary == "none" or self.crawler.settings["LOG_FILE"]:
            logger.warning("%s [%s]", warning.message, warning.kind)
        elif summary != "quiet":
            print_error(f"warning: {warning.message} [{warning.kind}]")

    def _receive(self, request: Request | None) -> PageWork | None:
        """Take the answer for a page. A second one, to a copy that a component made, is passed over."""
        page = page_of(request)
        if not (request and page in self._unanswered):
            return None
        self._unanswered.remove(page)
        current_visit.set(visit_of(request))
        # Scrapy takes an answer through the spider, the pipelines and the exporters within one task, and
        # has no signal for the end of that. So each item is delivered before its page is committed.
        task = asyncio.current_task()
        assert task
        task.add_done_callback(partial(_commit, page))
        return page

    def _on_response(self, response: Response) -> AsyncIterator[Any] | None:
        page = self._receive(response.request)
        return self._read(page, response) if page else None

    async def _read(self, page: PageWork, response: Response) -> AsyncIterator[Any]:
        # A page to which a user's code may add links must be read itself.
        is_amended = self.may_gain_links or isinstance(response, LinkedResponse | RenderedResponse)
        await page.read(answer_of(response), partial(_amend, page, response) if is_amended else None)
        async for output in self._outputs(page, response):
            yield output

    async def _outputs(self, page: PageWork, response: Response) -> AsyncIterator[Any]:
        if self.parse and page.awaits_processing and is_success(page.outcome.status) and not page.is_halted:
            try:
                outputs = await ensure_awaitable(iterate_spider_output(self.parse(response)))
                async for output in as_async_generator(outputs):
                    yield output
            except NotSupported:
                # A selector has met an image, which Spidey followed and the spider never asked for.
                if isinstance(response, TextResponse):
                    raise
        elif row := self._row(page):
            yield row

    def _on_error(self, failure: Failure) -> PageItem | None:
        page = self._receive(failure.request)  # type: ignore[attr-defined]
        if page is None or failure.value is None:
            return None
        is_dropped = isinstance(failure.value, Halted | IgnoreRequest)
        page.fail(failure.value, Cause.DROPPED if is_dropped else Cause.COMPONENT)
        if page.outcome.error == Cause.COMPONENT:
            logger.debug("A component failed on %s", page.job.url, exc_info=failure.value)
        return self._row(page)

    def _row(self, page: PageWork) -> PageItem | None:
        if self.parse or page.job.external or page.is_halted:
            return None
        return page.row()

    def _on_spider_error(self, failure: Failure, response: Response | Failure | None) -> None:
        _fail(response, failure, Cause.COMPONENT)

    def _on_item_error(self, failure: Failure, response: Response | Failure | None) -> None:
        _fail(response, failure, Cause.PROCESSOR)


def _visit(page: PageWork) -> Visit:
    job = page.job
    purpose = Purpose.EXTERNAL_LINK if job.external else Purpose.PAGE
    return Visit(page.assignment.policy, purpose, job.address, page.wants_body, job.cookies, page, page.share)


async def _amend(page: PageWork, response: Response, document: Document) -> None:
    if isinstance(response, LinkedResponse):
        document.links = response.links
    if isinstance(response, RenderedResponse):
        # The lines of the links come from the HTML that was served.
        needs_lines = document.references or response.rendering.failed
        served = await page.parse(
            answer_of(response.served), Part.LINKS | Part.REFERENCES if needs_lines else Part.NONE
        )
        complete(document, served, response.rendering, response.url, page.assignment.scope.__contains__)


def page_of(request: Request | None) -> PageWork | None:
    """The page that waits for this request, unless the request is a component's own."""
    page: PageWork | None = visit_of(request).page if request and has_visit(request) else None
    return page


def current_page() -> PageWork | None:
    """The page whose item a pipeline or an exporter is handling."""
    visit = current_visit.get()
    page: PageWork | None = visit.page if visit else None
    return page


def _commit(page: PageWork, task: asyncio.Task[Any]) -> None:
    if not task.cancelled():
        page.commit()


def _fail(answer: Response | Failure | None, failure: Failure, cause: Cause) -> None:
    page = page_of(getattr(answer, "request", None))
    if page and failure.value:
        page.fail(failure.value, cause)
