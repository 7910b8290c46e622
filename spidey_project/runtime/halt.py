"""Cutting short whatever a crawl is waiting for. Scrapy, asked to close, would wait for all of it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrapy.exceptions import IgnoreRequest


class Halted(IgnoreRequest):
    """The page was given up unfinished, and stays open in the store."""


class Halt:
    def __init__(self) -> None:
        self.is_set = False
        self._waits: set[asyncio.Timeout] = set()

    def set(self) -> None:
        self.is_set = True
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)

    @asynccontextmanager
    async def guard(self, seconds: float | None = None) -> AsyncIterator[None]:
        """Ends the block with Halted once set, or with TimeoutError after `seconds`."""
        if self.is_set:
            raise Halted
        try:
            async with asyncio.timeout(seconds) as wait:
                self._waits.add(wait)
                try:
                    yield
                finally:
                    self._waits.discard(wait)
        except TimeoutError:
            if self.is_set:
                raise Halted from None
            raise
