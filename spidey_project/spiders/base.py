"""What every Spidey spider shares."""

from collections.abc import Mapping
from typing import Any
from urllib.request import getproxies

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from spidey_project.errors import ExitCode


def user_settings(settings: BaseSettings) -> Mapping[str, Any]:
    """The settings that someone chose, as opposed to Scrapy's defaults."""
    default = SETTINGS_PRIORITIES["default"]
    return {name: settings[name] for name in settings if (settings.getpriority(name) or 0) > default}


class BaseSpider(Spider):
    # Until the spider says otherwise, it was stopped before it could.
    exit_code = ExitCode.PAUSED

    @property
    def most_requests(self) -> int:
        return self.settings.getint("CONCURRENT_REQUESTS") or 2**31

    def conclude(self, *, quiet: bool = False) -> int:
        """Tell the user how the run ended, and return the exit code."""
        return self.exit_code

    def take_over_settings(self) -> None:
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
