"""Seeing each of a spider's own jobs through Scrapy's engine: schedule, download, scrape, commit."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from contextvars import Context
from functools import cached_property, partial
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from twisted.internet.defer import Deferred, fail
from twisted.python.failure import Failure

from spidey_project.base.errors import BLOCKING_CAUSES, Cause, FetchError, describe
from spidey_project.download.halt import Halt
from spidey_project.durable import hooks
from spidey_project.durable.cookies import latest_cookies, put_cookies
from spidey_project.durable.packing import RequestPacker
from spidey_project.durable.work import RequestWork, current_work, unfinished_work
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.pump import Pump
from spidey_project.plan.jobs import REQUESTS, START, SUCCESSOR, Lease, State, place_of
from spidey_project.store.view import CrawlView

# The engine looks at its scheduler after every download. This one is never made, and no component sees it.
_WAKE_UP = Request("data:,")
# What the proxy middleware takes from the environment, and takes anew on each machine.
_PROXY_OF_THE_MACHINE = ("_scheme_proxy", "_auth_proxy", "proxy")

Fetch = Callable[[Request], "Deferred[Response | Request]"]


class RequestJobs:
    def __init__(self, spider: Spider, pump: Pump, *, filters: bool = True) -> None:
        crawler = spider.crawler
        self.packer = RequestPacker(spider, filters=filters)
        self.halt = Halt()
        # What the spider's `start` gives, once its job is claimed.
        self.start: AsyncIterator[Any] = as_async_generator(())
        # Called with each Request before it is scheduled.
        self.prepare: Callable[[Request, Assignment], None] | None = None
        self._crawler = crawler
        self._pump = pump
        self._ready: deque[RequestWork] = deque()
        self._works: dict[Request, RequestWork] = {}
        self._downloads: set[Deferred[Any]] = set()
        self._answers: dict[Response, RequestWork] = {}
        self._successors: dict[Request, RequestWork] = {}
        # Requests that were made outside any job. The next job to end takes them along.
        self._strays: list[Request] = []
        self._openers: list[Request] = []
        self._own_tasks: set[asyncio.Task[Any]] = set()
        self._scrapes: set[asyncio.Task[Any]] = set()
        self._round = -1
        self._has_cookies = False
        self._unread_cookies = 0
        crawler.signals.connect(self._on_spider_error, signals.spider_error)
        crawler.signals.connect(self._on_item_error, signals.item_error)

    def release(self, assignment: Assignment, leases: list[Lease]) -> None:
        for lease in leases if not self.halt.is_set else ():
            if lease.job.round != self._round:
                self._round, self._has_cookies = lease.job.round, False
                self._spawn(self._take_cookies(assignment))
            try:
                request = self.packer.unpack(lease.job.request) if lease.job.request else None
            except Exception as error:
                self._pump.fail_crawl(assignment, error)
                return
            if request and self.prepare:
                self.prepare(request, assignment)
            self._ready.append(RequestWork(assignment, lease, request))
        if leases:
            self._spawn(self._wake_engine())

    def next_request(self) -> Request | None:
        while self._ready and self._has_cookies and not self.halt.is_set:
            work = self._ready.popleft()
            if work.request is None:
                self._spawn(self._run_hook(work))
                continue
            # The download inherits it.
            current_work.set(work)
            self._works[work.request] = work
            return work.request
        current_work.set(None)
        return None

    def take(self, request: Request) -> bool:
        """Take a Request that is being scheduled, if it comes of a job."""
        if work := self._successors.pop(request, None):
            self._follow(work, request)
        elif work := unfinished_work():
            self._keep(work, REQUESTS, request)
        return work is not None

    def take_stray(self, request: Request) -> None:
        # Every worker makes those of `spider_opened`, so they count only as a part of the start.
        (self._strays if self._crawler.engine.running else self._openers).append(request)

    def fetch(self, request: Request, fetch: Fetch) -> "Deferred[Response | Request]":
        if request is _WAKE_UP:
            return fail(IgnoreRequest())
        download = fetch(request)
        if work := self._works.pop(request, None):
            self._downloads.add(download)
            download.addBoth(self._on_fetched, download, request, work)
        return download

    def on_response(self, response: Response) -> None:
        if work := self._answers.pop(response, None):
            work.outcome = work.outcome._replace(status=response.status)
            self._scrape(work)

    def fail_crawl(self, work: RequestWork, error: Exception) -> None:
        self._pump.fail_crawl(work.assignment, error)

    def stop(self) -> None:
        """Give up the downloads, whose jobs stay open. What is being scraped is still committed."""
        self.halt.set()
        for each in (*self._downloads, *self._own_tasks):
            each.cancel()  # type: ignore[attr-defined]

    async def wait(self) -> None:
        await asyncio.gather(*self._own_tasks, *self._scrapes, return_exceptions=True)

    @cached_property
    def _cookies(self) -> CookiesMiddleware | None:
        return self._crawler.get_downloader_middleware(CookiesMiddleware)

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(coroutine, context=Context())
        self._own_tasks.add(task)
        task.add_done_callback(self._own_tasks.discard)

    async def _wake_engine(self) -> None:
        # A busy engine wakes by itself, and one that is closing must be left alone.
        if not self._crawler.engine.needs_backout():
            with suppress(IgnoreRequest):
                await self._crawler.engine.download_async(_WAKE_UP)

    async def _take_cookies(self, assignment: Assignment) -> None:
        run = assignment.run
        if middleware := self._cookies:
            try:
                cookies = await asyncio.to_thread(latest_cookies, CrawlView(run.store, run.crawl), self._unread_cookies)
                put_cookies(middleware, cookies)
            except Exception as error:
                self._pump.fail_crawl(assignment, error)
                return
        self._unread_cookies = place_of(run.crawl.frontier.request_slots[1])
        self._has_cookies = True
        await self._wake_engine()

    async def _run_hook(self, work: RequestWork) -> None:
        current_work.set(work)
        if work.lease.job.url == START:
            for request in self._openers:
                self._keep(work, REQUESTS, request)
            await hooks.start(self._crawler, work, self.start)
        else:
            await hooks.idle(self._crawler, work, self._strays)
        self._finish(work)

    def _on_fetched(self, result: Any, download: Deferred[Any], request: Request, work: RequestWork) -> Any:
        self._downloads.discard(download)
        if isinstance(result, Response):
            self._answers[result] = work
        elif isinstance(result, Request):
            self._successors[result] = work
            asyncio.get_running_loop().call_soon(self._end_if_dropped, result)
        else:
            # Scrapy takes a failed download past no component, so only an errback can tell when it is dealt with.
            request.errback = partial(self._on_failure, work, request, request.errback)
        return result

    def _on_failure(self, work: RequestWork, request: Request, errback: Any, failure: Failure) -> Any:
        request.errback, error = errback, failure.value
        if self.halt.is_set or work.assignment.policy.halt.is_set or error is None:
            return None
        self._scrape(work)
        cause = error.cause if isinstance(error, FetchError) else Cause.CONNECTION
        if isinstance(error, IgnoreRequest) or cause in BLOCKING_CAUSES:
            work.fail(Cause.DROPPED, describe(error), State.BLOCKED)
        else:
            work.fail(cause, describe(error))
        return errback(failure) if errback else failure

    def _end_if_dropped(self, successor: Request) -> None:
        """A redirect that leads offsite never reaches the scheduler."""
        if work := self._successors.pop(successor, None):
            work.fail(Cause.DROPPED, "its redirect was not followed", State.BLOCKED)
            self._finish(work)

    def _follow(self, work: RequestWork, successor: Request) -> None:
        """A retry stays with its job. A redirect's target may be a duplicate, which only the planner can tell."""
        if not self.packer.is_filtered(successor):
            work.request = successor
            self._ready.appendleft(work)
            return
        if self._cookies and not successor.meta.get("dont_merge_cookies"):
            # The middleware would replace it, and a failed Request stays in the store.
            successor.headers.pop("Cookie", None)
        if _PROXY_OF_THE_MACHINE[0] in successor.meta:
            successor.headers.pop("Proxy-Authorization", None)
            for key in _PROXY_OF_THE_MACHINE:
                successor.meta.pop(key, None)
        work.outcome = work.outcome._replace(state=State.REDIRECTED)
        self._keep(work, SUCCESSOR, successor)
        self._finish(work)

    def _keep(self, work: RequestWork, name: str, request: Request) -> None:
        try:
            wish = self.packer.wish(request, work.maker)
            work.add(name, wish.line)
            if wish.is_unfiltered and work.request and not work.is_accepted:
                work.is_repeated |= wish.fingerprint == self.packer.fingerprint(work.request)
        except Exception as error:
            self.fail_crawl(work, error)

    def _scrape(self, work: RequestWork) -> None:
        """Scrapy takes an answer through the spider and the pipelines in one task, and no signal tells its end."""
        current_work.set(work)
        task = asyncio.current_task()
        assert task
        self._scrapes.add(task)
        task.add_done_callback(partial(self._on_scraped, work))

    def _on_scraped(self, work: RequestWork, task: asyncio.Task[Any]) -> None:
        self._scrapes.discard(task)
        status = work.outcome.status
        if status and status >= 400 and not work.is_accepted:
            work.fail(Cause.BAD_RESPONSE, f"status {status}")
        if not task.cancelled():
            self._finish(work)

    def _finish(self, work: RequestWork) -> None:
        while self._strays:
            self._keep(work, REQUESTS, self._strays.pop(0))
        work.is_finished = True
        self._pump.finish(work.assignment, work.result())

    def _on_spider_error(self, failure: Failure) -> None:
        if (work := unfinished_work()) and failure.value:
            work.fail(Cause.COMPONENT, failure.value)

    def _on_item_error(self, failure: Failure) -> None:
        if (work := unfinished_work()) and failure.value:
            work.fail(Cause.PROCESSOR, failure.value)
