"""`feeds add` inside Scrapy, so that it fetches as a poll would."""

import asyncio
from functools import partial

from scrapy.crawler import Crawler

from spidey_project.capped.pool import Pool
from spidey_project.crawls.runs import Stores
from spidey_project.download.feed_client import FeedClient
from spidey_project.download.halt import Halted
from spidey_project.errors import ExitCode
from spidey_project.feeds.config import FeedsConfig
from spidey_project.feeds.discovery import Found, find_feeds
from spidey_project.store import TEMPORARY_STORE
from spidey_project.worker.session import Session


class DiscoverySession(Session):
    def __init__(self, crawler: Crawler, stores: Stores, config: FeedsConfig, url: str) -> None:
        super().__init__(crawler, stores, stores.open(TEMPORARY_STORE))
        self.found: Found | None = None
        self._config = config
        self._url = url

    async def work(self) -> None:
        pool = Pool(1)
        # One client for the page and for its feed, so that a public page can't lead to a private address.
        client = FeedClient(self.crawler.engine, self._config, self.aside_policy.halt, self._config.feed(self._url))
        try:
            await asyncio.to_thread(self.membership.join)
            self.found = await find_feeds(self._url, partial(client.document, headers={}), pool)
            self.exit_code = ExitCode.COMPLETE
        except Halted:
            pass
        except Exception as error:
            self.fail(error)
        finally:
            await pool.close()
