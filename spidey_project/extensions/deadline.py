import asyncio

from spidey_project.extensions.base import CrawlExtension


class DeadlineExtension(CrawlExtension):
    """Pauses the crawl at its `time_limit`. CLOSESPIDER_TIMEOUT would wait for every download."""

    _timer: asyncio.TimerHandle | None = None

    def spider_opened(self) -> None:
        left = self.session.run.seconds_left
        if left is not None:
            self._timer = asyncio.get_running_loop().call_later(left, self.session.stop)

    def spider_closed(self) -> None:
        if self._timer:
            self._timer.cancel()
