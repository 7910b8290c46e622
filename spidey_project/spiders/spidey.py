"""`scrapy crawl spidey`: one crawl, from its start to its reports."""

from pathlib import Path
from typing import Any

from spidey_project.crawls.opening import open_run
from spidey_project.crawls.runs import Run
from spidey_project.errors import SpideyError
from spidey_project.options.inputs import build_config, given_options
from spidey_project.reports.model import Report
from spidey_project.reports.publish import publish_failure
from spidey_project.reports.terminal import print_summary
from spidey_project.spiders.base import user_settings
from spidey_project.spiders.pages import PageSpider
from spidey_project.worker.workloads import OneCrawl


class SpideySpider(PageSpider):
    name = "spidey"

    def open(self, arguments: dict[str, Any]) -> None:
        """The arguments are the options, or `_run`: a Run that the caller has opened."""
        self.run: Run = arguments.get("_run") or self._open_run(arguments)
        # Filled by the pipelines as they close, then by the outcome extension.
        self.results: dict[str, Any] = {}
        self.report: Report | None = None
        self.use_store(self.run.store)
        self.work_on(OneCrawl(self.run))

    def conclude(self, *, quiet: bool = False) -> int:
        if self.report:
            print_summary(self.report, quiet=quiet, tell=self.tell)
        return super().conclude()

    def _open_run(self, arguments: dict[str, Any]) -> Run:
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
