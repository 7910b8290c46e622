"""What every Spidey spider shares."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from typing import Any, Self
from urllib.request import getproxies

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from spidey_project.crawls.runs import Stores
from spidey_project.errors import ExitCode, UsageError, describe, unknown
from spidey_project.reports.text import print_error
from spidey_project.store.base import Store
from spidey_project.worker.membership import Membership


def user_settings(settings: BaseSettings) -> Mapping[str, Any]:
    """The settings that someone chose, as opposed to Scrapy's defaults."""
    default = SETTINGS_PRIORITIES["default"]
    return {name: settings[name] for name in settings if (settings.getpriority(name) or 0) > default}


def only_arguments(arguments: Mapping[str, Any], *valid: str) -> None:
    """scrapyd's own `_job` is valid too."""
    for name in arguments.keys() - {*valid, "_job"}:
        raise UsageError(unknown("option", name, valid))


_SHUTDOWN_POLL_SECONDS = 0.1


class BaseSpider(Spider):
    """Runs one long task, `work`, and closes when that ends."""

    membership: Membership

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name)
        self.stores = Stores()
        self.error: Exception | None = None
        # Until the spider says otherwise, it was stopped before it could.
        self.exit_code = ExitCode.PAUSED
        self._work: asyncio.Task[None] | None = None
        self._is_closing = False

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler)
        try:
            spider.open(kwargs)
        except BaseException:
            spider.stores.close()
            raise
        spider.trim_settings()
        crawler.signals.connect(spider.on_idle, signals.spider_idle)
        return spider

    def open(self, arguments: dict[str, Any]) -> None:
        """Read the arguments and call `use_store`. Raises SpideyError, before any request, if they are wrong."""
        raise NotImplementedError

    def use_store(self, store: Store) -> None:
        self.membership = Membership(store, user_settings(self.settings))

    @property
    def most_requests(self) -> int:
        return self.settings.getint("CONCURRENT_REQUESTS") or 2**31

    async def work(self) -> None:
        """It raises nothing, and leaves the store in order."""
        raise NotImplementedError

    def stop(self) -> None:
        """Make `work` end soon."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        # Requests are not yielded from here: while `start` runs, Scrapy never reports that it is idle.
        self._work = asyncio.create_task(self.work())
        self._closer = asyncio.create_task(self._close_when_done(self._work))
        return
        yield

    def on_idle(self) -> None:
        raise DontCloseSpider

    async def _close_when_done(self, work: asyncio.Task[None]) -> None:
        # No signal tells that a shutdown has begun, and Scrapy would wait for every download.
        while self.crawler.crawling and not work.done():
            await asyncio.wait([work], timeout=_SHUTDOWN_POLL_SECONDS)
        if not work.done():
            self.membership.store.stop_waiting()
        await self.settle()
        if self.crawler.engine.running and not self._is_closing:
            await self.crawler.engine.close_spider_async(reason="finished")
        # A signal that came while the spider opened has stopped the crawler, but not its engine.
        if self.crawler.engine.running and not self.crawler.crawling:
            await self.crawler.engine.stop_async()

    async def settle(self, *, closing: bool = False) -> None:
        """Stop working, and return once everything finished is committed and the rest handed back."""
        self._is_closing |= closing
        self.stop()
        if self._work:
            await asyncio.shield(self._work)

    def conclude(self, *, quiet: bool = False) -> int:
        """Tell the user how the run ended, close the stores, and return the exit code."""
        self.stores.close()
        if self.error:
            self.logger.debug("The run failed", exc_info=self.error)
            self.tell(describe(self.error))
        return self.exit_code

    def tell(self, problem: str) -> None:
        print_error(problem)
        # Under scrapyd, the log file is all that a user sees of a job's output.
        if self.settings["LOG_FILE"]:
            self.logger.error(problem)

    def trim_settings(self) -> None:
        settings = self.settings
        # Scrapy's on-disk queue is not crash-safe, and scrapyd may set it. The store does that job.
        settings.set("JOBDIR", None, priority="cmdline")
        # Each costs start-up time, or time for every request, even with nothing to do.
        if not settings.getdict("FEEDS") and not settings.get("FEED_URI"):
            settings["EXTENSIONS_BASE"]["scrapy.extensions.feedexport.FeedExporter"] = None
        if settings["LOG_LEVEL"] == "WARNING":
            settings["EXTENSIONS_BASE"]["scrapy.extensions.corestats.CoreStats"] = None
        if not getproxies().keys() & {"http", "https"}:
            settings.set("HTTPPROXY_ENABLED", False, priority="default")
