import asyncio

from scrapy import signals

from spidey_project.errors import ExitCode, SpideyError, describe
from spidey_project.extensions.base import CrawlExtension
from spidey_project.plan.jobs import Status
from spidey_project.reports.publish import publish, publish_failure


class OutcomeExtension(CrawlExtension):
    """Publishes the reports once the pipelines have folded, and settles the exit code."""

    def spider_opened(self) -> None:
        self._published = asyncio.Event()
        self.spider.crawler.signals.connect(self._engine_stopped, signals.engine_stopped)

    async def spider_closed(self) -> None:
        spider = self.spider
        try:
            await asyncio.to_thread(self._publish)
        except Exception as error:
            spider.error, spider.exit_code = error, ExitCode.FAILED
            if folder := spider.run.config.output_dir:
                publish_failure(folder, spider.run.crawl.id, SpideyError(describe(error)))
        finally:
            self._published.set()

    def _publish(self) -> None:
        spider, run = self.spider, self.spider.run
        if error := spider.frontier.error or spider.error:
            raise error
        run.store.crawls.update(run.crawl.id, only_if=Status.RUNNING, status=Status.PAUSED)
        spider.report = publish(run, spider.results)
        spider.exit_code = spider.report.exit_code

    async def _engine_stopped(self) -> None:
        # A signal that arrives while the spider closes stops the engine without waiting for it.
        await self._published.wait()
