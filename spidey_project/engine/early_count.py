"""Counting words in the parser processes as pages are committed. The fold would do it last, on one core."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterable

from spidey_project.base.errors import SpideyError
from spidey_project.engine.page_reading import count_packed_words
from spidey_project.engine.parsers import Parsers
from spidey_project.plan.jobs import Result
from spidey_project.processors.keeping import HeadStart, StoredValues
from spidey_project.processors.word_counter import WordCounter

_LOOK_SECONDS = 0.1
# Of compressed values. In this much, words repeat enough for their counts to be far quicker to add up.
_BATCH_BYTES = 500_000


class EarlyCount:
    """Counts do not depend on the order of the pages. Whatever it leaves uncounted falls to the fold."""

    def __init__(self, values: StoredValues, parsers: Parsers) -> None:
        self._parsers = parsers
        self._counts: Counter[str] = Counter()
        self._head_start = values.head_starts[WordCounter.name] = HeadStart(self._counts)
        # Filled in a thread, with each page's place and value.
        self._committed: deque[tuple[int, bytes]] = deque()

    def note(self, results: Iterable[Result]) -> None:
        for lease, _, values in results:
            data = values.get(WordCounter.name)
            if data and len(data) <= _BATCH_BYTES:
                self._committed.append((lease.job.place, data))

    async def run(self) -> None:
        """It goes on until it is cancelled."""
        batch: list[tuple[int, bytes]] = []
        size = 0
        while True:
            if not self._committed:
                await asyncio.sleep(_LOOK_SECONDS)
                continue
            place, data = self._committed.popleft()
            batch.append((place, data))
            size += len(data)
            if size >= _BATCH_BYTES:
                await self._count(batch)
                batch, size = [], 0

    async def _count(self, batch: list[tuple[int, bytes]]) -> None:
        packed = [data for _, data in batch]
        try:
            counts = await self._parsers.call(count_packed_words, b"".join(packed), list(map(len, packed)))
        except SpideyError:
            return
        self._counts.update(counts)
        for place, data in batch:
            self._head_start.cover(place, data)
