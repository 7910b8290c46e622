"""Fetching feeds and articles through the crawler's downloader."""

from collections.abc import Callable, Mapping
from functools import cache

from scrapy.core.engine import ExecutionEngine

from spidey_project.base.errors import Cause, FetchError
from spidey_project.base.net.responses import REDIRECT_STATUSES, ContentType, HttpResponse
from spidey_project.base.net.urls import WEB_SCHEMES, login_header, origin_of
from spidey_project.download.halt import Halt
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import headers_of
from spidey_project.download.visit import Purpose, Visit, any_body
from spidey_project.news.feeds.config import Feed, FeedsConfig
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import MAX_HOPS, Cookie
from spidey_project.plan.outcomes import redirected

# In `meta`: the status with which a server asked for a long wait.
BUSY_STATUS = "spidey_busy_status"
_FEED_TYPES = "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"
_options = cache(SpideyConfig)


class FeedClient:
    """For one poll of one feed, so that robots.txt is read afresh each time."""

    def __init__(self, engine: ExecutionEngine, config: FeedsConfig, halt: Halt, feed: Feed) -> None:
        self._engine = engine
        self._config = config
        self._halt = halt
        self._feed = feed
        self._article_policies: dict[float, FetchPolicy] = {}

    async def document(self, url: str, headers: Mapping[str, str]) -> tuple[str, HttpResponse]:
        # A subscription is the user's own request, not a crawl, so robots.txt does not govern it.
        policy = self._policy(obey_robots=False)
        return await self._follow(url, policy, any_body, {"Accept": _FEED_TYPES, **headers})

    async def article(self, url: str, delay: float, headers: Mapping[str, str]) -> tuple[str, HttpResponse]:
        if delay not in self._article_policies:
            self._article_policies[delay] = self._policy(delay=delay)
        return await self._follow(url, self._article_policies[delay], _is_text, headers)

    def _policy(self, **options: object) -> FetchPolicy:
        config, feed = self._config, self._feed
        options |= {
            name: getattr(config, name) for name in ("timeout", "max_size", "retries_on_error", "allow_private")
        }
        header = login_header(feed.login) if feed.login else None
        policy = FetchPolicy(_options(url=origin_of(feed.url), user_agent=feed.user_agent, header=header, **options))
        policy.halt = self._halt
        policy.public_only = feed.public_only
        return policy

    async def _follow(
        self, url: str, policy: FetchPolicy, wants_body: Callable[[ContentType], bool], headers: Mapping[str, str]
    ) -> tuple[str, HttpResponse]:
        cookies: tuple[Cookie, ...] = ()
        for _ in range(MAX_HOPS + 1):
            request = Visit(policy, Purpose.FEED, url.partition("#")[0], wants_body, cookies).request(headers=headers)
            response = await self._engine.download_async(request)
            received = headers_of(response)
            if response.status not in REDIRECT_STATUSES or "location" not in received:
                return url, HttpResponse(response.meta.get(BUSY_STATUS, response.status), received, response.body)
            outcome = redirected(url, response.status, received)
            url, cookies = outcome.redirect_to, cookies + outcome.cookies
            if not url.startswith(WEB_SCHEMES):
                raise FetchError(Cause.INVALID_REDIRECT, "it redirects to a URL that is not http or https")
        raise FetchError(Cause.INVALID_REDIRECT, f"more than {MAX_HOPS} redirects")


def _is_text(content_type: ContentType) -> bool:
    return content_type.is_html or content_type == "text/plain"
