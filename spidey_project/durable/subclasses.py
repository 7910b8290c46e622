"""For a subclass of Spidey's spider: those of Scrapy's components that its Requests need and pages go without."""

from typing import Any, Self

from scrapy import Request, Spider
from scrapy.core import scheduler
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies, redirect
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares import httperror, referer

from spidey_project.download.visit import Purpose, has_visit, visit_of
from spidey_project.durable.components import CookieRecorder, add_components, jobs_of, track_jobs
from spidey_project.durable.links import is_link
from spidey_project.durable.work import unfinished_work


def add_subclass_components(settings: BaseSettings) -> None:
    track_jobs(settings, Scheduler)
    downloader = {RedirectMiddleware: 600, CookiesMiddleware: 700, CookieRecorder: 701}
    spider = {HttpErrorMiddleware: 50, RefererMiddleware: 700}
    add_components(settings, {"DOWNLOADER_MIDDLEWARES": downloader, "SPIDER_MIDDLEWARES": spider})


def _is_spideys(request: Request | None) -> bool:
    """Whether it is for a page or a robots.txt, whose redirects, cookies and errors Spidey sees to."""
    if not (request and has_visit(request)):
        return False
    return visit_of(request).purpose is not Purpose.ASIDE or not unfinished_work()


class Scheduler(scheduler.Scheduler):
    """Scrapy's has the pages, and the store the spider's own Requests."""

    def enqueue_request(self, request: Request) -> bool:
        assert self.crawler
        return jobs_of(self.crawler).take(request) or super().enqueue_request(request)

    def next_request(self) -> Request | None:
        assert self.crawler
        return jobs_of(self.crawler).next_request() or super().next_request()


class RedirectMiddleware(redirect.RedirectMiddleware):
    def process_response(self, request: Request, response: Response, spider: Spider | None = None) -> Any:
        return response if _is_spideys(request) else super().process_response(request, response)


class CookiesMiddleware(cookies.CookiesMiddleware):
    def process_request(self, request: Request, spider: Spider | None = None) -> Any:
        return None if _is_spideys(request) else super().process_request(request)

    def process_response(self, request: Request, response: Response, spider: Spider | None = None) -> Any:
        return response if _is_spideys(request) else super().process_response(request, response)


class HttpErrorMiddleware(httperror.HttpErrorMiddleware):
    def process_spider_input(self, response: Response, spider: Spider | None = None) -> None:
        if not _is_spideys(response.request):
            super().process_spider_input(response)


class RefererMiddleware(referer.RefererMiddleware):
    spider: Spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        assert crawler.spider
        middleware = super().from_crawler(crawler)
        middleware.spider = crawler.spider
        return middleware

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        """With that header, a link would be one no more."""
        return request if is_link(request, self.spider) else super().get_processed_request(request, response)
