"""Extensions for a process that runs one crawl: its time limit and its progress bar."""

import asyncio
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from spidey_project.crawls.runs import Run
from spidey_project.engine.session import Session, session_of
from spidey_project.options import values
from spidey_project.reports.progress_bar import ProgressBar


class CrawlExtension:
    """An extension for a process that runs one crawl."""

    def __init__(self, session: Session, run: Run) -> None:
        self.session = session
        self.run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        session = session_of(crawler)
        if session.run is None:
            raise NotConfigured
        extension = cls(session, session.run)
        crawler.signals.connect(extension.spider_opened, signals.spider_opened)
        crawler.signals.connect(extension.spider_closed, signals.spider_closed)
        return extension

    def spider_opened(self) -> None:
        pass

    def spider_closed(self) -> None:
        pass


class DeadlineExtension(CrawlExtension):
    """Pauses the crawl at its `time_limit`. CLOSESPIDER_TIMEOUT would wait for every download."""

    _timer: asyncio.TimerHandle | None = None

    def spider_opened(self) -> None:
        left = self.run.seconds_left
        if left is not None:
            self._timer = asyncio.get_running_loop().call_later(left, self.session.stop)

    def spider_closed(self) -> None:
        if self._timer:
            self._timer.cancel()


class ProgressExtension(CrawlExtension):
    """Shows the progress bar on a terminal, unless SPIDEY_PROGRESS is off."""

    def __init__(self, session: Session, run: Run) -> None:
        super().__init__(session, run)
        self._bar = ProgressBar(run.store, run.crawl.id)

    def spider_opened(self) -> None:
        if values.boolean(self.session.crawler.settings.get("SPIDEY_PROGRESS", True)):
            self._bar.start()

    def spider_closed(self) -> None:
        self._bar.stop()
