"""`scrapy crawl feeds -a config=feeds.yaml`: one round over the feeds, or with `once=false`, a service."""

import asyncio
from contextlib import suppress
from typing import Any

from spidey_project.download.halt import Halt
from spidey_project.errors import ExitCode, SpideyError, UsageError
from spidey_project.options import values
from spidey_project.options.settings import check_settings, setting
from spidey_project.reports.text import counted
from spidey_project.spiders.base import BaseSpider, only_arguments, user_settings
from spidey_project.store import store_url


class FeedsSpider(BaseSpider):
    name = "feeds"

    def open(self, arguments: dict[str, Any]) -> None:
        # `scrapy crawl` loads every spider, and the others need none of this.
        from spidey_project.download.feed_client import FeedClient
        from spidey_project.feeds.config_files import load_config
        from spidey_project.feeds.poller import Poller
        from spidey_project.search.service import Search, open_index

        only_arguments(arguments, "config", "store", "index", "once")
        settings = user_settings(self.settings)
        check_settings(settings)
        if not (path := arguments.get("config") or setting(settings, "CONFIG_PATH")):
            raise UsageError("config: name the feeds file, or set CONFIG_PATH")
        self._once = values.named("once", values.boolean, arguments.get("once", True))
        config = self._config = load_config(path)
        url = store_url(arguments.get("store"), settings)
        self.use_store(store := self.stores.open(url))
        index = open_index(config.index_url(arguments.get("index") or setting(settings, "SPIDEY_INDEX")), store, url)
        self.stores.callback(index.close)
        self._halt = Halt()
        self._polling: asyncio.Task[None] | None = None
        self._poller = Poller(
            config,
            store,
            Search(store, index),
            lambda feed: FeedClient(self.crawler.engine, config, self._halt, feed),
            self.most_requests,
        )

    async def work(self) -> None:
        self._polling = asyncio.create_task(self._poller.run(once=self._once))
        try:
            await asyncio.to_thread(self.membership.join)
            with suppress(asyncio.CancelledError):
                await self._polling
            await asyncio.to_thread(self.membership.leave)
        except Exception as error:
            self.error = error
        self.stop()
        if self._once and self._poller.counts["failed feeds"] == len(self._config.feeds):
            self.error = self.error or SpideyError("every feed failed; `spidey feeds list` says why")
        # A signal is how the service is meant to be stopped.
        is_cut_short = self._once and self._polling.cancelled()
        self.exit_code = ExitCode.FAILED if self.error else ExitCode.PAUSED if is_cut_short else ExitCode.COMPLETE

    def stop(self) -> None:
        if self._polling and not self._polling.cancelling():
            self._polling.cancel()
            # After the cancellation has reached every poll, so that none takes this for its feed's failure.
            self._polling.add_done_callback(lambda _: self._halt.set())

    async def closed(self, reason: str) -> None:
        await self.settle(closing=True)

    def conclude(self, *, quiet: bool = False) -> int:
        counts = self._poller.counts
        if self.exit_code is ExitCode.PAUSED:
            self.tell("the round was stopped; the next one goes on from here")
        elif self._once and not (quiet or self.error):
            print(
                f"{counted(len(self._config.feeds), 'feed')} polled, {counts['failed feeds']:,} failed. "
                f"Entries new or updated: {counts['entries']:,}. "
                f"Articles fetched: {counts['articles']:,}, failed: {counts['failed articles']:,}."
            )
        return super().conclude()
