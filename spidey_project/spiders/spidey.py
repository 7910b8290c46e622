"""`scrapy crawl spidey`: one crawl, from its start to its reports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from scrapy.crawler import Crawler

from spidey_project.core.jobs import Status
from spidey_project.crawls.inputs import build_config, given_options
from spidey_project.crawls.opening import open_run
from spidey_project.crawls.runs import Run, Stores
from spidey_project.errors import SpideyError, describe
from spidey_project.reports.model import Report
from spidey_project.reports.publish import publish_failure
from spidey_project.reports.terminal import print_summary
from spidey_project.reports.text import print_error
from spidey_project.spiders.base import user_settings
from spidey_project.spiders.pages import PageSpider


class OneCrawl:
    """The workload of a process that runs one crawl to its end."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def running(self) -> Sequence[Run]:
        return [self._run] if self._run.view().crawl.status is Status.RUNNING else []

    def is_over(self, *, busy: bool) -> bool:
        return not busy


class SpideySpider(PageSpider):
    name = "spidey"

    run: Run

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name)
        self.stores = Stores()
        # Filled by the pipelines as they close, then by the outcome extension.
        self.results: dict[str, Any] = {}
        self.report: Report | None = None
        self.error: Exception | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """The arguments are the options, or `_run`: a Run that the caller has opened."""
        spider = super().from_crawler(crawler)
        try:
            spider.run = kwargs.get("_run") or spider.open(kwargs)
            spider.work_on(spider.run.store, OneCrawl(spider.run))
        except BaseException:
            spider.stores.close()
            raise
        return spider

    def conclude(self, *, quiet: bool = False) -> int:
        with self.stores:
            if self.report:
                print_summary(self.report, quiet=quiet)
            elif self.error:
                self.logger.debug("The crawl failed", exc_info=self.error)
                print_error(describe(self.error))
        if self.settings["LOG_FILE"] and self.exit_code:
            cause = describe(self.error) if self.error else self.report and self.report.error
            self.logger.warning("Exit code %d: %s", self.exit_code, cause or self.exit_code.name.lower())
        return self.exit_code

    def open(self, arguments: dict[str, Any]) -> Run:
        settings = user_settings(self.settings)
        job = arguments.pop("_job", None)
        try:
            # Under scrapyd, a job's id is the one handle that its user has.
            options = {"crawl_id": job} | given_options(arguments, settings)
            return open_run(self.stores, build_config(options), settings)
        except SpideyError as error:
            if job:
                crawl_id = Path(arguments.get("crawl_id") or job).name
                publish_failure(arguments.get("output_dir") or Path("spidey-out", crawl_id), crawl_id, error)
            raise
