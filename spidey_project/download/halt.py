"""Cutting short whatever a crawl is waiting for. Scrapy, asked to close, would wait for all of it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from scrapy.exceptions import IgnoreRequest

T = TypeVar("T")


class Halted(IgnoreRequest):
    """The page was given up unfinished, and stays open in the store."""


class Halt:
    def __init__(self) -> None:
        self.is_set = False
        self._waits: set[asyncio.Timeout] = set()
        self._futures: set[asyncio.Future[Any]] = set()

    def set(self) -> None:
        self.is_set = True
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)

        for future in self._futures:
            if not future.done():
                future.set_exception(Halted())

    async def watch(self, future: "asyncio.Future[T]") -> T:
        """A cheaper `guard`, for a future that nobody else awaits."""
        if self.is_set and not future.done():
            future.set_exception(Halted())
        self._futures.add(future)
        try:
            return await future
        finally:
            self._futures.discard(future)
            # Its error's traceback holds this frame. The cycle would keep the callers' bodies until a collection.
            del future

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
