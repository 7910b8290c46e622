"""The memory that the large bodies of a process share."""

import asyncio
from collections import deque

from spidey_project.download.halt import Halt

# Bodies up to this size are not counted. The number of pages that a worker holds bounds them.
SMALL_BYTES = 1024 * 1024
# Parsing, caching and saving a body take several times its size.
BUDGET_BYTES = 128_000_000


class Share:
    """One page's part of the budget, which it holds from the loading of its body to its commit."""

    __slots__ = ("budget", "is_closed", "size")

    def __init__(self) -> None:
        self.budget: BodyBudget | None = None
        self.size = 0
        self.is_closed = False

    def give_back(self) -> None:
        if self.budget:
            self.budget.take_back(self)

    def close(self) -> None:
        """Give it back for good. A component's copy of the page's request may still be answered."""
        self.is_closed = True
        self.give_back()


class BodyBudget:
    """Admits bodies in order of arrival. One that is larger than the whole budget goes alone.

    A page asks for all that it needs at once, and holds nothing while it waits, so there is no deadlock.
    """

    def __init__(self, capacity: int = BUDGET_BYTES) -> None:
        self._capacity = capacity
        self._used = 0
        self._waiters: deque[tuple[asyncio.Future[None], Share, int]] = deque()

    async def reserve(self, share: Share | None, size: int, halt: Halt) -> None:
        """Wait until `share` covers `size` bytes. Raises Halted.

        A request with no share is no page's own. It never waits, since a page that holds one may be waiting for it.
        """
        if share is None or size <= max(SMALL_BYTES, share.size):
            return
        share.budget = self
        admitted = asyncio.get_running_loop().create_future()
        self._waiters.append((admitted, share, size))
        self.take_back(share)
        try:
            await halt.watch(admitted)
        finally:
            self._admit()

    def take_back(self, share: Share) -> None:
        self._used -= share.size
        share.size = 0
        self._admit()

    def _admit(self) -> None:
        while self._waiters:
            admitted, share, size = self._waiters[0]
            if not admitted.done():
                if self._used > share.size and self._used + size > self._capacity:
                    return
                if not share.is_closed:
                    self._used += size
                    share.size += size
                admitted.set_result(None)
            self._waiters.popleft()
