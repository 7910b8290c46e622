"""The add-on that gives any spider Spidey's queue."""

import argparse
import logging
import sys
from collections.abc import Iterator
from typing import Self

from scrapy import Spider
from scrapy.commands import ScrapyCommand
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions import feedexport
from scrapy.settings import BaseSettings, default_settings
from scrapy.utils.reactor import is_asyncio_reactor_installed, is_reactor_installed

from spidey_project.base.errors import SpideyError, UsageError
from spidey_project.crawls.ordinary import open_ordinary_run
from spidey_project.crawls.runs import Stores
from spidey_project.durable import components
from spidey_project.durable.components import FIRST, LAST
from spidey_project.durable.exports import FeedExporter, FileStorage
from spidey_project.durable.host_limits import HostLimitsMiddleware
from spidey_project.durable.session import DurableSession
from spidey_project.extensions.one_crawl import DeadlineExtension, ProgressExtension
from spidey_project.options.config import SpideyConfig
from spidey_project.options.settings import check_settings
from spidey_project.reports.text import print_error
from spidey_project.spider_settings import user_settings
from spidey_project.spiders.base import BaseSpider, is_borrowed
from spidey_project.store import store_url

logger = logging.getLogger(__name__)

# The `-a` arguments. Only `spidey run` sets it, since Scrapy tells an add-on nothing of them.
ARGUMENTS = "SPIDEY_ARGUMENTS"
# A window holds twice this many jobs, where CONCURRENT_REQUESTS is no limit.
_UNLIMITED = 1000


class Durable:
    """Keeps a spider's queue, duplicate filter, cookies and items in a store. See docs/scrapy.md."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        self._spider = spider
        self._is_scrapys_command = "scrapy.cmdline" in sys.modules and ARGUMENTS not in crawler.settings

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = crawler.spider
        if spider is None or isinstance(spider, BaseSpider) or is_borrowed(type(spider), crawler):
            raise NotConfigured
        return cls(crawler, spider)

    def update_settings(self, settings: BaseSettings) -> None:
        """Raises SpideyError, before any component is made, if the crawl can't be opened."""
        stores = Stores()
        try:
            self._session = self._open_session(settings, stores)
        except SpideyError as error:
            stores.close()
            if not self._is_scrapys_command:
                raise
            print_error(error)
            if settings["LOG_FILE"]:
                logger.error(error)
            ScrapyCommand.exitcode = error.exit_code
            raise SystemExit(error.exit_code) from None
        self._session.warnings = list(_unhonoured(settings))
        self._spider.spidey_session = self._session  # type: ignore[attr-defined]
        if settings["JOBDIR"]:
            # A spider that was written for that setting counts on it.
            vars(self._spider).setdefault("state", {})
        _add_components(settings)
        if self._is_scrapys_command:
            self._session.on_end = _set_exit_code

    def _open_session(self, settings: BaseSettings, stores: Stores) -> DurableSession:
        chosen = user_settings(settings)
        check_settings(chosen)
        # The reactor may not be installed yet.
        if settings.getbool("TWISTED_REACTOR_ENABLED") and not _is_asyncios(settings["TWISTED_REACTOR"]):
            raise UsageError("TWISTED_REACTOR: Spidey needs asyncio's reactor, which is Scrapy's default, or none")
        arguments = settings.getdict(ARGUMENTS) if ARGUMENTS in settings else _arguments_of_command()
        # Under scrapyd, a job's id is the one handle that its user has.
        job = arguments.pop("_job", None)
        config = SpideyConfig(
            crawl_id=settings.get("SPIDEY_CRAWL_ID") or job,
            store=store_url(None, chosen),
            time_limit=settings.get("SPIDEY_TIME_LIMIT"),
            concurrency=settings.getint("CONCURRENT_REQUESTS") or _UNLIMITED,
            processors=(),
        )
        return DurableSession(self._spider, stores, open_ordinary_run(stores, config, self._spider.name, arguments))


def _is_asyncios(reactor: str | None) -> bool:
    if is_reactor_installed():
        return is_asyncio_reactor_installed()
    return reactor == default_settings.TWISTED_REACTOR


def _arguments_of_command() -> dict[str, str]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-a", action="append", default=[])
    given = parser.parse_known_args()[0].a if "scrapy.cmdline" in sys.modules else []
    return {name: value for name, _, value in (each.partition("=") for each in given)}


def _set_exit_code(code: int) -> None:
    """An add-on can't reach the command that runs it, but only its class."""
    ScrapyCommand.exitcode = code


def _unhonoured(settings: BaseSettings) -> Iterator[str]:
    for name in ("JOBDIR", "SCHEDULER", "DUPEFILTER_CLASS"):
        value = settings[name]
        if value and value != getattr(default_settings, name) and "BaseDupeFilter" not in str(value):
            yield f"{name} is ignored: the store is the queue, and REQUEST_FINGERPRINTER_CLASS tells duplicates."


def _add_components(settings: BaseSettings) -> None:
    components.track_jobs(settings, components.Scheduler)
    components.add_components(
        settings,
        {
            "SPIDER_MIDDLEWARES": {components.StartMiddleware: FIRST + 1},
            "DOWNLOADER_MIDDLEWARES": {components.CookieRecorder: LAST, HostLimitsMiddleware: LAST + 1},
            "ITEM_PIPELINES": {components.ItemNumberPipeline: FIRST, components.ItemKeeperPipeline: LAST},
            "EXTENSIONS": {FeedExporter: 0, DeadlineExtension: 0, ProgressExtension: 0},
        },
    )
    settings.set_in_component_priority_dict("EXTENSIONS", feedexport.FeedExporter, None)
    settings["FEED_STORAGES_BASE"].update(dict.fromkeys(("", "file"), FileStorage), priority="addon")
