"""How one crawl fetches."""

import asyncio
import re
from typing import Any

from spidey_project.download.halt import Halt
from spidey_project.download.page_cache import PageCache
from spidey_project.net.urls import host_of, origin_of
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.scope import Scope, trusted_origins


def _secret_parts(name: str, value: str) -> list[str]:
    """A server may repeat one cookie of several, or a token without its scheme."""
    if name.lower().startswith(("accept", "content-", "referer", "origin", "host", "user-agent", "cache-")):
        return []
    parts = (part.rstrip("=").rpartition("=")[2] for part in re.split(r"[;\s]+", value.removeprefix("Bearer ")))
    return [part for part in parts if len(part) >= 6]


class FetchPolicy:
    """A worker has one for each crawl that it works on."""

    def __init__(self, config: SpideyConfig, scope: Scope | None = None, cache: PageCache | None = None) -> None:
        """With no `scope`, as for a feed, any host may be asked."""
        self.config = config
        self.scope = scope
        self.cache = cache
        self.halt = Halt()
        self.start_hosts = frozenset(map(host_of, config.url))
        # What robots.txt says, by origin.
        self.robots: dict[str, asyncio.Future[Any]] = {}
        self.crawl_delays: dict[str, float] = {}
        # Whether any start URL is on the public internet, once the address rule has asked.
        self.starts_public: asyncio.Future[bool] | None = None
        self._trusted = trusted_origins(config.url) if config.header else frozenset()
        self._headers = [(name, value) for name, _, value in (line.partition(": ") for line in config.header)]
        self._secrets = {part for name, value in self._headers for part in _secret_parts(name, value)}

    def has_host(self, host: str) -> bool:
        return self.scope is None or host in self.start_hosts or self.scope.has_host(host)

    def headers_for(self, url: str) -> list[tuple[str, str]]:
        """The `header` values. They never enter a Request, which other components may log."""
        return self._headers if self._trusted and origin_of(url) in self._trusted else []

    def is_secret(self, text: str) -> bool:
        """Whether a server's `text` repeats a `header` value, and so must not be stored."""
        return any(secret in text for secret in self._secrets)
