"""Polling: each feed on its own schedule, then its articles, then the index."""

import asyncio
import hashlib
import logging
import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from typing import Protocol

from spidey_project.core.backoff import back_off
from spidey_project.core.entries import Article, Entry, digest_of
from spidey_project.core.html import paragraphs
from spidey_project.core.responses import HttpResponse
from spidey_project.core.urls import host_of
from spidey_project.errors import SearchError, SpideyError, StoreError, describe
from spidey_project.feeds import updates
from spidey_project.feeds.articles import ArticleText, extract_article
from spidey_project.feeds.config import Feed, FeedsConfig, Site, site_of
from spidey_project.feeds.health import FeedState
from spidey_project.feeds.parsing import parse_feed
from spidey_project.search.service import Search
from spidey_project.store.base import Store

logger = logging.getLogger(__name__)

_LONGEST_BACK_OFF = 6 * 3600
_SAVE_SECONDS = 0.5
_INDEX_RETRY_SECONDS = 3
_INDEX_STEP = 1000


class Client(Protocol):
    """Fetches for one poll of one feed. Both methods follow redirects, and raise FetchError."""

    async def feed(self, headers: Mapping[str, str]) -> tuple[str, HttpResponse]:
        """The final URL, and its response."""

    async def article(self, url: str, delay: float) -> HttpResponse: ...


class _RefusedError(SpideyError):
    pass


class Poller:
    def __init__(
        self, config: FeedsConfig, store: Store, search: Search, client: Callable[[Feed], Client], most_requests: int
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._config = config
        self._entries = store.entries
        self._search = search
        self._client = client
        self._downloads = asyncio.Semaphore(most_requests)
        self._workers = asyncio.Semaphore(config.workers)
        # Parsing is bound by the processor, and takes many times a document's size in memory.
        self._parsing = asyncio.Semaphore(2)
        # So that a site with a long delay holds one worker, not all.
        self._slow_sites: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._states: dict[str, FeedState] = {}
        self._unsaved: set[str] = set()
        self._with_articles: set[str] = set()
        self._is_index_behind = True
        self._is_index_down = False

    async def run(self, *, once: bool) -> None:
        """Raises StoreError. It may be cancelled at any point, and loses nothing."""
        stored = await asyncio.to_thread(self._entries.feeds)
        self._states = {feed.url: FeedState(**stored.get(feed.url, {})) for feed in self._config.feeds}
        self._with_articles = {feed for feed, _ in await asyncio.to_thread(self._entries.due, math.inf)}
        try:
            async with asyncio.TaskGroup() as tasks:
                chores = [tasks.create_task(chore()) for chore in (self._keep_saving, self._keep_indexing)]
                tend = self._poll if once else self._keep_polling
                await asyncio.wait([tasks.create_task(tend(feed)) for feed in self._config.feeds])
                for chore in chores:
                    chore.cancel()
        except ExceptionGroup as errors:
            raise _first(errors) from None
        finally:
            await self._save_states()
        self._is_index_behind = True
        while self._is_index_behind and await self._index():
            pass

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
            await self._fetch_articles(feed, client)

    async def _read(self, feed: Feed, client: Client, state: FeedState) -> FeedState:
        """The state with new validators, which are returned only once the entries are saved."""
        if state.settings != digest_of(feed):
            state = replace(state, etag=None, modified=None, document=None, settings=digest_of(feed))
        conditions = {"If-None-Match": state.etag, "If-Modified-Since": state.modified}
        async with self._downloads:
            url, response = await client.feed({name: value for name, value in conditions.items() if value})
            if response.status == 304:
                return state
            if not response.is_success:
                raise _RefusedError(f"the server answered {response.status}")
            document = hashlib.sha256(response.body).hexdigest()
            if document != state.document:
                async with self._parsing:
                    changed = await asyncio.to_thread(self._save_items, feed, url, response)
                self.counts["entries"] += len(changed)
                self._is_index_behind |= bool(changed)
                if any(entry.article == Article.DUE for entry in changed):
                    self._with_articles.add(feed.url)
        headers = response.headers
        return replace(state, etag=headers.get("etag"), modified=headers.get("last-modified"), document=document)

    def _save_items(self, feed: Feed, url: str, response: HttpResponse) -> list[Entry]:
        items = parse_feed(response.body, url, response.content_type.charset)
        stored = self._entries.linking(feed.url, list({item.url for item in items}))
        if changed := updates.changed_entries(feed, items, stored, self._config.chunk_sizes):
            self._entries.put(changed)
        return changed

    async def _fetch_articles(self, feed: Feed, client: Client) -> None:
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
                text = await asyncio.to_thread(_article_text, await client.article(entry.url, site.delay), site)
                new = updates.with_article(entry, text, self._config.chunk_sizes)
                self.counts["articles"] += 1
            except StoreError:
                raise
            except Exception as error:
                logger.info("The article %s failed: %s", entry.url, describe(error))
                new = updates.after_failure(entry, time.time())
                self.counts["failed articles"] += 1
            await asyncio.to_thread(self._replace, entry, new)
        self._is_index_behind = True

    def _replace(self, old: Entry, new: Entry) -> None:
        # Another poller, such as an overlapping cron job, may have stored a newer revision meanwhile.
        if self._entries.get([old.key]).get(old.key) == old:
            self._entries.put([new])

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            await self._save_states()

    async def _save_states(self) -> None:
        if self._unsaved:
            urls, self._unsaved = self._unsaved, set()
            await asyncio.to_thread(self._entries.put_feeds, {url: vars(self._states[url]) for url in urls})

    async def _keep_indexing(self) -> None:
        while True:
            is_up = await self._index() if self._is_index_behind else True
            await asyncio.sleep(_INDEX_RETRY_SECONDS if not is_up else 0 if self._is_index_behind else _SAVE_SECONDS)

    async def _index(self) -> bool:
        """Take one step, and tell whether the index is up."""
        self._is_index_behind = False
        try:
            count = await asyncio.to_thread(self._search.catch_up, _INDEX_STEP)
        except SearchError as error:
            if not self._is_index_down:
                logger.warning("%s. Entries wait in the store, and are indexed later.", error)
            self._is_index_behind = self._is_index_down = True
            return False
        self._is_index_behind |= count >= _INDEX_STEP
        self._is_index_down = False
        return True


def _article_text(response: HttpResponse, site: Site) -> ArticleText:
    if not response.is_success:
        raise _RefusedError(f"the server answered {response.status}")
    if response.content_type.is_html:
        text = extract_article(response.text, site)
    else:
        text = ArticleText(paragraphs(response.text) if response.content_type == "text/plain" else "")
    if not text.content:
        raise _RefusedError("the page has no text")
    return text


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
