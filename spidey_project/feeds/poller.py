"""Polling: each feed on its own schedule, then its articles, then the index."""

import asyncio
import hashlib
import logging
import math
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from spidey_project.capped.pool import Pool
from spidey_project.errors import StoreError, describe
from spidey_project.feeds import updates
from spidey_project.feeds.article_fetcher import ArticleFetcher
from spidey_project.feeds.capped_parsing import parse_capped
from spidey_project.feeds.client import Announce, Client, require_success
from spidey_project.feeds.config import Feed, FeedsConfig
from spidey_project.feeds.health import FeedState
from spidey_project.feeds.indexer import Indexer
from spidey_project.feeds.parsing import Item
from spidey_project.net.backoff import back_off
from spidey_project.search.service import Search
from spidey_project.store.base import Store
from spidey_project.store.entries import Article, Entry, digest_of

logger = logging.getLogger(__name__)

_LONGEST_BACK_OFF = 6 * 3600
_SAVE_SECONDS = 0.5


class Poller:
    def __init__(
        self,
        config: FeedsConfig,
        store: Store,
        search: Search,
        pool: Pool,
        client: Callable[[Feed], Client],
        announce: Announce,
        most_requests: int,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._config = config
        self._entries = store.entries
        self._indexer = Indexer(search)
        self._articles = ArticleFetcher(config, store.entries, pool, self.counts, announce, self._indexer.wake)
        self._pool = pool
        self._announce = announce
        self._client = client
        self._downloads = asyncio.Semaphore(most_requests)
        # Comparing is bound by the processor, and holds a feed's stored entries in memory.
        self._comparing = asyncio.Semaphore(2)
        self._states: dict[str, FeedState] = {}
        self._unsaved: set[str] = set()
        self._with_articles: set[str] = set()

    async def run(self, *, once: bool) -> None:
        """Raises StoreError. It may be cancelled at any point, and loses nothing."""
        stored = await asyncio.to_thread(self._entries.feeds)
        self._states = {feed.url: FeedState(**stored.get(feed.url, {})) for feed in self._config.feeds}
        self._with_articles = {feed for feed, _ in await asyncio.to_thread(self._entries.due, math.inf)}
        try:
            async with asyncio.TaskGroup() as tasks:
                chores = [tasks.create_task(chore()) for chore in (self._keep_saving, self._indexer.keep_up)]
                tend = self._poll if once else self._keep_polling
                await asyncio.wait([tasks.create_task(tend(feed)) for feed in self._config.feeds])
                for chore in chores:
                    chore.cancel()
        except ExceptionGroup as errors:
            raise _first(errors) from None
        finally:
            await self._save_states()
        await self._indexer.finish()

    async def _keep_polling(self, feed: Feed) -> None:
        config = self._config
        while True:
            state = self._states[feed.url]
            if state.settings in (None, digest_of(feed)) or state.failures:
                delay = back_off(state.failures, config.delay, max(config.delay, _LONGEST_BACK_OFF))
                await asyncio.sleep(min(delay, state.last_poll + delay - time.time()) + self._jitter(state))
            await self._poll(feed)

    def _jitter(self, state: FeedState) -> float:
        return random.uniform(0, self._config.random_delay) if state.last_poll else 0

    async def _poll(self, feed: Feed) -> None:
        client, state = self._client(feed), self._states[feed.url]
        try:
            state = await self._read(feed, client, state)
            state = replace(state, last_success=time.time(), error=None, failures=0)
        except StoreError:
            raise
        except Exception as error:
            logger.warning("The feed %s failed: %s", feed.url, describe(error))
            self.counts["failed feeds"] += 1
            state = replace(state, error=describe(error)[:500], failures=state.failures + 1)
        self._states[feed.url] = replace(state, last_poll=time.time(), resource_id=feed.resource_id)
        self._unsaved.add(feed.url)
        if feed.url in self._with_articles and feed.fetch_articles != "never":
            await self._articles.fetch_due(feed, client)

    async def _read(self, feed: Feed, client: Client, state: FeedState) -> FeedState:
        """The state with new validators, which are returned only once the entries are saved."""
        if state.settings != digest_of(feed):
            state = replace(state, etag=None, modified=None, document=None, settings=digest_of(feed))
        conditions = {"If-None-Match": state.etag, "If-Modified-Since": state.modified}
        async with self._downloads:
            url, response = await client.feed({name: value for name, value in conditions.items() if value})
            if response.status == 304:
                return state
            require_success(response)
            document = hashlib.sha256(response.body).hexdigest()
            if document != state.document:
                items = await parse_capped(self._pool, response.body, url, response.content_type.charset)
                async with self._comparing:
                    changed, news = await asyncio.to_thread(self._compare, feed, items)
                # One whose article is due is announced with it.
                await self._announce([entry for entry in news if entry.article != Article.DUE])
                if changed:
                    await asyncio.to_thread(self._entries.put, changed)
                self.counts["entries"] += len(changed)
                self._indexer.wake()
                if any(entry.article == Article.DUE for entry in changed):
                    self._with_articles.add(feed.url)
        headers = response.headers
        return replace(state, etag=headers.get("etag"), modified=headers.get("last-modified"), document=document)

    def _compare(self, feed: Feed, items: list[Item]) -> tuple[list[Entry], list[Entry]]:
        """The entries to write, and those of them that are new or revised."""
        stored = self._entries.linking(feed.url, list({item.url for item in items}))
        changed = updates.changed_entries(feed, items, stored, self._config.chunk_sizes)
        versions = {(entry.key, entry.fingerprint, entry.updated) for entry in stored}
        return changed, [entry for entry in changed if (entry.key, entry.fingerprint, entry.updated) not in versions]

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            await self._save_states()

    async def _save_states(self) -> None:
        if self._unsaved:
            urls, self._unsaved = self._unsaved, set()
            await asyncio.to_thread(self._entries.put_feeds, {url: vars(self._states[url]) for url in urls})


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
