from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import offsite
from scrapy.exceptions import IgnoreRequest

from spidey_project.download.visit import visit_of
from spidey_project.net.urls import host_of


class OffsiteMiddleware(offsite.OffsiteMiddleware):
    """Holds page requests to their crawl's hosts: no subdomains, and no way round by `dont_filter`.

    The planner admits no other URL, so this catches those that another component rewrites.
    """

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        # Scrapy's also filters on `request_scheduled`, where a dropped request reaches no errback.
        middleware = cls(crawler.stats)
        middleware.crawler = crawler
        return middleware

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        assert self.crawler.spider
        if not self.should_follow(request, self.crawler.spider):
            self.stats.inc_value("offsite/filtered")
            raise IgnoreRequest(f"{host_of(request.url)} is out of scope")

    def should_follow(self, request: Request, spider: Spider) -> bool:
        visit = visit_of(request)
        host = host_of(request.url)
        return visit.scope is None or host in visit.policy.start_hosts or visit.scope.has_host(host)
