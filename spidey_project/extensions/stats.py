from scrapy import Spider
from scrapy.extensions import corestats
from scrapy.statscollectors import MemoryStatsCollector

from spidey_project.engine.session import session_of

# Scrapy leaves out a count that is zero, and at the usual log level nothing else would be counted.
_ALWAYS_PRESENT = (
    "item_scraped_count",
    "downloader/request_count",
    "retry/count",
    "log_count/ERROR",
    "log_count/WARNING",
)


class StatsCollector(MemoryStatsCollector):
    """Scrapy's looks for a deprecated argument at every access, and a page makes about ten."""

    __getattribute__ = object.__getattribute__


class CoreStats(corestats.CoreStats):
    """Scrapy's, with a `finish_reason` that tells how the run ended and not who closed the spider."""

    def spider_opened(self, spider: Spider) -> None:
        super().spider_opened(spider)
        for name in _ALWAYS_PRESENT:
            self.stats.inc_value(name, 0)

    def spider_closed(self, spider: Spider, reason: str) -> None:
        super().spider_closed(spider, session_of(spider.crawler).finish_reason)
