"""A worker: every crawl of a store that it may take, until it is stopped."""

import asyncio
from collections.abc import Callable

from scrapy import Request, signals
from scrapy.crawler import Crawler

from spidey_project.base.errors import ExitCode
from spidey_project.crawls.runs import Stores
from spidey_project.download.visit import adopt
from spidey_project.engine.page_session import PageSession
from spidey_project.engine.workloads import Appetite, EveryCrawl, Workload
from spidey_project.store.base import Role, Store
from spidey_project.watching.keeper import Keeper


class WorkerSession(PageSession):
    def __init__(
        self, crawler: Crawler, stores: Stores, store: Store, appetite: Appetite, keeper: Keeper | None
    ) -> None:
        """With a `keeper`, it runs the store's watches too."""
        self._keeper = keeper
        self._appetite = appetite
        self._was_stopped = False
        self.role = Role.CRAWL if appetite.only else Role.WORKER
        # A helper never outlives the process that it helps. Planning in both would take twice the memory.
        self.closes_rounds = not appetite.only
        super().__init__(crawler, stores, store)
        # A signal is how a worker is meant to be stopped.
        self.exit_code = ExitCode.COMPLETE
        crawler.signals.connect(self._on_request_scheduled, signals.request_scheduled)

    def workload(self) -> Workload:
        return EveryCrawl(self.membership, self._appetite)

    async def work(self) -> None:
        if not self._keeper:
            await super().work()
            return
        # A worker that ends when it is idle must first see what is due, and last tell of it.
        await self._do(self._keeper.begin_runs)
        with self._keeper.at_work():
            await super().work()
        if not self._was_stopped:
            await self._do(self._keeper.end_runs)
            await self._do(self._keeper.deliver)

    def stop(self) -> None:
        self._was_stopped = True
        super().stop()

    async def _do(self, chore: Callable[[], None]) -> None:
        try:
            await asyncio.to_thread(chore)
        except Exception as error:
            self.fail(error)

    def _on_request_scheduled(self, request: Request) -> None:
        """By the time that a component's request leaves the scheduler, nothing tells which crawl it was made in."""
        adopt(request, self.aside_policy)
