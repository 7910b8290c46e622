from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from spidey_project.engine.crawl_session import CrawlSession
from spidey_project.spiders.base import session_of


class CrawlExtension:
    """An extension for a process that runs one crawl."""

    def __init__(self, session: CrawlSession) -> None:
        self.session = session

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        session = session_of(crawler)
        if not isinstance(session, CrawlSession):
            raise NotConfigured
        extension = cls(session)
        crawler.signals.connect(extension.spider_opened, signals.spider_opened)
        crawler.signals.connect(extension.spider_closed, signals.spider_closed)
        return extension

    def spider_opened(self) -> None:
        pass

    def spider_closed(self) -> None:
        pass
