"""What every Spidey spider shares."""

from collections.abc import Mapping
from typing import Any, Self
from urllib.request import getproxies

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from spidey_project.crawls.membership import Membership
from spidey_project.crawls.runs import Stores
from spidey_project.errors import ExitCode, UsageError, describe, unknown
from spidey_project.reports.text import print_error
from spidey_project.store.base import Store


def user_settings(settings: BaseSettings) -> Mapping[str, Any]:
    """The settings that someone chose, as opposed to Scrapy's defaults."""
    default = SETTINGS_PRIORITIES["default"]
    return {name: settings[name] for name in settings if (settings.getpriority(name) or 0) > default}


def only_arguments(arguments: Mapping[str, Any], *valid: str) -> None:
    """scrapyd's own `_job` is valid too."""
    for name in arguments.keys() - {*valid, "_job"}:
        raise UsageError(unknown("option", name, valid))


class BaseSpider(Spider):
    membership: Membership

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name)
        self.stores = Stores()
        self.error: Exception | None = None
        # Until the spider says otherwise, it was stopped before it could.
        self.exit_code = ExitCode.PAUSED

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler)
        try:
            spider.open(kwargs)
        except BaseException:
            spider.stores.close()
            raise
        spider.trim_settings()
        return spider

    def open(self, arguments: dict[str, Any]) -> None:
        """Read the arguments and call `use_store`. Raises SpideyError, before any request, if they are wrong."""
        raise NotImplementedError

    def use_store(self, store: Store) -> None:
        self.membership = Membership(store, user_settings(self.settings))

    @property
    def most_requests(self) -> int:
        return self.settings.getint("CONCURRENT_REQUESTS") or 2**31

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
