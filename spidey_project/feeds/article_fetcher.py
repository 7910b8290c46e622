"""Fetching the articles that are due."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from spidey_project.capped.pool import Pool
from spidey_project.errors import SpideyError, StoreError, describe
from spidey_project.feeds import updates
from spidey_project.feeds.articles import ArticleText, read_article
from spidey_project.feeds.capped_parsing import FEED_TIME
from spidey_project.feeds.client import Announce, Client, require_success
from spidey_project.feeds.config import Feed, FeedsConfig, Site, site_of
from spidey_project.net.responses import HttpResponse
from spidey_project.net.urls import host_of
from spidey_project.store.base import Entries
from spidey_project.store.entries import Entry

logger = logging.getLogger(__name__)


class ArticleFetcher:
    def __init__(
        self,
        config: FeedsConfig,
        entries: Entries,
        pool: Pool,
        counts: Counter[str],
        announce: Announce,
        on_change: Callable[[], None],
    ) -> None:
        self._config = config
        self._entries = entries
        self._pool = pool
        self._counts = counts
        self._announce = announce
        self._on_change = on_change
        self._workers = asyncio.Semaphore(config.workers)
        # So that a site with a long delay holds one worker, not all.
        self._slow_sites: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def fetch_due(self, feed: Feed, client: Client) -> None:
        keys = iter([key for _, key in await asyncio.to_thread(self._entries.due, time.time(), feed.url)])

        async def work() -> None:
            for key in keys:
                await self._fetch_article((await asyncio.to_thread(self._entries.get, [key]))[key], client)

        async with asyncio.TaskGroup() as tasks:
            for _ in range(self._config.workers):
                tasks.create_task(work())

    async def _fetch_article(self, entry: Entry, client: Client) -> None:
        site = site_of(entry.url, self._config.sites)
        turn: AbstractAsyncContextManager[None] = self._slow_sites[host_of(entry.url)] if site.delay else nullcontext()
        async with turn, self._workers:
            try:
                text = await self._text_of(await client.article(entry.url, site.delay), site)
                new = updates.with_article(entry, text, self._config.chunk_sizes)
                self._counts["articles"] += 1
            except StoreError:
                raise
            except Exception as error:
                logger.info("The article %s failed: %s", entry.url, describe(error))
                new = updates.after_failure(entry, time.time())
                self._counts["failed articles"] += 1
            # After a first failure its teaser is the news. Further failures bring none.
            if new.failures <= 1:
                await self._announce([new])
            await asyncio.to_thread(self._replace, entry, new)
        self._on_change()

    async def _text_of(self, response: HttpResponse, site: Site) -> ArticleText:
        require_success(response)
        text = await self._pool.call(FEED_TIME, read_article, response.body, response.content_type, site)
        if not text.content:
            raise SpideyError("the page has no text")
        return text

    def _replace(self, old: Entry, new: Entry) -> None:
        # Another poller, such as an overlapping cron job, may have stored a newer revision meanwhile.
        if self._entries.get([old.key]).get(old.key) == old:
            self._entries.put([new])
