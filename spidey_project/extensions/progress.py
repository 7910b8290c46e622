from spidey_project.extensions.base import CrawlExtension
from spidey_project.options import values
from spidey_project.reports.progress_bar import ProgressBar


class ProgressExtension(CrawlExtension):
    """Shows the progress bar on a terminal, unless SPIDEY_PROGRESS is off."""

    def spider_opened(self) -> None:
        self._bar = ProgressBar(self.session.run.store, self.session.run.crawl.id)
        if values.boolean(self.session.crawler.settings.get("SPIDEY_PROGRESS", True)):
            self._bar.start()

    def spider_closed(self) -> None:
        self._bar.stop()
