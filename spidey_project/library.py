"""Crawling from Python."""

import asyncio
import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, overload

from spidey_project.base.errors import SpideyError, UsageError
from spidey_project.crawls.opening import open_run
from spidey_project.crawls.runs import Stores
from spidey_project.crawls.warnings import noted_outage
from spidey_project.engine.crawl_session import CrawlSession
from spidey_project.engine.event_loop import run_in_new_loop
from spidey_project.engine.launch import new_crawler, run_crawler
from spidey_project.engine.session import session_of
from spidey_project.options.config import SpideyConfig
from spidey_project.options.inputs import with_targets
from spidey_project.processors.base import Processor
from spidey_project.processors.keeping import LiveValues
from spidey_project.processors.registry import BUILTIN
from spidey_project.reports.model import Report
from spidey_project.spiders.spidey import SpideySpider
from spidey_project.store import TEMPORARY_STORE

logger = logging.getLogger(__name__)

T = TypeVar("T")
Urls = str | list[str] | tuple[str, ...] | None


@overload
async def crawl(url: Urls, config: SpideyConfig | None, processor: Processor[T]) -> T: ...
@overload
async def crawl(url: Urls, config: SpideyConfig | None = None, processor: None = None) -> dict[str, Any]: ...
async def crawl(url: Urls, config: SpideyConfig | None = None, processor: Processor[Any] | None = None) -> Any:
    """Crawl from `url`, and return the processor's values combined in crawl order.

    With no `processor`, those that `config` names run, and the result is report.json's `results`.
    """
    if not isinstance(config, SpideyConfig | None):
        raise UsageError(f"expected a SpideyConfig or None after the URL, not {config!r}")
    config = config or SpideyConfig()
    config = with_targets(config.replace(url=url or config.url))
    if processor is None:
        report = await _crawl(config, {})
        return {name: report.results.encoded(name) for name in report.results.by_name}
    if not isinstance(processor, Processor):
        raise UsageError(f"expected an instance of a Processor, not {processor!r}")
    # Here any name will do, even one that the command line reserves or could not spell.
    name = re.sub(r"[\s,]+|^\.", "-", processor.name or type(processor).__name__)
    name = f"custom-{name}" if name in BUILTIN else name
    return (await _crawl(config.replace(processors=[name]), {name: processor})).results.by_name[name]


@overload
def crawl_sync(url: Urls, config: SpideyConfig | None, processor: Processor[T]) -> T: ...
@overload
def crawl_sync(url: Urls, config: SpideyConfig | None = None, processor: None = None) -> dict[str, Any]: ...
def crawl_sync(url: Urls, config: SpideyConfig | None = None, processor: Processor[Any] | None = None) -> Any:
    """`crawl`, blocking. Inside a running event loop, as in a notebook, it uses a thread."""
    if not _is_loop_running():
        return run_in_new_loop(crawl(url, config, processor))
    interrupted = threading.Event()

    async def crawl_unless_interrupted() -> Any:
        crawling = asyncio.create_task(crawl(url, config, processor))
        while not (crawling.done() or interrupted.is_set()):
            await asyncio.wait([crawling], timeout=0.1)
        crawling.cancel()
        return await crawling

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run_in_new_loop, crawl_unless_interrupted()).result()
        finally:
            interrupted.set()


def _is_loop_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def _crawl(config: SpideyConfig, processors: dict[str, Processor[Any]]) -> Report:
    is_stored = config.store is not None
    if not is_stored:
        config = config.replace(store=TEMPORARY_STORE, cache=config.cache or "off")
    with Stores() as stores:
        settings = {"SPIDEY_PROCESSORS": processors}
        run = await asyncio.to_thread(open_run, stores, config, settings, reports=config.output_dir is not None)
        if not is_stored:
            run.values = LiveValues()
        crawler = new_crawler(SpideySpider, {"SPIDEY_PROGRESS": False, "SPIDEY_SUMMARY": "none"})
        await run_crawler(crawler, _run=run)
        outage = await asyncio.to_thread(noted_outage, run.store, run.crawl.id)
    session = session_of(crawler)
    error = run.failure or session.error
    if error:
        raise error
    assert isinstance(session, CrawlSession) and session.report
    report = session.report
    if report.crawl.error:
        raise SpideyError(report.crawl.error)
    if outage:
        logger.warning("The result is partial: %s", outage.message)
    elif report.error or not report.crawl.complete:
        logger.warning(report.error or "The crawl was paused, so its result is partial.")
    return report
