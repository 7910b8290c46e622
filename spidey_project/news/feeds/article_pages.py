"""Downloading and reading the page of an entry."""

import asyncio
import time
from collections import defaultdict
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import NamedTuple

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.urls import host_of, origin_of
from spidey_project.news.feeds.articles import ArticleText, read_article
from spidey_project.news.feeds.capped_parsing import FEED_CAP
from spidey_project.news.feeds.client import BusyError, Client, conditions, require_success
from spidey_project.news.feeds.config import site_of
from spidey_project.news.feeds.subscriptions import Roster
from spidey_project.news.feeds.walls import Reading
from spidey_project.readers.capped.pool import Pool
from spidey_project.store.entries import Entry


class NoArticleError(SpideyError):
    """The site has answered, and shows no article there."""

    def __init__(self, message: str, *, is_for_good: bool = False) -> None:
        super().__init__(message)
        self.is_for_good = is_for_good


class ArticlePage(NamedTuple):
    entry: Entry
    text: ArticleText
    etag: str
    modified: str

    @property
    def reading(self) -> Reading:
        return Reading(self.entry, self.text.content)


class ArticlePages:
    def __init__(self, roster: Roster, pool: Pool) -> None:
        self._roster = roster
        self._pool = pool
        self._workers = asyncio.Semaphore(roster.config.workers)
        # So that a site with a long delay holds one worker, not all.
        self._slow_sites: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # By origin, the last answer that asked for a wait.
        self._busy: dict[str, BusyError] = {}

    async def get(self, entry: Entry, client: Client, *, if_changed: bool) -> ArticlePage | None:
        """Return None if the server says that it has not changed."""
        is_slow = site_of(entry.url, self._roster.config.sites).delay
        turn: AbstractAsyncContextManager[None] = self._slow_sites[host_of(entry.url)] if is_slow else nullcontext()
        async with turn, self._workers:
            busy = self._busy.get(origin_of(entry.url))
            if busy and busy.until > time.time():
                raise busy.with_traceback(None)
            try:
                return await self._get(entry, client, conditions(entry.etag, entry.modified) if if_changed else {})
            except BusyError as error:
                self._busy[origin_of(entry.url)] = error
                raise

    async def _get(self, entry: Entry, client: Client, headers: dict[str, str]) -> ArticlePage | None:
        site = site_of(entry.url, self._roster.config.sites)
        url, response = await client.article(entry.url, site.delay, headers)
        if headers and response.status == 304:
            return None
        if response.status in (404, 410, 451):
            raise NoArticleError(f"the server answered {response.status}", is_for_good=response.status != 404)
        require_success(response)
        text = await self._pool.call(FEED_CAP, read_article, response.body, response.content_type, site, url)
        if not text.content:
            raise NoArticleError("the page has no text")
        page = ArticlePage(entry, text, response.headers.get("etag", ""), response.headers.get("last-modified", ""))
        if _is_front_page(url) and not _is_front_page(entry.url) and not page.reading.tells_story:
            raise NoArticleError("it redirects to the site's front page")
        return page


def _is_front_page(url: str) -> bool:
    return url == f"{origin_of(url)}/"
