"""Fetching the articles that are due, and asking again for fresh ones."""

import asyncio
import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from spidey_project.base.errors import SpideyError, StoreError, describe
from spidey_project.base.net.urls import origin_of
from spidey_project.news.feeds import article_states
from spidey_project.news.feeds.article_pages import ArticlePage, ArticlePages, NoArticleError
from spidey_project.news.feeds.client import Announce, BusyError, Client
from spidey_project.news.feeds.config import Feed
from spidey_project.news.feeds.subscriptions import Roster
from spidey_project.news.feeds.walls import Reading, find_walls
from spidey_project.readers.capped.pool import Pool
from spidey_project.store.base import Entries
from spidey_project.store.entries import Article, Entry

logger = logging.getLogger(__name__)

_WITNESSES_CONSIDERED = 200
_WITNESSES_ASKED = 2
_WALL = "the page is a cookie wall, a paywall or the like, as on the site's other articles"
_IN_DOUBT = "the page may be a cookie wall or the like, and the site has no other article to compare it with"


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
        self._pages = ArticlePages(roster, pool)
        self._counts = counts
        self._announce = announce
        self._on_change = on_change

    async def fetch_due(self, feed: Feed, client: Client, *, is_asked: bool) -> None:
        """If someone `is_asked` for the poll, no fresh article waits for its next recheck."""
        began = time.time()
        horizon = math.inf if is_asked else began
        keys = iter([key for _, key in await asyncio.to_thread(self._entries.due, horizon, feed.url)])
        doubts: defaultdict[str, list[ArticlePage]] = defaultdict(list)

        async def work() -> None:
            for key in keys:
                # It may have been pruned meanwhile.
                for entry in (await asyncio.to_thread(self._entries.get, [key])).values():
                    if await self._is_due(entry, feed, horizon) and (doubt := await self._fetch(entry, feed, client)):
                        doubts[origin_of(entry.url)].append(doubt)

        async with asyncio.TaskGroup() as tasks:
            for _ in range(self._roster.config.workers):
                tasks.create_task(work())
        for pages in doubts.values():
            await self._judge(pages, await self._witness(pages, feed, client, began), feed)

    async def _is_due(self, entry: Entry, feed: Feed, horizon: float) -> bool:
        if entry.error and (entry.due_at or 0) > time.time():
            # Its server may have asked for the wait.
            return False
        if entry.article == Article.DUE:
            return True
        # The settings may have changed since the recheck was planned.
        recheck_at = article_states.next_recheck(entry, feed.recheck)
        if recheck_at is not None and recheck_at <= horizon:
            return True
        await asyncio.to_thread(self._replace, entry, replace(entry, recheck_at=recheck_at))
        return False

    async def _fetch(self, entry: Entry, feed: Feed, client: Client) -> ArticlePage | None:
        """Store what the page says, or return it if it may be a wall."""
        try:
            # When the feed says that it has changed, the page's own validators are not asked.
            page = await self._pages.get(entry, client, if_changed=entry.article != Article.DUE)
        except StoreError:
            raise
        except Exception as error:
            await self._fail(entry, error, feed)
            return None
        if page and page.reading.is_doubtful:
            return page
        await self._accept(entry, page, feed)
        return None

    async def _witness(self, doubts: list[ArticlePage], feed: Feed, client: Client, began: float) -> Reading | None:
        """Read the page of another of the site's articles, of which the feed has announced no change."""
        for entry in await asyncio.to_thread(self._others, doubts, feed):
            if entry.asked_at >= began and not entry.error:
                return Reading(entry, entry.content)
            with suppress(SpideyError):
                page = await self._pages.get(entry, client, if_changed=False)
                return page.reading if page else None
        return None

    def _others(self, doubts: list[ArticlePage], feed: Feed) -> list[Entry]:
        origin, doubted = origin_of(doubts[0].entry.url), {page.entry.key for page in doubts}
        fresh = [key for _, key in self._entries.due(math.inf, feed.url)]
        keys = [key for key in dict.fromkeys(fresh + self._entries.keys(feed.url)) if key not in doubted]
        others = [
            entry
            for entry in self._entries.get(keys[:_WITNESSES_CONSIDERED]).values()
            if entry.article == Article.FETCHED and origin_of(entry.url) == origin and not entry.shares_link
        ]
        return sorted(others, key=lambda entry: (not entry.error, entry.asked_at), reverse=True)[:_WITNESSES_ASKED]

    async def _judge(self, doubts: list[ArticlePage], witness: Reading | None, feed: Feed) -> None:
        readings = [page.reading for page in doubts]
        if witness and (witness.is_doubtful or not witness.tells_story):
            readings.append(witness)
        walled = find_walls(readings)
        for page in doubts:
            entry = page.entry
            is_announced = article_states.is_announced(entry)
            # Several stories may be taken back with one notice, while the others stay as they were.
            is_notice = is_announced or (page.reading.replaces_article and not page.reading.keeps_opening)
            is_cleared = is_notice and witness is not None and not witness.is_doubtful
            if entry.key in walled and not is_cleared:
                await self._fail(entry, SpideyError(_WALL), feed)
            elif len(doubts) == 1 and not (witness or is_announced) and page.reading.needs_evidence:
                await self._fail(entry, SpideyError(_IN_DOUBT), feed)
            else:
                await self._accept(entry, page, feed)

    async def _accept(self, entry: Entry, page: ArticlePage | None, feed: Feed) -> None:
        new = article_states.as_unchanged(entry, time.time())
        if page:
            new = article_states.with_article(entry, page.text, self._roster.config.chunk_sizes, time.time())
            new = replace(new, etag=page.etag, modified=page.modified)
        self._counts["articles"] += 1
        await self._save(entry, new, feed)

    async def _fail(self, entry: Entry, error: Exception, feed: Feed) -> None:
        logger.info("The article %s failed: %s", entry.url, describe(error))
        new, now = entry, time.time()
        is_confirmed = article_states.is_announced(entry) or entry.error == str(error)
        is_gone = isinstance(error, NoArticleError) and (error.is_for_good or is_confirmed)
        if is_gone or article_states.is_given_up(entry):
            new = article_states.as_withdrawn(entry, self._roster.config.chunk_sizes, now)
        not_before = error.until if isinstance(error, BusyError) else 0
        new = article_states.after_failure(new, describe(error)[:500], now, not_before)
        self._counts["failed articles"] += 1
        await self._save(entry, new, feed, not_before)

    async def _save(self, old: Entry, new: Entry, feed: Feed, not_before: float = 0) -> None:
        recheck_at = article_states.next_recheck(new, feed.recheck)
        new = replace(new, recheck_at=recheck_at and max(recheck_at, not_before))
        if old.article == Article.DUE:
            # After a first failure its teaser is the news. Further failures bring none.
            is_news = new.failures <= 1
        else:
            is_news = new.revisions != old.revisions
            self._counts["entries"] += is_news
        if is_news:
            await self._announce([new])
        await asyncio.to_thread(self._replace, old, new)
        self._on_change()

    def _replace(self, old: Entry, new: Entry) -> None:
        # Another poller, such as an overlapping cron job, may have stored a newer revision meanwhile.
        if self._entries.get([old.key]).get(old.key) == old:
            self._entries.put([new])
