"""What a Spidey spider does between its opening and its closing."""

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from spidey_project.base.errors import ExitCode, describe
from spidey_project.crawls.runs import Run, Stores
from spidey_project.download.policy import FetchPolicy
from spidey_project.engine.membership import Membership
from spidey_project.options.config import SpideyConfig
from spidey_project.reports.text import print_error
from spidey_project.spider_settings import user_settings
from spidey_project.store.base import Role, Store

if TYPE_CHECKING:
    from spidey_project.durable.jobs import RequestJobs

logger = logging.getLogger(__name__)

_SHUTDOWN_POLL_SECONDS = 0.1
_FINISH_REASONS = {ExitCode.COMPLETE: "finished", ExitCode.FINDINGS: "finished", ExitCode.PAUSED: "paused"}


class Session:
    """Runs one long task, `work`, and closes the spider when that ends.

    It is apart from the spider so that a user's subclass may give its own attributes any name.
    """

    role = Role.CRAWL
    # The one crawl that it runs, if it is for one.
    run: Run | None = None

    def __init__(self, crawler: Crawler, stores: Stores, store: Store) -> None:
        """It closes `stores` when the engine stops."""
        self.crawler = crawler
        self.membership = Membership(store, user_settings(crawler.settings), self.role)
        # For a component's request that belongs to no crawl.
        self.aside_policy = FetchPolicy(SpideyConfig(allow_private=True))
        self.error: Exception | None = None
        # Until the work says otherwise, it was stopped before it could.
        self.exit_code = ExitCode.PAUSED
        # Whether an export that exists holds items that this process will not make again.
        self.continues_export = False
        # Logged at the start, when the log and its counters are ready.
        self.warnings: list[str] = []
        # It is given the exit code, last of all.
        self.on_end: Callable[[int], None] | None = None
        # The spider's own jobs, if it can have any.
        self.request_jobs: RequestJobs | None = None
        self._stores = stores
        self._work: asyncio.Task[None] | None = None
        self._is_closing = False
        self._closed = asyncio.Event()
        crawler.signals.connect(self.on_idle, signals.spider_idle)
        crawler.signals.connect(self._on_spider_closed, signals.spider_closed)
        crawler.signals.connect(self._on_engine_stopped, signals.engine_stopped)

    @property
    def most_requests(self) -> int:
        return self.crawler.settings.getint("CONCURRENT_REQUESTS") or 2**31

    @property
    def finish_reason(self) -> str:
        return _FINISH_REASONS.get(self.exit_code, "failed")

    def start(self) -> None:
        for warning in self.warnings:
            logger.warning(warning)
        self._work = asyncio.create_task(self.work())
        self._closer = asyncio.create_task(self._close_when_done(self._work))

    async def work(self) -> None:
        """Do the work and set `exit_code`. It raises nothing, and leaves the store in order."""
        raise NotImplementedError

    def stop(self) -> None:
        """Make `work` end soon."""
        self.aside_policy.halt.set()
        if self.request_jobs:
            self.request_jobs.stop()

    def fail(self, error: Exception) -> None:
        self.error = self.error or error
        self.exit_code = ExitCode.FAILED
        self.stop()

    def on_export_error(self, error: Exception) -> None:
        self.fail(error)

    def on_idle(self) -> None:
        raise DontCloseSpider

    async def settle(self) -> None:
        """Stop working as the spider closes. On return, all that is finished is committed."""
        self._is_closing = True
        await self._stop_working()

    def summarize(self, *, quiet: bool) -> None:
        """Tell the user how the run ended, its `error` aside."""

    def finish(self) -> None:
        """Do what must wait until the user has been told. It blocks."""

    def tell(self, problem: str) -> None:
        print_error(problem)
        # Under scrapyd, the log file is all that a user sees of a job's output.
        if self.crawler.settings["LOG_FILE"]:
            logger.log(logging.WARNING if self.exit_code is ExitCode.PAUSED else logging.ERROR, problem)

    async def _stop_working(self) -> None:
        self.stop()
        if self._work:
            await asyncio.shield(self._work)

    async def _close_when_done(self, work: asyncio.Task[None]) -> None:
        crawler = self.crawler
        # No signal tells that a shutdown has begun, and Scrapy would wait for every download.
        while crawler.crawling and not work.done():
            await asyncio.wait([work], timeout=_SHUTDOWN_POLL_SECONDS)
        if not work.done():
            self.membership.store.stop_waiting()
        await self._stop_working()
        if crawler.engine.running and not self._is_closing:
            await crawler.engine.close_spider_async(reason=self.finish_reason)
        # A signal that came while the spider opened has stopped the crawler, but not its engine.
        if crawler.engine.running and not crawler.crawling:
            await crawler.engine.stop_async()

    async def _on_spider_closed(self) -> None:
        try:
            await self.settle()
        finally:
            self._closed.set()

    async def _on_engine_stopped(self) -> None:
        # A signal that arrives while the spider closes stops the engine without waiting for it.
        await self._closed.wait()
        summary = self.crawler.settings.get("SPIDEY_SUMMARY", "full")
        with self._stores:
            try:
                if summary != "none":
                    self.summarize(quiet=summary == "quiet")
                await asyncio.to_thread(self.finish)
            except Exception as error:
                self.fail(error)
            if self.error and summary != "none":
                logger.debug("The run failed", exc_info=self.error)
                self.tell(describe(self.error))
        if self.on_end:
            self.on_end(self.exit_code)


def session_of(crawler: Crawler) -> Session:
    session = getattr(crawler.spider, "spidey_session", None)
    assert isinstance(session, Session), "this component is for Spidey's spiders"
    return session
