"""The two jobs that download nothing. They do what Scrapy's engine would, once for all workers."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sized
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider
from twisted.python.failure import Failure

from spidey_project.base.errors import Cause
from spidey_project.durable.work import RequestWork
from spidey_project.plan.jobs import STAYS_OPEN

logger = logging.getLogger(__name__)

# As often as Scrapy's engine asks again.
_IDLE_SECONDS = 5
_OUTPUTS_AT_ONCE = 100
_SLOW_START_SECONDS = 10


async def start(crawler: Crawler, work: RequestWork, outputs: AsyncIterator[Any]) -> None:
    count = 0
    slow = "The spider's start() has not ended, and no request is made until it does."
    warning = asyncio.get_running_loop().call_later(_SLOW_START_SECONDS, logger.warning, slow)
    try:
        async for output in outputs:
            if work.assignment.policy.halt.is_set:
                return
            if isinstance(output, Request):
                crawler.engine.crawl(output)
            else:
                await crawler.engine.scraper.start_itemproc_async(output, response=None)
            count += 1
            if count % _OUTPUTS_AT_ONCE == 0:
                await asyncio.sleep(0)
    except CloseSpider as closing:
        work.fail(Cause.COMPONENT, f"start closed the spider: {closing.reason}")
    except Exception as error:
        logger.exception("Error while reading start items and requests")
        failure = Failure(error)  # type: ignore[no-untyped-call]
        crawler.signals.send_catch_log(signals.spider_error, failure=failure, response=None, spider=crawler.spider)
        work.fail(Cause.COMPONENT, error)
    finally:
        warning.cancel()


async def idle(crawler: Crawler, work: RequestWork, strays: Sized) -> None:
    while not strays:
        expected = (DontCloseSpider, CloseSpider)
        results = crawler.signals.send_catch_log(signals.spider_idle, spider=crawler.spider, dont_log=expected)
        if not any(isinstance(getattr(result, "value", None), DontCloseSpider) for _, result in results):
            return
        if work.has_output:
            break
        await asyncio.sleep(_IDLE_SECONDS)
    work.add(STAYS_OPEN, "yes")
