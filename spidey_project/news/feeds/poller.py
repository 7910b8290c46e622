"""Polling: each feed on its own schedule, then its articles, then the index."""

import asyncio
import logging
import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from spidey_project.base.errors import StoreError, describe
from spidey_project.base.net.backoff import back_off
from spidey_project.news.feeds.article_fetcher import ArticleFetcher
from spidey_project.news.feeds.client import Announce, BusyError, Client
from spidey_project.news.feeds.config import Feed
from spidey_project.news.feeds.health import FeedState, feed_states
from spidey_project.news.feeds.indexer import Indexer
from spidey_project.news.feeds.reader import FeedReader
from spidey_project.news.feeds.subscriptions import ROSTER_SECONDS, Roster
from spidey_project.news.feeds.updates import Changes
from spidey_project.news.search.service import Search
from spidey_project.readers.capped.pool import Pool
from spidey_project.store.base import Store
from spidey_project.store.entries import digest_of

logger = logging.getLogger(__name__)

_LONGEST_BACK_OFF = 6 * 3600
_SAVE_SECONDS = 0.5


class _Terms(NamedTuple):
    """What a feed's task was started with. When any of it changes, the task starts again."""

    feed: Feed
    added: float | None
    file: str | None
    delay: float


class Poller:
    def __init__(
        self,
        roster: Roster,
        store: Store,
        search: Search,
        pool: Pool,
        client: Callable[[Feed], Client],
        announce: Announce,
        most_requests: int,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._roster = roster
        self._store = store
        self._indexer = Indexer(search)
        self._reader = FeedReader(store, pool, announce, self._on_saved, most_requests)
        self._articles = ArticleFetcher(roster, store.entries, pool, self.counts, announce, self._indexer.wake)
        self._client = client
        self._states: dict[str, FeedState] = {}
        self._unsaved: set[str] = set()
        self._saving = asyncio.Lock()
        self._with_articles: set[str] = set()
        # Each is set when its feed is to be polled ahead of its turn.
        self._calls: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._heard: dict[str, float] = {}

    async def run(self, *, once: bool) -> None:
        """Raises StoreError. It may be cancelled at any point, and loses nothing."""
        try:
            async with asyncio.TaskGroup() as tasks:
                chores = [tasks.create_task(chore()) for chore in (self._keep_saving, self._indexer.keep_up)]
                if once:
                    await self._round()
                else:
                    await self._follow_roster(tasks)
                for chore in chores:
                    chore.cancel()
        except ExceptionGroup as errors:
            raise _first(errors) from None
        finally:
            await self._save_states()
        await self._indexer.finish()

    async def _round(self) -> None:
        await self._load_states()
        async with asyncio.TaskGroup() as polls:
            for feed in self._roster.feeds.values():
                if self._states[feed.url].not_before > time.time():
                    self.counts["waiting feeds"] += 1
                else:
                    polls.create_task(self._poll(feed))

    async def _follow_roster(self, tasks: asyncio.TaskGroup) -> None:
        """Keep one task running for each feed, as feeds come and go."""
        roster = self._roster
        running: dict[_Terms, asyncio.Task[None]] = {}
        await self._load_states()
        while True:
            wanted = {
                _Terms(feed, roster.added.get(url), roster.file_of(url), roster.config.delay): feed
                for url, feed in roster.feeds.items()
            }
            if wanted.keys() != running.keys():
                for terms in running.keys() - wanted.keys():
                    running.pop(terms).cancel()
                    # The store's record counts from here on, since `feeds remove` and `feeds add` write to it.
                    self._unsaved.discard(terms.feed.url)
                    del self._states[terms.feed.url]
                await self._load_states()
                running |= {
                    terms: tasks.create_task(self._keep_polling(feed))
                    for terms, feed in wanted.items()
                    if terms not in running
                }
            self._hear_requests()
            await asyncio.sleep(ROSTER_SECONDS)
            await asyncio.to_thread(roster.refresh, self._store)

    def _hear_requests(self) -> None:
        for url, when in self._roster.requests.items():
            if url in self._states and when > self._states[url].last_poll and when != self._heard.get(url):
                self._calls[url].set()
        self._heard = self._roster.requests

    async def _load_states(self) -> None:
        """Read the records of the feeds that have none here, and mark those that have left the file."""
        async with self._saving:
            stored = await asyncio.to_thread(feed_states, self._store)
            dropped = {url: state for url, state in stored.items() if self._roster.has_dropped(url, state.config)}
            stored |= {url: replace(state, config=None) for url, state in dropped.items()}
            await asyncio.to_thread(self._store.entries.put_feeds, {url: vars(stored[url]) for url in dropped})
        for url in self._roster.feeds.keys() - self._states.keys():
            state = stored.get(url, FeedState(config=None))
            self._states[url] = replace(state, config=self._roster.file_of(url) or state.config)
            if self._states[url] != stored.get(url):
                self._unsaved.add(url)
        self._with_articles |= {feed for feed, _ in await asyncio.to_thread(self._store.entries.due, math.inf)}

    async def _keep_polling(self, feed: Feed) -> None:
        state = self._states[feed.url]
        is_asked = False
        # A feed that is new, or has new settings, is read at once.
        if state.settings == digest_of(feed) or state.failures:
            is_asked = await self._wait_for_turn(feed, self._next_poll(state))
        while True:
            await asyncio.sleep(self._states[feed.url].not_before - time.time())
            await self._poll(feed, is_asked=is_asked)
            is_asked = await self._wait_for_turn(feed, self._states[feed.url].next_poll or 0)

    async def _wait_for_turn(self, feed: Feed, turn: float) -> bool:
        """Return whether someone asked for the poll."""
        call = self._calls[feed.url]
        with suppress(TimeoutError):
            await asyncio.wait_for(call.wait(), turn - time.time())
        is_asked = call.is_set()
        call.clear()
        return is_asked

    def _next_poll(self, state: FeedState) -> float:
        config = self._roster.config
        delay = back_off(state.failures, config.delay, max(config.delay, _LONGEST_BACK_OFF))
        # A last poll that lies ahead comes of a clock that was set back.
        last_poll = min(state.last_poll, time.time())
        return max(state.not_before, last_poll + delay + random.uniform(0, config.random_delay))

    async def _poll(self, feed: Feed, *, is_asked: bool = False) -> None:
        client, state = self._client(feed), self._states[feed.url]
        try:
            state = await self._reader.read(feed, client, state, self._roster.config.chunk_sizes)
            state = replace(state.without_failure(), last_success=time.time())
        except StoreError:
            raise
        except Exception as error:
            logger.warning("The feed %s failed: %s", feed.url, describe(error))
            self.counts["failed feeds"] += 1
            state = _after_failure(state, error)
        self.counts["feeds"] += 1
        state = replace(state, last_poll=time.time(), resource_id=feed.resource_id, name=feed.title, folder=feed.folder)
        self._states[feed.url] = replace(state, next_poll=self._next_poll(state))
        self._unsaved.add(feed.url)
        if feed.url in self._with_articles and feed.fetch_articles != "never" and state.not_before <= time.time():
            await self._articles.fetch_due(feed, client, is_asked=is_asked)

    def _on_saved(self, feed: Feed, changes: Changes) -> None:
        self.counts["entries"] += len(changes.news)
        self._indexer.wake()
        if any(entry.due_at is not None for entry in changes.to_write):
            self._with_articles.add(feed.url)

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            # A save that is cut short would lose the states it has taken. The last save waits for this one.
            await asyncio.shield(self._save_states())

    async def _save_states(self) -> None:
        async with self._saving:
            if self._unsaved:
                urls, self._unsaved = self._unsaved, set()
                await asyncio.to_thread(self._store.entries.put_feeds, {url: vars(self._states[url]) for url in urls})


def _after_failure(state: FeedState, error: Exception) -> FeedState:
    if isinstance(error, BusyError):
        state = replace(state, not_before=error.until)
    since = state.failing_since or time.time()
    return replace(state, error=describe(error)[:500], failures=state.failures + 1, failing_since=since)


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
