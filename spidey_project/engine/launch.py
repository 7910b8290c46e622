"""Running a spider in the current event loop, without Scrapy's process or a project folder."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.log import configure_logging
from scrapy.utils.reactor import is_reactor_installed

from spidey_project.base.errors import SpideyError, blame
from spidey_project.base.tuning import tune_collector
from spidey_project.engine.event_loop import on_signals, run_in_new_loop
from spidey_project.engine.session import Session, session_of
from spidey_project.options.settings import check_settings
from spidey_project.spider_settings import configure_process

logger = logging.getLogger(__name__)


def new_crawler(spider: type[Spider], overrides: Mapping[str, Any]) -> Crawler:
    settings = Settings()
    settings.setmodule("spidey_project.settings", priority="project")
    settings.setdict(dict(overrides), priority="cmdline")
    configure_process(settings)
    if is_reactor_installed():
        # The host program's choice. Spidey uses only asyncio either way.
        settings.setdict({"TWISTED_REACTOR_ENABLED": True, "TWISTED_REACTOR": None}, priority="cmdline")
    return Crawler(spider, settings)


async def run_crawler(crawler: Crawler, *, handle_signals: bool = False, **arguments: Any) -> None:
    """Cancelling this, or SIGINT or SIGTERM if they are handled, stops the crawl in good order."""
    crawling = asyncio.create_task(crawler.crawl_async(**arguments))
    stopping: list[asyncio.Task[None]] = []

    async def stop() -> None:
        # Stopping a crawler that is still opening its spider has no effect.
        while not (crawling.done() or (crawler.spider and crawler.engine.running)):
            await asyncio.sleep(0.01)
        if not crawling.done():
            # First, so that no page is requested of a downloader that is closing.
            session_of(crawler).stop()
        await crawler.stop_async()

    if handle_signals:
        on_signals(lambda: stopping.append(asyncio.create_task(stop())))
    try:
        await asyncio.shield(crawling)
    except asyncio.CancelledError:
        if crawling.cancelling():
            # The loop is ending, and has cancelled every task. Scrapy would wait for ever for its own.
            for signal in (signals.spider_closed, signals.engine_stopped):
                await crawler.signals.send_catch_log_async(signal, spider=crawler.spider, reason="shutdown")
        else:
            await stop()
        await crawling
        raise


def run_to_end(spider: type[Spider], settings: Mapping[str, Any], **arguments: Any) -> Session:
    """Run one of Spidey's spiders as a command does. Raises SpideyError if it can't start."""
    check_settings(settings)
    crawler = new_crawler(spider, settings)
    configure_logging(crawler.settings)
    tune_collector()
    with start_errors():
        run_in_new_loop(run_crawler(crawler, handle_signals=True, **arguments))
    return session_of(crawler)


@contextmanager
def start_errors() -> Iterator[None]:
    """Turn what a user's spider or component raises as it is loaded into one line."""
    try:
        yield
    except SpideyError:
        raise
    except Exception as error:
        logger.debug("The spider could not start", exc_info=True)
        raise SpideyError(f"the spider could not start: {blame(error)}") from error
