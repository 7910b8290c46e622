"""One run of an ordinary spider's crawl, from its first claim to its exports."""

import asyncio
import logging
import sys

from scrapy import Spider
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.misc import load_object

from spidey_project.base.errors import ExitCode, SpideyError
from spidey_project.base.wording import counted, printable
from spidey_project.crawls.ordinary import (
    Counts,
    end_if_only_idle,
    erase_secrets,
    error_of,
    failure_lines,
    stored_items,
)
from spidey_project.crawls.pruning import items_key, prune
from spidey_project.crawls.runs import Run, Stores
from spidey_project.crawls.status import live_workers
from spidey_project.durable.exports import FeedExporter
from spidey_project.durable.jobs import RequestJobs
from spidey_project.durable.steadying import steady
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.dispatcher import Dispatcher
from spidey_project.engine.pump import Pump
from spidey_project.engine.session import Session
from spidey_project.engine.workloads import OneCrawl
from spidey_project.plan.jobs import Lease, State, Status
from spidey_project.readers.capped.pool import Pool
from spidey_project.store import store_flag

logger = logging.getLogger(__name__)


class DurableSession(Session):
    run: Run
    request_jobs: RequestJobs

    def __init__(self, spider: Spider, stores: Stores, run: Run) -> None:
        super().__init__(spider.crawler, stores, run.store)
        self.run = run
        self._was_complete = run.crawl.complete
        self._dispatcher = Dispatcher(self.membership)
        self._pump = Pump(self._dispatcher, OneCrawl(run), self._release, logger.warning, self.most_requests, Pool(0))
        filters = load_object(spider.settings["DUPEFILTER_CLASS"]) is not BaseDupeFilter
        self.request_jobs = RequestJobs(spider, self._pump, filters=filters)
        self._stopping = asyncio.Event()
        self._counts: Counts | None = None
        self._items = 0
        # By CloseSpider, or an extension's limit.
        self._has_closed_itself = False

    def _release(self, assignment: Assignment, leases: list[Lease]) -> None:
        self.request_jobs.release(assignment, leases)

    async def work(self) -> None:
        logger.info("Crawl %s %s", self.run.crawl.id, "begins" if self.run.crawl.frontier.round < 0 else "goes on")
        steady(self.crawler, self.run.crawl.created)
        pumping = asyncio.create_task(self._pump.run())
        pumping.add_done_callback(lambda _: self.stop())
        await self._stopping.wait()
        # Items that the pipelines have seen are committed, so that they need not see them again.
        await self.request_jobs.wait()
        self._pump.stop()
        await pumping
        try:
            if self._pump.error:
                raise self._pump.error
            await asyncio.to_thread(self._conclude)
        except Exception as error:
            self.fail(error)

    def stop(self) -> None:
        super().stop()
        self._stopping.set()

    def on_idle(self) -> None:
        """Only a job sends that signal, and for the user's handlers."""

    async def settle(self) -> None:
        self._has_closed_itself = self.crawler.crawling and not self._stopping.is_set()
        await super().settle()
        exporter = self.crawler.get_extension(FeedExporter)
        if exporter and self._counts and self.crawler.spider:
            try:
                await exporter.export(stored_items(self.run.store, self.run.crawl), self.crawler.spider)
            except Exception as error:
                self.fail(error)

    def summarize(self, *, quiet: bool) -> None:
        crawl, counts = self.run.crawl, self._counts
        if counts is None:
            return
        lines = failure_lines(self.run.store, crawl, State.FAILED)
        if not quiet:
            state = "was complete already, with" if self._was_complete else "has"
            lines.append(f"Crawl {crawl.id} {state} {counted(self._items, 'item')}: {counts.in_words}")
        if counts.failed and crawl.complete:
            lines.append(f"{counted(counts.failed, 'request')} failed; {self._retry_advice}")
        for line in map(printable, lines if not self.error else ()):
            self._say(line)
        if self.exit_code is ExitCode.PAUSED:
            state = "cancelled" if crawl.status is Status.CANCELLED else "not finished"
            self.tell(f"the crawl is {state}; to go on, {crawl.resume_advice}")

    def finish(self) -> None:
        if self.run.crawl.complete:
            self.run.store.crawls.update(self.run.crawl.id, only_if=Status.COMPLETE, exit_code=int(self.exit_code))
        prune(self.run.store, self.run.config.keep, after=self.run.crawl)

    @property
    def _retry_advice(self) -> str:
        command = f"spidey retry {self.run.crawl.id}{store_flag(self.run.config.store)}"
        return f"to try again, run `{command}` and then this command"

    def _say(self, line: str) -> None:
        settings = self.crawler.settings
        is_exporting_there = any(str(uri).startswith(("stdout:", "/dev/stdout")) for uri in settings.getdict("FEEDS"))
        print(line, file=sys.stderr if is_exporting_there else sys.stdout)
        # Under scrapyd, the log file is all that a user sees of a job's output.
        if settings["LOG_FILE"]:
            logger.info(line)

    def _conclude(self) -> None:
        store, crawl_id = self.run.store, self.run.crawl.id
        if self._has_closed_itself:
            self._dispatcher.close_round_if_done(self.run)
            end_if_only_idle(store, self.run.crawl)
        if not any(crawl_id in worker.crawls for worker in live_workers(store)):
            store.crawls.update(crawl_id, only_if=Status.RUNNING, status=Status.PAUSED)
        crawl = self.run.view().crawl
        if crawl.complete and crawl.exit_code is None:
            erase_secrets(store, crawl)
        self._items = sum(1 for _ in stored_items(store, crawl))
        store.notes.put(items_key(crawl_id), b"%d" % self._items)
        self._counts = Counts.of(store, crawl)
        if error := error_of(store, crawl, self._counts):
            raise SpideyError(f"{error}; {self._retry_advice}" if crawl.complete else error)
        self.exit_code = ExitCode.COMPLETE if crawl.complete else ExitCode.PAUSED
