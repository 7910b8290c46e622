"""Feeding the search index while the poller runs."""

import asyncio
import logging

from spidey_project.base.errors import SearchError
from spidey_project.news.search.service import Search

logger = logging.getLogger(__name__)

_IDLE_SECONDS = 0.5
_RETRY_SECONDS = 3
# A step can't be cut short, so it is kept small.
_STEP = 1000


class Indexer:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._is_behind = True
        self._is_down = False

    def wake(self) -> None:
        """Say that entries have changed."""
        self._is_behind = True

    async def keep_up(self) -> None:
        while True:
            if self._is_behind:
                await self._step()
            await asyncio.sleep(_RETRY_SECONDS if self._is_down else 0 if self._is_behind else _IDLE_SECONDS)

    async def finish(self) -> None:
        """Index all that is left, unless the index is down."""
        while True:
            await self._step()
            if self._is_down or not self._is_behind:
                return

    async def _step(self) -> None:
        self._is_behind = False
        try:
            count = await asyncio.to_thread(self._search.catch_up, _STEP)
        except SearchError as error:
            if not self._is_down:
                logger.warning("%s. Entries wait in the store, and are indexed later.", error)
            self._is_behind = self._is_down = True
        else:
            self._is_behind |= count >= _STEP
            self._is_down = False
