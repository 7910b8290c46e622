"""Reading a folder's files in batches, on every core."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence

from spidey_project.base.errors import Cause
from spidey_project.base.net.responses import Answer, ContentType
from spidey_project.base.net.urls import path_of
from spidey_project.engine.folder_reading import Values, read_files
from spidey_project.engine.page import PageWork
from spidey_project.folders.disk import type_of
from spidey_project.plan.reading import Facts
from spidey_project.readers.capped.pool import HTML_CAP, Cap, Pool

_BATCH_FILES = 50
_BATCH_BYTES = 1_000_000
# A batch gets what the smallest file would, so that no file's fate depends on the others.
_BATCH_CAP = Cap(HTML_CAP.seconds, 0, 0)


class FolderPages:
    def __init__(self, parsers: Pool, deliver: Callable[[PageWork, Answer | None], Awaitable[None]]) -> None:
        """`deliver` has each page processed, once it is read or has failed."""
        self._parsers = parsers
        self._deliver = deliver
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, pages: list[PageWork]) -> None:
        for batch, size in _batches(pages):
            task = asyncio.create_task(self._see_through(batch, size))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def wait(self) -> None:
        """Wait for the pages that are left once the pump has stopped."""
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _see_through(self, pages: list[PageWork], size: int) -> None:
        for page, facts in zip(pages, await self._read(pages, size), strict=True):
            if isinstance(facts, Facts):
                page.take(facts)
            elif isinstance(facts, Exception):
                page.fail(facts, Cause.PROCESSOR)
            else:
                page.take_values(*facts)
            await self._deliver(page, facts.answer if isinstance(facts, Facts) else None)
            page.commit()

    async def _read(self, pages: list[PageWork], size: int) -> Sequence[Facts | Values | Exception]:
        assignment = pages[0].assignment
        halt, cap = assignment.policy.halt, _BATCH_CAP if len(pages) > 1 else HTML_CAP
        try:
            jobs = [page.job for page in pages]
            return await halt.watch(self._parsers.call(cap, read_files, assignment.folder_terms, jobs, size=size))
        except Exception as error:
            if len(pages) == 1 or halt.is_set:
                return [error] * len(pages)
        singles = await asyncio.gather(*(self._read([page], _size_of(page)) for page in pages))
        return [facts for [facts] in singles]


def _batches(pages: list[PageWork]) -> Iterator[tuple[list[PageWork], int]]:
    batch: list[PageWork] = []
    total = 0
    for page in pages:
        size = _size_of(page)
        if batch and (len(batch) == _BATCH_FILES or total + size > _BATCH_BYTES):
            yield batch, total
            batch, total = [], 0
        batch.append(page)
        total += size
    if batch:
        yield batch, total


def _size_of(page: PageWork) -> int:
    """Give how much will be read. A URL that only leads to a file counts for nothing."""
    path = path_of(page.job.address)
    try:
        size = os.stat(path).st_size  # noqa: PTH116
    except (OSError, ValueError):
        return 0
    return size if size < _BATCH_BYTES or page.wants_body(ContentType.parse(type_of(path))) else 0
