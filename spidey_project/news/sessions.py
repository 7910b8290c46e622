"""The poller and `feeds add` inside Scrapy: they fetch through the downloader, and news goes through the pipelines."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from scrapy.crawler import Crawler

from spidey_project.base.errors import ExitCode, SpideyError
from spidey_project.base.net.urls import host_of
from spidey_project.base.wording import counted
from spidey_project.crawls.runs import Stores
from spidey_project.download.halt import Halt, Halted
from spidey_project.download.resolver import has_private_address
from spidey_project.engine.session import Session
from spidey_project.news.feed_client import FeedClient
from spidey_project.news.feeds.backup import entry_record
from spidey_project.news.feeds.config import Feed, FeedsConfig
from spidey_project.news.feeds.discovery import find_feeds
from spidey_project.news.feeds.opml import Found
from spidey_project.news.feeds.poller import Poller
from spidey_project.news.feeds.subscriptions import Roster
from spidey_project.news.search.service import Search
from spidey_project.readers.capped.pool import Pool, default_processes
from spidey_project.store import TEMPORARY_STORE
from spidey_project.store.base import Role, Store
from spidey_project.store.entries import Entry

logger = logging.getLogger(__name__)


class FeedsSession(Session):
    def __init__(
        self, crawler: Crawler, stores: Stores, store: Store, search: Search, roster: Roster, *, once: bool
    ) -> None:
        self.role = Role.STAND_IN_POLLER if roster.is_stored_only else Role.POLLER
        super().__init__(crawler, stores, store)
        self._roster = roster
        self._once = once
        self._halt = Halt()
        self._polling: asyncio.Task[None] | None = None
        self._pool = Pool(crawler.settings.getint("SPIDEY_PARSERS", default_processes()))
        self._poller = Poller(roster, store, search, self._pool, self._client, self._announce, self.most_requests)
        if not once:
            # A signal is how the service is meant to be stopped.
            self.exit_code = ExitCode.COMPLETE

    async def work(self) -> None:
        logger.info("Polling %s", counted(len(self._roster.feeds), "feed"))
        if not self._roster.feeds:
            logger.warning("There are no feeds yet. One is polled as soon as `spidey feeds add URL` adds it.")
        self._polling = asyncio.create_task(self._poller.run(once=self._once))
        try:
            await asyncio.to_thread(self.membership.join)
            with suppress(asyncio.CancelledError):
                await self._polling
            await asyncio.to_thread(self.membership.leave)
        except Exception as error:
            self.fail(error)
        finally:
            await self._pool.close()
        if self._once and self._poller.counts["failed feeds"] == len(self._roster.feeds):
            self.fail(SpideyError("every feed failed; `spidey feeds list` says why"))
        if not (self.error or self._polling.cancelled()):
            self.exit_code = ExitCode.COMPLETE
            logger.info(self._summary())

    def stop(self) -> None:
        super().stop()
        if self._polling and not self._polling.cancelling():
            self._polling.cancel()
            # After the cancellation has reached every poll, so that none takes this for its feed's failure.
            self._polling.add_done_callback(lambda _: self._halt.set())

    def summarize(self, *, quiet: bool) -> None:
        if self.exit_code is ExitCode.PAUSED:
            self.tell("the round was stopped; the next one goes on from here")
        elif self._once and not (quiet or self.error):
            print(self._summary())
        super().summarize(quiet=quiet)

    def _client(self, feed: Feed) -> FeedClient:
        return FeedClient(self.crawler.engine, self._roster.config, self._halt, feed)

    async def _announce(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            await self.crawler.engine.scraper.start_itemproc_async(entry_record(entry), response=None)
        if self.error:
            # An export has failed. The entries stay out of the store, so that the next poll brings them again.
            raise asyncio.CancelledError

    def _summary(self) -> str:
        counts = self._poller.counts
        waiting = ""
        if counts["waiting feeds"]:
            waiting = f", {counts['waiting feeds']:,} left alone as the server asked"
        return (
            f"{counted(counts['feeds'], 'feed')} polled, {counts['failed feeds']:,} failed{waiting}. "
            f"Entries new or updated: {counts['entries']:,}. "
            f"Articles fetched: {counts['articles']:,}, failed: {counts['failed articles']:,}."
        )


class DiscoverySession(Session):
    def __init__(self, crawler: Crawler, stores: Stores, config: FeedsConfig, feed: Feed) -> None:
        super().__init__(crawler, stores, stores.open(TEMPORARY_STORE))
        self.found: Found | None = None
        self._config = config
        self._feed = feed

    async def work(self) -> None:
        pool = Pool(1)
        # One client for the page and for its feed, so that a public page can't lead to a private address.
        client = FeedClient(self.crawler.engine, self._config, self.aside_policy.halt, self._feed)
        try:
            await asyncio.to_thread(self.membership.join)
            self.found = await find_feeds(self._feed.url, partial(client.document, headers={}), pool)
            if not self.found.final_url and not self._config.allow_private:
                # A list on the public internet must not lead a poller to private addresses either.
                self.found = self.found._replace(public_only=not await has_private_address(host_of(self._feed.url)))
            self.exit_code = ExitCode.COMPLETE
        except Halted:
            pass
        except Exception as error:
            self.fail(error)
        finally:
            await pool.close()
