from spidey_project.extensions.base import CrawlExtension
from spidey_project.options import values
from spidey_project.reports.progress_bar import ProgressBar


class ProgressExtension(CrawlExtension):
    """Shows the progress bar on a terminal, unless SPIDEY_PROGRESS is off."""

    def spider_opened(self) -> None:
        self._bar = ProgressBar(self.spider.run.store, self.spider.run.crawl.id)
        if values.boolean(self.spider.settings["SPIDEY_PROGRESS"]):
            self._bar.start()

    async def spider_closed(self) -> None:
        self._bar.stop()
