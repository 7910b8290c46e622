"""How one crawl fetches."""

import asyncio
import math
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from spidey_project.base.net.urls import host_of, origin_of
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.download.good_pages import GoodPages
from spidey_project.download.halt import Halt
from spidey_project.download.login.state import Login
from spidey_project.download.page_cache import PageCache
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Owner
from spidey_project.plan.scope import Scope, trusted_origins
from spidey_project.plan.unsafe import has_credentials

# What goes to the browser is copied several times on the way, outside the memory budget.
_MAX_RENDERED_SIZE = 25_000_000


@dataclass
class Health:
    """What the outage middleware's probes have shown of one origin. The times are those of `time.monotonic`."""

    probing: asyncio.Task[None] | None = None
    is_down: bool = False
    # When the last probe that was answered began.
    seen_up: float = -math.inf
    # When the last outage ended.
    came_back: float = -math.inf
    # It picks the good page to ask for, and moves on when one fails.
    turn: int = 0


class FetchPolicy:
    """A worker has one for each crawl that it works on."""

    def __init__(
        self,
        config: SpideyConfig,
        scope: Scope | None = None,
        cache: PageCache | None = None,
        good_pages: GoodPages | None = None,
        login: Login | None = None,
        owner: Owner | None = None,
    ) -> None:
        """With no `scope`, as for a feed, any host may be asked."""
        owner = owner or Owner()
        self.public_only = owner.public_only
        self._has_default_credentials = owner.has_default_credentials
        self.config = config
        self.scope = scope
        self.cache = cache
        self.good_pages = good_pages
        self.login = login
        self.halt = Halt()
        # The pump takes these to the store.
        self.new_warnings: deque[CrawlWarning] = deque()
        self.pause_cause: CrawlWarning | None = None
        self._warned: set[str] = set()
        self._wait = ("", 0.0)
        self.start_hosts = frozenset(map(host_of, config.url))
        # What robots.txt says, by origin.
        self.robots: dict[str, asyncio.Future[Any]] = {}
        self.crawl_delays: dict[str, float] = {}
        # By origin, for those that have had a failure.
        self.health: dict[str, Health] = {}
        # Whether any start URL is on the public internet, once the address rule has asked.
        self.starts_public: asyncio.Future[bool] | None = None
        self._trusted = trusted_origins(config.url) if config.header else frozenset()
        self._headers = [(name, value) for name, _, value in (line.partition(": ") for line in config.header)]

    @property
    def max_rendered_size(self) -> int:
        return min(self.config.max_size, _MAX_RENDERED_SIZE)

    def has_host(self, host: str) -> bool:
        return self.scope is None or host in self.start_hosts or self.scope.has_host(host)

    async def good_pages_of(self, origin: str, *, only_html: bool = False) -> list[str]:
        """Give URLs that this crawl has had answers for, if the origin is one of its own."""
        if self.good_pages and self.scope and self.scope.has_site(origin):
            return await self.good_pages.of(origin, only_html=only_html)
        return []

    def warn(self, warning: CrawlWarning) -> None:
        if warning.key not in self._warned:
            self._warned.add(warning.key)
            self.new_warnings.append(warning)

    def note_wait(self, reason: str, seconds: float) -> None:
        self._wait = (reason, time.monotonic() + seconds)

    @property
    def wait(self) -> str | None:
        """Why the crawl stands still, if it does."""
        reason, until = self._wait
        return reason if time.monotonic() < until else None

    def pause(self, cause: CrawlWarning) -> None:
        """Pause the crawl for every worker. Its unfinished pages stay open."""
        if not self.halt.is_set:
            self.pause_cause = cause
            self.halt.set()

    def headers_for(self, url: str) -> list[tuple[str, str]]:
        """The `header` values. They never enter a Request, which other components may log."""
        return self._headers if self._trusted and origin_of(url) in self._trusted else []

    def uses_jar(self, url: str) -> bool:
        """Whether a request for the URL is sent the session's cookies."""
        return self.login is not None and self.config.signs_in and self.login.covers(url)

    def sends_credentials(self, url: str) -> bool:
        if self._has_default_credentials or self.uses_jar(url):
            return True
        return has_credentials(name for name, _ in self.headers_for(url))
