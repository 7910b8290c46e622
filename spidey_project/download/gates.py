"""Politeness: when the next request to a host may start."""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

from spidey_project.download.halt import Halt
from spidey_project.download.lanes import Demand, Grant

# Lanes are kept this long after their last use, which bridges the gap between two depths.
_LINGER_SECONDS = 0.3


class _Waiter(NamedTuple):
    admitted: asyncio.Future[None]
    limit: int
    delay: float


class HostGate:
    """Admits requests in order of arrival, within the lanes that this worker has been granted."""

    def __init__(self, on_news: Callable[[], None], *, is_paced: bool = False) -> None:
        """`on_news` is called when other workers should hear of this one at once.

        If it `is_paced`, something else keeps the delay between this worker's own requests.
        """
        self._on_news = on_news
        self._is_paced = is_paced
        self._grant = Grant()
        self._grant_ends = -math.inf
        self._in_flight = 0
        self._limit, self._delay = 1, 0.0
        self._last_contact = self._others_contact = self._paused_until = -math.inf
        self._has_new_pause = False
        self._waiters: deque[_Waiter] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def enter(self, limit: int, delay: float, halt: Halt, *, is_urgent: bool = False) -> None:
        """An urgent request goes to the head of the queue. Raises Halted, or the error that `refuse` was given."""
        admitted = asyncio.get_running_loop().create_future()
        if is_urgent:
            self._waiters.appendleft(_Waiter(admitted, limit, delay))
        else:
            self._waiters.append(_Waiter(admitted, limit, delay))
        if len(self._waiters) == 1 and not self._is_granted(delay):
            self._on_news()
        self._advance()
        try:
            await halt.watch(admitted)
        except asyncio.CancelledError:
            if not admitted.cancelled() and not admitted.exception():
                self.leave()
            raise

    def leave(self) -> None:
        self._in_flight -= 1
        # Counting from the end too keeps the gap that the server sees, however long connecting took.
        self._last_contact = monotonic()
        self._advance()

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)
        self._has_new_pause = True
        self._on_news()

    def demand(self, *, leaving: bool = False) -> Demand:
        now = monotonic()
        since_contact = 0 if self._in_flight else now - self._last_contact
        wants = not leaving and bool(self._waiters or since_contact < _LINGER_SECONDS)
        if not wants:
            self._grant = Grant()
        paused = self._paused_until - now if self._has_new_pause else 0
        self._has_new_pause = False
        return Demand(wants, max(self._grant.lanes, self._in_flight), self._limit, self._delay, since_contact, paused)

    def accept(self, grant: Grant, until: float) -> None:
        """A grant lapses at `until`, so that a worker that was suspended does not act on an old one."""
        now = monotonic()
        self._grant, self._grant_ends = grant, until
        self._others_contact = now - grant.seconds_since_contact
        self._paused_until = max(self._paused_until, now + grant.seconds_paused)
        self._advance()

    def refuse(self, error: Exception) -> None:
        while self._waiters:
            if not (admitted := self._waiters.popleft().admitted).done():
                admitted.set_exception(error)

    @property
    def is_paused(self) -> bool:
        return monotonic() < self._paused_until

    @property
    def is_unused(self) -> bool:
        return not (self._waiters or self._in_flight or self._grant.lanes)

    def _is_granted(self, delay: float) -> bool:
        grant = self._grant
        return grant.lanes > 0 and (grant.is_exclusive or not delay) and monotonic() < self._grant_ends

    def _advance(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._waiters:
            admitted, self._limit, self._delay = self._waiters[0]
            if not admitted.done():
                if self._in_flight >= min(self._limit, self._grant.lanes) or not self._is_granted(self._delay):
                    return
                delay = max(self._delay, self._grant.delay)
                contact = self._others_contact if self._is_paced else max(self._last_contact, self._others_contact)
                if (wait := max(contact + delay, self._paused_until) - monotonic()) > 0:
                    self._timer = asyncio.get_running_loop().call_later(wait, self._advance)
                    return
                self._in_flight += 1
                self._last_contact = monotonic()
                admitted.set_result(None)
            self._waiters.popleft()
