"""Cutting short whatever a crawl is waiting for. Scrapy, asked to close, would wait for all of it."""

import asyncio
from dataclasses import dataclass
from types import TracebackType
from typing import Any, TypeVar

T = TypeVar("T")


class Halted(Exception):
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

    def guard(self, seconds: float | None = None) -> "_Guard":
        """Ends an `async with` block with Halted once set, or with TimeoutError after `seconds`."""
        return _Guard(self, self._waits, asyncio.timeout(seconds))


@dataclass(slots=True)
class _Guard:
    """It is a class because every page passes two, and a generator costs twice as much."""

    halt: Halt
    waits: set[asyncio.Timeout]
    wait: asyncio.Timeout

    async def __aenter__(self) -> None:
        if self.halt.is_set:
            raise Halted
        self.waits.add(await self.wait.__aenter__())

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.waits.discard(self.wait)
        try:
            await self.wait.__aexit__(kind, error, traceback)
        except TimeoutError:
            if self.halt.is_set:
                raise Halted from None
            raise
        if isinstance(error, TimeoutError) and self.halt.is_set:
            raise Halted from None
