"""Running the discovery of `feeds add`. Its spider is here, and not in spiders/, since it is of no use alone."""

from typing import Any

from spidey_project.crawls.runs import Stores
from spidey_project.errors import SpideyError, describe
from spidey_project.feeds.config import FeedsConfig
from spidey_project.feeds.discovery import Found
from spidey_project.launch import run_to_end
from spidey_project.options.settings import UserSettings
from spidey_project.spiders.feeds import FeedsSpider
from spidey_project.worker.discovery_session import DiscoverySession
from spidey_project.worker.session import Session


class _FinderSpider(FeedsSpider):
    def _open_session(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores) -> Session:
        return DiscoverySession(self.crawler, stores, arguments["config"], arguments["url"])


def feeds_at(url: str, config: FeedsConfig, settings: UserSettings) -> Found:
    session = run_to_end(_FinderSpider, {**settings, "SPIDEY_SUMMARY": "none"}, url=url, config=config)
    assert isinstance(session, DiscoverySession)
    if session.error:
        raise SpideyError(f"cannot add {url}: {describe(session.error)}")
    if not session.found:
        raise KeyboardInterrupt
    return session.found
