import asyncio
import time

from spidey_project.extensions.base import CrawlExtension


class DeadlineExtension(CrawlExtension):
    """Pauses the crawl at its `time_limit`. CLOSESPIDER_TIMEOUT would wait for every download."""

    _timer: asyncio.TimerHandle | None = None

    def spider_opened(self) -> None:
        run = self.session.run
        if run.config.time_limit is not None:
            left = run.started + run.config.time_limit - time.time()
            self._timer = asyncio.get_running_loop().call_later(max(0, left), self.session.stop)

    def spider_closed(self) -> None:
        if self._timer:
            self._timer.cancel()
