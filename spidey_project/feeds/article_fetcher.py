"""Fetching the articles that are due, and asking again for fresh ones."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace

from spidey_project.capped.pool import Pool
from spidey_project.errors import SpideyError, StoreError, describe
from spidey_project.feeds import article_states, walls
from spidey_project.feeds.articles import read_article
from spidey_project.feeds.capped_parsing import FEED_TIME
from spidey_project.feeds.client import Announce, BusyError, Client, conditions, require_success
from spidey_project.feeds.config import Feed, Site, site_of
from spidey_project.feeds.subscriptions import Roster
from spidey_project.net.urls import host_of, origin_of
from spidey_project.store.base import Entries
from spidey_project.store.entries import Article, Entry

logger = logging.getLogger(__name__)


class ArticleFetcher:
    def __init__(
        self,
        roster: Roster,
        entries: Entries,
        pool: Pool,
        counts: Counter[str],
        announce: Announce,
        on_change: Callable[[], None],
    ) -> None:
        self._roster = roster
        self._entries = entries
        self._pool = pool
        self._counts = counts
        self._announce = announce
        self._on_change = on_change
        self._workers = asyncio.Semaphore(roster.config.workers)
        # So that a site with a long delay holds one worker, not all.
        self._slow_sites: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # By origin, the last answer that asked for a wait.
        self._busy: dict[str, BusyError] = {}

    async def fetch_due(self, feed: Feed, client: Client) -> None:
        keys = iter([key for _, key in await asyncio.to_thread(self._entries.due, time.time(), feed.url)])

        async def work() -> None:
            for key in keys:
                # It may have been pruned meanwhile.
                for entry in (await asyncio.to_thread(self._entries.get, [key])).values():
                    await self._tend(entry, feed, client)

        async with asyncio.TaskGroup() as tasks:
            for _ in range(self._roster.config.workers):
                tasks.create_task(work())

    async def _tend(self, entry: Entry, feed: Feed, client: Client) -> None:
        is_recheck = entry.article != Article.DUE
        # The settings may have changed since the recheck was planned.
        recheck_at = article_states.next_recheck(entry, feed.recheck)
        if is_recheck and (recheck_at is None or recheck_at > time.time()):
            await asyncio.to_thread(self._replace, entry, replace(entry, recheck_at=recheck_at))
            return
        site = site_of(entry.url, self._roster.config.sites)
        turn: AbstractAsyncContextManager[None] = self._slow_sites[host_of(entry.url)] if site.delay else nullcontext()
        async with turn, self._workers:
            new = await self._fetched_or_failed(entry, feed, site, client)
            if is_recheck:
                is_news = new.revisions != entry.revisions
                self._counts["entries"] += is_news
            else:
                # After a first failure its teaser is the news. Further failures bring none.
                is_news = new.failures <= 1
            if is_news:
                await self._announce([new])
            await asyncio.to_thread(self._replace, entry, new)
        self._on_change()

    async def _fetched_or_failed(self, entry: Entry, feed: Feed, site: Site, client: Client) -> Entry:
        not_before = 0.0
        try:
            new = await self._fetched(entry, site, client)
            self._counts["articles"] += 1
        except StoreError:
            raise
        except Exception as error:
            if isinstance(error, BusyError):
                self._busy[origin_of(entry.url)] = error
                not_before = error.until
            logger.info("The article %s failed: %s", entry.url, describe(error))
            new = article_states.after_failure(entry, describe(error)[:500], time.time(), not_before)
            self._counts["failed articles"] += 1
        recheck_at = article_states.next_recheck(new, feed.recheck)
        return replace(new, recheck_at=recheck_at and max(recheck_at, not_before))

    async def _fetched(self, entry: Entry, site: Site, client: Client) -> Entry:
        busy = self._busy.get(origin_of(entry.url))
        if busy and busy.until > time.time():
            raise busy.with_traceback(None)
        # When the feed says that it has changed, the page's own validators are not asked.
        headers = {} if entry.article == Article.DUE else conditions(entry.etag, entry.modified)
        url, response = await client.article(entry.url, site.delay, headers)
        if headers and response.status == 304:
            return article_states.as_unchanged(entry, time.time())
        require_success(response)
        text = await self._pool.call(FEED_TIME, read_article, response.body, response.content_type, site)
        if not text.content:
            raise SpideyError("the page has no text")
        if _is_front_page(url) and not _is_front_page(entry.url) and not walls.tells_story(text.content, entry):
            raise SpideyError("it redirects to the site's front page")
        if walls.is_wall(text.content, entry):
            raise SpideyError("the page is a cookie wall, a paywall or the like, and not the article")
        new = article_states.with_article(entry, text, self._roster.config.chunk_sizes, time.time())
        return replace(new, etag=response.headers.get("etag", ""), modified=response.headers.get("last-modified", ""))

    def _replace(self, old: Entry, new: Entry) -> None:
        # Another poller, such as an overlapping cron job, may have stored a newer revision meanwhile.
        if self._entries.get([old.key]).get(old.key) == old:
            self._entries.put([new])


def _is_front_page(url: str) -> bool:
    return url == f"{origin_of(url)}/"
