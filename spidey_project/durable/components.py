"""The components through which Scrapy's engine tells of a spider's own jobs. The user's stay as they are."""

from collections.abc import AsyncIterator, Mapping
from contextvars import ContextVar
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.core import scheduler
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.internet.defer import Deferred

from spidey_project.base.errors import SpideyError
from spidey_project.durable.cookies import cookie_lines
from spidey_project.durable.jobs import RequestJobs
from spidey_project.durable.packing import pack_item
from spidey_project.durable.plain_data import UnstorableError
from spidey_project.durable.work import unfinished_work
from spidey_project.engine.session import session_of
from spidey_project.plan.jobs import COOKIES

# Beyond any of a user's.
FIRST, LAST = -1_000_000, 1_000_000

_item_number: ContextVar[int] = ContextVar("item_number")


def add_components(settings: BaseSettings, components: Mapping[str, Mapping[Any, int]]) -> None:
    for name, some in components.items():
        for component, priority in some.items():
            settings.set_in_component_priority_dict(name, component, priority)


def track_jobs(settings: BaseSettings, scheduler: type[scheduler.BaseScheduler]) -> None:
    """Add what every spider with Requests of its own needs."""
    downloader = load_object(settings["DOWNLOADER"])
    fixed = {"SCHEDULER": scheduler, "DOWNLOADER": type("Downloader", (_TrackingDownloader, downloader), {})}
    settings.setdict(fixed | {"JOBDIR": None}, "cmdline")
    add_components(settings, {"SPIDER_MIDDLEWARES": {AnswerMiddleware: FIRST, AcceptanceMiddleware: LAST}})


def jobs_of(crawler: Crawler) -> RequestJobs:
    jobs = session_of(crawler).request_jobs
    assert jobs, "this component is for a spider with Requests of its own"
    return jobs


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.jobs = jobs_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class Scheduler(Component, scheduler.BaseScheduler):
    """Its queue and its duplicate filter are the store's."""

    def has_pending_requests(self) -> bool:
        """The spider is idle only when all workers are, and that is a job of its own."""
        return True

    def enqueue_request(self, request: Request) -> bool:
        if not self.jobs.take(request):
            self.jobs.take_stray(request)
        return True

    def next_request(self) -> Request | None:
        return self.jobs.next_request()


class _TrackingDownloader(Downloader):
    def fetch(self, request: Request, spider: Spider | None = None) -> "Deferred[Response | Request]":
        return jobs_of(self.crawler).fetch(request, super().fetch)


class AnswerMiddleware(Component):
    def process_spider_input(self, response: Response) -> None:
        self.jobs.on_response(response)


class AcceptanceMiddleware:
    """An error status that gets this far is one that the spider has asked for."""

    def process_spider_input(self, response: Response) -> None:
        if work := unfinished_work():
            work.is_accepted = True


class StartMiddleware(Component):
    """Keeps the spider's `start` for the one worker that claims its job."""

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        self.jobs.start = start
        session_of(self.crawler).start()
        return
        yield


class CookieRecorder(Component):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        if work := unfinished_work():
            try:
                for line in cookie_lines(request, response):
                    work.add(COOKIES, line)
            except UnstorableError as error:
                self.jobs.fail_crawl(work, SpideyError(f"{work.maker} has {error} as a cookie or a cookiejar"))
        return response


class ItemNumberPipeline:
    """Items leave slow pipelines in any order, so each is given its place as it enters."""

    def process_item(self, item: Any) -> Any:
        if work := unfinished_work():
            _item_number.set(len(work.items))
            work.items.append(None)
        return item


class ItemKeeperPipeline:
    def process_item(self, item: Any) -> Any:
        if work := unfinished_work():
            work.items[_item_number.get()] = pack_item(item)
        return item
