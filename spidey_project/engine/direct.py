"""Seeing each page through in a task of its own, where no user's component waits for its response or its row."""

import asyncio
from collections.abc import Awaitable, Callable

from spidey_project.base.errors import Cause
from spidey_project.engine.page import PageWork


class DirectPages:
    def __init__(self, read: Callable[[PageWork], Awaitable[None]]) -> None:
        """`read` gets a page's answer, and gives it to the page to read."""
        self._read = read
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, page: PageWork) -> None:
        task = asyncio.create_task(self._see_through(page))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def wait(self) -> None:
        """Wait for the pages that are left once the pump has stopped."""
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _see_through(self, page: PageWork) -> None:
        try:
            await self._read(page)
        except Exception as error:
            page.fail(error, Cause.COMPONENT)
        await page.process()
        page.commit()
