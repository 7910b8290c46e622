"""`feeds add` inside Scrapy, so that it fetches as a poll would."""

import asyncio
from functools import partial

from scrapy.crawler import Crawler

from spidey_project.capped.pool import Pool
from spidey_project.crawls.runs import Stores
from spidey_project.download.feed_client import FeedClient
from spidey_project.download.halt import Halted
from spidey_project.download.resolver import has_private_address
from spidey_project.errors import ExitCode
from spidey_project.feeds.config import Feed, FeedsConfig
from spidey_project.feeds.discovery import find_feeds
from spidey_project.feeds.opml import Found
from spidey_project.net.urls import host_of
from spidey_project.store import TEMPORARY_STORE
from spidey_project.worker.session import Session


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
