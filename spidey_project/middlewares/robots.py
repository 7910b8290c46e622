import asyncio
import time
from contextlib import suppress
from typing import NamedTuple, Self

from scrapy import Request
from scrapy.crawler import Crawler

from spidey_project.base.errors import NETWORK_CAUSES, Cause, FetchError
from spidey_project.base.net.responses import REDIRECT_STATUSES, is_success
from spidey_project.base.net.robots import RobotsRules
from spidey_project.base.net.urls import host_of, origin_of, resolve, without_fragment
from spidey_project.crawls.warnings import slow_host
from spidey_project.download.outage import Outage
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import headers_of
from spidey_project.download.visit import Purpose, Visit, visit_of

_MAX_REDIRECTS = 5
# One external link is not worth holding a whole check for longer.
_MAX_EXTERNAL_DELAY = 60
_LONG_DELAY = 5
# RFC 9309 asks that no copy be used for longer than this.
_RULES_SECONDS = 24 * 60 * 60
_SHORTEST_RULES_SECONDS = 60
_FAILURE_SECONDS = 5

# The rules, None to allow everything, or the error for every URL of the origin.
Rules = RobotsRules | FetchError | None


class _Reading(NamedTuple):
    rules: Rules
    # By the wall clock, which goes on while the machine sleeps.
    expires: float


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
        # The user asked for the login, whose page many sites keep from search engines.
        if visit.purpose in (Purpose.ROBOTS_TXT, Purpose.LOGIN) or not policy.config.obey_robots:
            return
        origin = origin_of(request.url)
        rules = await self._rules(policy, origin)
        if isinstance(rules, FetchError):
            # Not as a NetworkError, since robots.txt has had the retries.
            raise FetchError(rules.cause, rules.detail)
        if rules and not rules.allows(request.url):
            raise FetchError(Cause.ROBOTS, "robots.txt disallows it")
        delay = policy.crawl_delays[origin] = rules.crawl_delay if rules else 0
        if delay > _MAX_EXTERNAL_DELAY and _is_external(visit):
            raise FetchError(Cause.ROBOTS, f"robots.txt asks for {delay:g} s between requests")
        is_slow = delay >= _LONG_DELAY and delay > policy.config.delay and not policy.config.offline
        if is_slow and visit.purpose is Purpose.PAGE:
            policy.warn(slow_host(host_of(origin), delay))

    async def _rules(self, policy: FetchPolicy, origin: str) -> Rules:
        readings: dict[str, asyncio.Future[_Reading]] = policy.robots
        earlier = readings.get(origin)
        if earlier:
            reading = await earlier
            if time.time() < reading.expires and not await _is_outage(policy, origin, reading.rules):
                return reading.rules
        # Another request may have begun the new reading in the meantime.
        if readings.get(origin) is earlier:
            readings[origin] = asyncio.ensure_future(self._read(policy, origin))
        reading = await readings[origin]
        return reading.rules

    async def _read(self, policy: FetchPolicy, origin: str) -> _Reading:
        began = time.time()
        outage = Outage(policy, origin)
        rules = await self._fetch_rules(policy, origin)
        while isinstance(rules, FetchError) and await _is_outage(policy, origin, rules):
            await outage.wait(_cause_of(rules))
            rules = await self._fetch_rules(policy, origin)
        now = time.time()
        if isinstance(rules, FetchError):
            # A host that is slow to fail must not take up much of the crawl's time.
            return _Reading(rules, now + max(_FAILURE_SECONDS, 10 * (now - began)))
        # A copy from the page cache may be as old as `cache_ttl` already.
        return _Reading(rules, now + max(_SHORTEST_RULES_SECONDS, _RULES_SECONDS - policy.config.cache_ttl))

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
                return RobotsRules(response.body.decode("utf-8-sig", errors="replace"), policy.config.agent)
            if 500 <= response.status < 600:
                return FetchError(Cause.ROBOTS, f"robots.txt answered {response.status}, which disallows everything")
            location = headers_of(response).get("location") if response.status in REDIRECT_STATUSES else None
            url = _next_url(url, location) if location else None
        return None


def _is_external(visit: Visit) -> bool:
    if visit.purpose is Purpose.RESOURCE:
        return not visit.policy.has_host(host_of(visit.url))
    return visit.purpose in (Purpose.EXTERNAL_LINK, Purpose.FEED)


async def _is_outage(policy: FetchPolicy, origin: str, rules: Rules) -> bool:
    """Whether robots.txt has failed at a site whose pages this crawl has had, so that it was once read."""
    if not isinstance(rules, FetchError) or rules.cause is Cause.PRIVATE:
        return False
    return bool(await policy.good_pages_of(origin))


def _cause_of(error: FetchError) -> str:
    if error.cause is Cause.ROBOTS:
        return error.detail
    return f"robots.txt failed with {error.cause}: {error.detail}"


def _next_url(url: str, location: str) -> str | None:
    """A redirect to another host is followed only to a robots.txt, not to its login page."""
    with suppress(ValueError):
        target = without_fragment(resolve(url, location) or "")
        if target and (host_of(target) == host_of(url) or "robots" in target.partition("?")[0].rpartition("/")[2]):
            return target
    return None
