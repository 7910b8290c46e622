"""Politeness: when the next request to a host may start."""

import asyncio
import math
from collections import deque
from time import monotonic
from typing import NamedTuple

from spidey_project.runtime.halt import Halt


class _Waiter(NamedTuple):
    admitted: asyncio.Future[None]
    limit: int
    delay: float


class HostGate:
    """Admits requests in order of arrival."""

    def __init__(self) -> None:
        self.in_flight = 0
        self._last_contact = -math.inf
        self._paused_until = -math.inf
        self._waiters: deque[_Waiter] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def enter(self, limit: int, delay: float, halt: Halt) -> None:
        """Raises Halted."""
        admitted = asyncio.get_running_loop().create_future()
        self._waiters.append(_Waiter(admitted, limit, delay))
        self._advance()
        try:
            await halt.watch(admitted)
        except asyncio.CancelledError:
            if not admitted.cancelled() and not admitted.exception():
                self.leave()
            raise

    def leave(self) -> None:
        self.in_flight -= 1
        # Counting from the end too keeps the gap that the server sees, however long connecting took.
        self._last_contact = monotonic()
        self._advance()

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def _wait_for(self, delay: float) -> float:
        return max(self._last_contact + delay, self._paused_until) - monotonic()

    def _admit(self) -> None:
        self.in_flight += 1
        self._last_contact = monotonic()

    def _advance(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._waiters:
            admitted, limit, delay = self._waiters[0]
            if not admitted.done():
                if self.in_flight >= limit:
                    return
                if (wait := self._wait_for(delay)) > 0:
                    self._timer = asyncio.get_running_loop().call_later(wait, self._advance)
                    return
                self._admit()
                admitted.set_result(None)
            self._waiters.popleft()
