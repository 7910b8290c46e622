"""One poll of one feed's document: download it, compare it with the store, and save what changed."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.responses import HttpResponse
from spidey_project.news.feeds import comparing
from spidey_project.news.feeds.capped_parsing import FEED_CAP, parse_capped
from spidey_project.news.feeds.client import Announce, Client, conditions, require_success
from spidey_project.news.feeds.config import Feed
from spidey_project.news.feeds.discovery import find_feeds
from spidey_project.news.feeds.health import FeedState
from spidey_project.news.feeds.items import Item, NotAFeedError
from spidey_project.news.feeds.revisions import Sizes
from spidey_project.news.feeds.updates import Changes
from spidey_project.news.feeds.upgrading import FormerReading, former_readings
from spidey_project.news.search.language import detect_language
from spidey_project.readers.capped.pool import Pool
from spidey_project.store.base import Store
from spidey_project.store.entries import Article, digest_of


class FeedReader:
    def __init__(
        self,
        store: Store,
        pool: Pool,
        announce: Announce,
        on_saved: Callable[[Feed, Changes], None],
        most_requests: int,
    ) -> None:
        self._store = store
        self._pool = pool
        self._announce = announce
        self._on_saved = on_saved
        self._downloads = asyncio.Semaphore(most_requests)
        # Comparing is bound by the processor, and holds a feed's stored entries in memory.
        self._comparing = asyncio.Semaphore(2)
        # Threads that began together would each load the model.
        self._detecting = asyncio.Lock()

    async def read(self, feed: Feed, client: Client, state: FeedState, sizes: Sizes) -> FeedState:
        """Return the state with new validators, but only once the entries are saved."""
        try:
            return await self._read(feed, client, state, sizes)
        except NotAFeedError:
            # A feed that has worked and now shows a page is failing, and must not turn into another.
            if state.last_success and not state.source:
                raise
        found = await find_feeds(feed.url, partial(client.document, headers={}), self._pool)
        if not found.final_url:
            raise NotAFeedError
        return await self._read(feed, client, replace(state, source=found.feeds[0].url, settings=None), sizes)

    async def _read(self, feed: Feed, client: Client, state: FeedState, sizes: Sizes) -> FeedState:
        is_afresh = state.settings != digest_of(feed)
        if is_afresh:
            state = replace(state, etag=None, modified=None, document=None, settings=digest_of(feed))
        async with self._downloads:
            url, response = await client.document(state.source or feed.url, conditions(state.etag, state.modified))
            if response.status == 304:
                return state
            require_success(response)
            document = hashlib.sha256(response.body).hexdigest()
            if document != state.document:
                items, language = await self._items(url, response, feed.lang, state.language)
                # An upgrade and an import both make a feed be read afresh.
                if is_afresh:
                    await self._upgrade(feed, items, url, response, sizes)
                await self._save(feed, items, sizes)
                if items:
                    state = replace(state, title=items[0].feed_title, language=language)
        headers = response.headers
        state = replace(state, etag=headers.get("etag"), modified=headers.get("last-modified"))
        return replace(state, document=document, final_url=url)

    async def _items(self, url: str, response: HttpResponse, given: str, detected: str) -> tuple[list[Item], str]:
        """Return the items, and the language that was detected for those that have none, now or at an earlier poll."""
        parse = partial(parse_capped, self._pool, response.body, url, response.content_type.charset)
        items = await parse(given or detected)
        unlabelled = [item for item in items if not item.language]
        if given or not unlabelled:
            return items, ""
        if not detected:
            text = " ".join(f"{item.title} {(item.content or item.summary)[:500]}" for item in unlabelled)
            async with self._detecting:
                detected = await asyncio.to_thread(detect_language, text)
            if detected not in ("", "en") and not all(item.published for item in items):
                # Its dates may have the names of that language's months.
                items = await parse(detected)
        return [replace(item, language=item.language or detected) for item in items], detected

    async def _upgrade(self, feed: Feed, items: list[Item], url: str, response: HttpResponse, sizes: Sizes) -> None:
        keys = await asyncio.to_thread(self._store.entries.keys, feed.url)
        if not keys:
            return
        readings: list[FormerReading] = []
        # What release 0.1.0 could not read, it did not store.
        with suppress(SpideyError):
            readings = await self._pool.call(
                FEED_CAP, former_readings, response.body, url, response.content_type.charset
            )
        if len(readings) == len(items):
            async with self._comparing:
                await asyncio.to_thread(comparing.upgrade, self._store.entries, feed, items, readings, sizes)

    async def _save(self, feed: Feed, items: list[Item], sizes: Sizes) -> None:
        async with self._comparing:
            changes = await asyncio.to_thread(comparing.compare, self._store, feed, items, sizes)
        # One whose article is due is announced with it.
        await self._announce([entry for entry in changes.news if entry.article != Article.DUE])
        if changes.to_write:
            await asyncio.to_thread(self._store.entries.put, changes.to_write)
        self._on_saved(feed, changes)
