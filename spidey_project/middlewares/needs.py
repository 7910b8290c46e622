"""Leaving a middleware out of a crawl that has no use for it, where it would cost every page time."""

from collections.abc import Callable

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from spidey_project.crawls.runs import Run
from spidey_project.engine.crawl_session import CrawlSession
from spidey_project.spiders.base import session_of


def only_if(crawler: Crawler, is_needed: Callable[[Run], object]) -> None:
    """Raise NotConfigured if the process runs one crawl, which does not need it. A worker may be given any."""
    session = session_of(crawler)
    if isinstance(session, CrawlSession) and not is_needed(session.run):
        raise NotConfigured
