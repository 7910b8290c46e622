from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from spidey_project.spiders.spidey import SpideySpider


class CrawlExtension:
    """An extension for a process that runs one crawl."""

    def __init__(self, spider: SpideySpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, SpideySpider):
            raise NotConfigured
        extension = cls(crawler.spider)
        crawler.signals.connect(extension.spider_opened, signals.spider_opened)
        crawler.signals.connect(extension.spider_closed, signals.spider_closed)
        return extension

    def spider_opened(self) -> None:
        pass

    async def spider_closed(self) -> None:
        pass
