"""One crawl in one process, from its first claim to its reports."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator

from spidey_project.base.errors import SpideyError
from spidey_project.crawls.ordinary import erase_secrets, failure_lines
from spidey_project.crawls.runs import Run, Stores
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.visit import Purpose, Visit
from spidey_project.engine.helpers import keep_helped
from spidey_project.engine.page_session import PageSession
from spidey_project.engine.workloads import OneCrawl, Workload
from spidey_project.plan.jobs import State
from spidey_project.plan.scope import Scope
from spidey_project.processors.results import Results
from spidey_project.reports.model import Report
from spidey_project.reports.publish import leave_word_of, pause, publish, record
from spidey_project.reports.terminal import log_summary, print_summary

logger = logging.getLogger(__name__)


class CrawlSession(PageSession):
    run: Run

    def __init__(self, crawler: Crawler, stores: Stores, run: Run, parse: Callable[[Response], Any] | None) -> None:
        self.run = run
        self.report: Report | None = None
        super().__init__(crawler, stores, run.store)
        self.aside_policy = FetchPolicy(run.config, Scope(run.config, run.crawl.frontier))
        if parse:
            self.parse = parse
            run.wants_bodies = True

    def take_own_requests(self, spider: Spider, start: list[Any]) -> None:
        """`start` is what the spider's own has given, but for the start URLs."""
        from spidey_project.durable.jobs import RequestJobs

        self.request_jobs = RequestJobs(spider, self._pump)
        self.continues_export = self.run.crawl.frontier.round >= 0
        self.request_jobs.start = as_async_generator(start)
        self.request_jobs.prepare = lambda request, assignment: Visit(assignment.policy, Purpose.ASIDE).attach(request)

    def workload(self) -> Workload:
        return OneCrawl(self.run)

    async def work(self) -> None:
        crawl = self.run.crawl
        verb = "begins" if crawl.frontier.round < 0 else "goes on"
        logger.info("Crawl %s %s, from %s", crawl.id, verb, ", ".join(self.run.config.starts[:5]))
        await self._work_with_helpers()
        try:
            if not self.error:
                self.exit_code = await asyncio.to_thread(pause, self.run)
        except Exception as error:
            self.fail(error)

    async def _work_with_helpers(self) -> None:
        # Each process needs a lane of its own.
        most = min(self.crawler.settings.getint("SPIDEY_CRAWLERS", 1), self.run.config.concurrency) - 1
        helping = asyncio.create_task(keep_helped(self.run, self.membership, most))
        try:
            await super().work()
        finally:
            helping.cancel()
            await asyncio.gather(helping, return_exceptions=True)

    async def conclude(self, fold: Callable[[], Results]) -> None:
        """Write the reports of what `fold` gives, and settle the exit code."""
        try:
            if not self.error:
                self.report = await asyncio.to_thread(lambda: publish(self.run, fold()))
                self.exit_code = self.report.exit_code
                log_summary(self.report)
        except Exception as error:
            self.fail(error)

    def summarize(self, *, quiet: bool) -> None:
        if self.report:
            print_summary(self.report, quiet=quiet, tell=self.tell)
        for state in (State.FAILED, State.BLOCKED) if self.report and self.request_jobs else ():
            for line in failure_lines(self.run.store, self.run.crawl, state):
                self.tell(line)

    def finish(self) -> None:
        try:
            if self.request_jobs and self.run.crawl.complete:
                erase_secrets(self.run.store, self.run.crawl)
            if self.report:
                record(self.report)
        except SpideyError as error:
            self.error = error
            raise
        finally:
            if self.error:
                leave_word_of(self.run, self.error)
