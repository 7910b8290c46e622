"""What a request carries for Spidey's middlewares, under one typed `meta` key."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.http import Response

from spidey_project.download.gates import HostGate
from spidey_project.download.halt import Halt
from spidey_project.download.page_cache import PageCache
from spidey_project.net.responses import ContentType, Headers
from spidey_project.net.urls import host_of, origin_of
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Cookie
from spidey_project.plan.scope import Scope, trusted_origins

_META_KEY = "spidey"
# The flag of a response whose download stopped after the headers.
HEADERS_ONLY = "headers-only"


def _secret_parts(name: str, value: str) -> list[str]:
    """A server may repeat one cookie of several, or a token without its scheme."""
    if name.lower().startswith(("accept", "content-", "referer", "origin", "host", "user-agent", "cache-")):
        return []
    parts = (part.rstrip("=").rpartition("=")[2] for part in re.split(r"[;\s]+", value.removeprefix("Bearer ")))
    return [part for part in parts if len(part) >= 6]


class FetchPolicy:
    """How one crawl fetches. A worker has one for each crawl that it works on."""

    def __init__(self, config: SpideyConfig, cache: PageCache | None = None) -> None:
        self.config = config
        self.cache = cache
        self.halt = Halt()
        self.start_hosts = frozenset(map(host_of, config.url))
        # By origin. These two belong to the robots middleware and the download handler.
        self.robots: dict[str, asyncio.Future[Any]] = {}
        self.starts_public: asyncio.Future[bool] | None = None
        self._trusted = trusted_origins(config.url) if config.header else frozenset()
        self._headers = [(name, value) for name, _, value in (line.partition(": ") for line in config.header)]
        self._secrets = {part for name, value in self._headers for part in _secret_parts(name, value)}

    def headers_for(self, url: str) -> list[tuple[str, str]]:
        """The `header` values. They never enter a Request, which other components may log."""
        return self._headers if self._trusted and origin_of(url) in self._trusted else []

    def is_secret(self, text: str) -> bool:
        """Whether a server's `text` repeats a `header` value, and so must not be stored."""
        return any(secret in text for secret in self._secrets)


@dataclass(slots=True)
class Visit:
    """One URL's way through the downloader, retries included."""

    policy: FetchPolicy
    wants_body: Callable[[ContentType], bool] = lambda _: True
    # None lets it go anywhere.
    scope: Scope | None = None
    cookies: tuple[Cookie, ...] = ()
    is_robots_txt: bool = False
    crawl_delay: float = 0
    errors: int = 0
    rate_limits: int = 0
    may_retry: bool = True
    back_off: float = 0
    gate: HostGate | None = field(default=None, repr=False)
    cache_key: bytes | None = None
    is_cached: bool = False
    is_conditional: bool = False
    may_use_cache: bool = True

    def request(self, url: str, **arguments: Any) -> Request:
        meta = {_META_KEY: self, "verbatim_url": True}
        return Request(url, meta=meta, dont_filter=True, **arguments)


def visit_of(request: Request) -> Visit:
    """A request that another component made is fetched with the default options."""
    visit: Visit | None = request.meta.get(_META_KEY)
    if visit is None:
        visit = request.meta[_META_KEY] = Visit(FetchPolicy(SpideyConfig(allow_private=True)))
    return visit


def header_pairs(response: Response) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), _text(value)) for name, values in dict.items(response.headers) for value in values]


def headers_of(response: Response) -> Headers:
    return Headers(header_pairs(response))


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")
