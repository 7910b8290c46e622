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

from spidey_project.base.errors import Cause, OutputError
from spidey_project.crawls.runs import Stores
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.download.halt import Halted
from spidey_project.download.visit import current_visit, visit_of
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.direct import DirectPages
from spidey_project.engine.dispatcher import Dispatcher
from spidey_project.engine.page import PageWork
from spidey_project.engine.page_requests import page_of, read_response, request_for
from spidey_project.engine.parsers import Parsers, default_processes
from spidey_project.engine.pump import Pump
from spidey_project.engine.session import Session
from spidey_project.engine.workloads import Workload
from spidey_project.items import PageItem
from spidey_project.options.settings import IS_PLAIN
from spidey_project.plan.jobs import Lease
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
        self._pump = Pump(dispatcher, self.workload(), self._release, self._warn, self.most_requests)
        self._parsers = Parsers(crawler.settings.getint("SPIDEY_PARSERS", default_processes()))
        self._depth_priority = crawler.settings.getint("DEPTH_PRIORITY")
        self._unanswered: set[PageWork] = set()
        # With no component of a user's to serve, Scrapy's scheduler and scraper would only add a third to the time.
        self._is_direct = crawler.settings.getbool(IS_PLAIN)
        self._direct = DirectPages(self._download_and_read)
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
        await self._parsers.close()
        await self._direct.wait()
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

    def _release(self, assignment: Assignment, lease: Lease) -> None:
        page = PageWork(self._pump, assignment, lease)
        if self._is_direct:
            self._direct.start(page)
            return
        self._unanswered.add(page)
        self.crawler.engine.crawl(
            request_for(page, self._depth_priority, callback=self._on_response, errback=self._on_error)
        )

    async def _download_and_read(self, page: PageWork) -> None:
        response = await self.crawler.engine.download_async(request_for(page, self._depth_priority))
        await read_response(page, response, self._parsers, may_gain_links=False)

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
        return self._output(page, response) if page else None

    async def _output(self, page: PageWork, response: Response) -> AsyncIterator[Any]:
        await read_response(page, response, self._parsers, may_gain_links=self.may_gain_links)
        if self.parse and page.is_success and not page.is_halted:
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
