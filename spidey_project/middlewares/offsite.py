from typing import Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import offsite

from spidey_project.base.net.urls import host_of
from spidey_project.download.visit import visit_of


class OffsiteMiddleware(offsite.OffsiteMiddleware):
    """Holds requests to their crawl's hosts: no subdomains, and no way round by `dont_filter`.

    The planner admits no other URL, so this catches those that another component makes or rewrites.
    """

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        # A request that is filtered this early reaches no errback, so its page would not learn why.
        crawler.signals.disconnect(middleware.request_scheduled, signals.request_scheduled)
        return middleware

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        if request.dont_filter and not _is_in_scope(request):
            request = request.replace(dont_filter=False)
        super().process_request(request)

    def should_follow(self, request: Request, spider: Spider) -> bool:
        return _is_in_scope(request)


def _is_in_scope(request: Request) -> bool:
    """An external link or a robots.txt may also be asked of its own host."""
    visit = visit_of(request)
    if request.url == visit.url:
        return True
    host = host_of(request.url)
    return visit.policy.has_host(host) or (host != "" and host == host_of(visit.url))
