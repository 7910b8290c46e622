"""The server's own poller of the stored subscriptions."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from spidey_project.base.errors import SpideyError, describe
from spidey_project.crawls.status import live_workers
from spidey_project.engine.launch import new_crawler, run_crawler
from spidey_project.engine.session import session_of
from spidey_project.spiders.feeds import FeedsSpider
from spidey_project.store.base import Role, Store

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1
_RETRY_SECONDS = 30


async def keep_polling(store: Store, settings: Mapping[str, Any], arguments: Mapping[str, Any]) -> None:
    """Poll, until cancelled, whenever there are subscriptions and no `spidey feeds poll` runs."""
    while True:
        try:
            if await asyncio.to_thread(_is_needed, store):
                await _poll_while_needed(store, settings, arguments)
        except SpideyError as error:
            logger.warning("Polling has stopped, and starts again in %d s: %s", _RETRY_SECONDS, describe(error))
            await asyncio.sleep(_RETRY_SECONDS)
        await asyncio.sleep(_LOOK_SECONDS)


async def _poll_while_needed(store: Store, settings: Mapping[str, Any], arguments: Mapping[str, Any]) -> None:
    crawler = new_crawler(FeedsSpider, {**settings, "SPIDEY_SUMMARY": "none"})
    polling = asyncio.create_task(run_crawler(crawler, **arguments, once=False, _stored_only=True))
    try:
        while not polling.done() and await asyncio.to_thread(_is_needed, store):
            await asyncio.wait([polling], timeout=_LOOK_SECONDS)
    finally:
        polling.cancel()
        await asyncio.wait([polling])
    with suppress(asyncio.CancelledError):
        polling.result()
    error = session_of(crawler).error if crawler.spider else None
    if error:
        raise SpideyError(describe(error))


def _is_needed(store: Store) -> bool:
    return bool(store.entries.subscriptions()) and all(each.role != Role.POLLER for each in live_workers(store))
