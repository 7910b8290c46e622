"""Running the discovery of `feeds add`. Its spider is here, and not in spiders/, since it is of no use alone."""

from typing import Any

from spidey_project.base.errors import SpideyError, describe
from spidey_project.crawls.runs import Stores
from spidey_project.engine.launch import new_crawler, run_crawler, run_to_end
from spidey_project.engine.session import Session, session_of
from spidey_project.news.feeds.config import Feed, FeedsConfig
from spidey_project.news.feeds.opml import Found
from spidey_project.news.sessions import DiscoverySession
from spidey_project.options.settings import UserSettings
from spidey_project.spiders.feeds import FeedsSpider

_SILENT = {"SPIDEY_SUMMARY": "none"}


class _FinderSpider(FeedsSpider):
    def _open_session(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores) -> Session:
        return DiscoverySession(self.crawler, stores, arguments["config"], arguments["feed"])


def feeds_at(url: str, config: FeedsConfig, settings: UserSettings) -> Found:
    """Find them as a command does, in an event loop of their own. Raises SpideyError."""
    return _found(url, run_to_end(_FinderSpider, {**settings, **_SILENT}, feed=config.feed(url), config=config))


async def await_feeds_at(feed: Feed, config: FeedsConfig, settings: UserSettings) -> Found:
    """Find them in the running event loop. Raises SpideyError."""
    crawler = new_crawler(_FinderSpider, {**settings, **_SILENT})
    await run_crawler(crawler, feed=feed, config=config)
    return _found(feed.url, session_of(crawler))


def _found(url: str, session: Session) -> Found:
    assert isinstance(session, DiscoverySession)
    if session.error:
        raise SpideyError(f"cannot add {url}: {describe(session.error)}")
    if not session.found:
        raise KeyboardInterrupt
    return session.found
