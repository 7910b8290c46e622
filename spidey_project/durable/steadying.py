"""Steadying those of Scrapy's components whose results would depend on timing or on a kill."""

import asyncio
from collections import defaultdict
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.pipelines.files import FilesPipeline
from scrapy.robotstxt import RobotParser
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import Deferred, maybeDeferred


class _FilesFromBefore:
    """A files store that has only what it had when the crawl began.

    A file of the crawl's own may be half written, and would count as `uptodate` where it was `downloaded`.
    """

    def __init__(self, store: Any, began: float) -> None:
        self._store = store
        self._began = began

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def stat_file(self, path: str, info: object) -> Deferred[Any]:
        stat: Deferred[Any] = maybeDeferred(self._store.stat_file, path, info)
        return stat.addCallback(lambda found: {} if found.get("last_modified", 0) >= self._began else found)


def steady(crawler: Crawler, began: float) -> None:
    """It changes the instances, so that a user's subclasses are covered too."""
    for pipeline in crawler.engine.scraper.itemproc.middlewares:
        if isinstance(pipeline, FilesPipeline):
            pipeline.store = _FilesFromBefore(pipeline.store, began)
    if robots := crawler.get_downloader_middleware(RobotsTxtMiddleware):
        _wait_in_turn(robots)


def _wait_in_turn(robots: RobotsTxtMiddleware) -> None:
    """Of the requests that wait for a robots.txt, Scrapy 2.19 gives only the first its rules, and allows the rest."""
    locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
    robot_parser = robots.robot_parser

    async def in_turn(request: Request) -> RobotParser | None:
        async with locks[urlparse_cached(request).netloc]:
            return await robot_parser(request)

    robots.robot_parser = in_turn  # type: ignore[method-assign]
