import asyncio
from contextlib import suppress
from typing import Self

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler

from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import headers_of
from spidey_project.download.visit import Purpose, Visit, visit_of
from spidey_project.errors import NETWORK_CAUSES, Cause, FetchError
from spidey_project.net.responses import REDIRECT_STATUSES, is_success
from spidey_project.net.urls import host_of, origin_of, resolve, without_fragment

_MAX_REDIRECTS = 5
# One external link is not worth holding a whole check for longer.
_MAX_EXTERNAL_DELAY = 60

# The rules, None to allow everything, or the error for every URL of the origin.
Rules = Protego | FetchError | None


class RobotsTxtMiddleware:
    """RFC 9309 and Crawl-delay. Scrapy's own allows everything after a 503 or a network failure."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        policy = visit.policy
        if visit.purpose is Purpose.ROBOTS_TXT or not policy.config.obey_robots:
            return
        origin = origin_of(request.url)
        if origin not in policy.robots:
            policy.robots[origin] = asyncio.ensure_future(self._fetch_rules(policy, origin))
        rules: Rules = await policy.robots[origin]
        if isinstance(rules, FetchError):
            # Not as a NetworkError, since robots.txt has had the retries.
            raise FetchError(rules.cause, rules.detail)
        if rules is not None:
            if not rules.can_fetch(request.url, policy.config.agent):
                raise FetchError(Cause.ROBOTS, "robots.txt disallows it")
            delay = policy.crawl_delays[origin] = rules.crawl_delay(policy.config.agent) or 0
            if visit.purpose in (Purpose.EXTERNAL_LINK, Purpose.FEED) and delay > _MAX_EXTERNAL_DELAY:
                raise FetchError(Cause.ROBOTS, f"robots.txt asks for {delay:g} s between requests")

    async def _fetch_rules(self, policy: FetchPolicy, origin: str) -> Rules:
        url: str | None = f"{origin}/robots.txt"
        for _ in range(_MAX_REDIRECTS + 1):
            if url is None:
                break
            try:
                response = await self._crawler.engine.download_async(Visit(policy, Purpose.ROBOTS_TXT, url).request())
            except FetchError as error:
                unreachable = error.cause in NETWORK_CAUSES or error.cause is Cause.PRIVATE
                return error if unreachable else None
            if is_success(response.status):
                return Protego.parse(response.body.decode("utf-8-sig", errors="replace"))
            if 500 <= response.status < 600:
                return FetchError(Cause.ROBOTS, f"robots.txt answered {response.status}, which disallows everything")
            location = headers_of(response).get("location") if response.status in REDIRECT_STATUSES else None
            url = _next_url(url, location) if location else None
        return None


def _next_url(url: str, location: str) -> str | None:
    """A redirect to another host is followed only to a robots.txt, not to its login page."""
    with suppress(ValueError):
        target = without_fragment(resolve(url, location) or "")
        if target and (host_of(target) == host_of(url) or "robots" in target.partition("?")[0].rpartition("/")[2]):
            return target
    return None
