"""The live progress bar. It reads the store, so it shows the work of every worker."""

import sys
import threading
import time
from collections import deque
from contextlib import suppress

from spidey_project.base.errors import StoreError
from spidey_project.crawls.status import Progress
from spidey_project.store.base import Store

_REFRESH_SECONDS = 0.2


class ProgressBar:
    """Draws on standard error between `start` and `stop`, if that is a terminal."""

    def __init__(self, store: Store, crawl_id: str) -> None:
        self._store = store
        self._crawl_id = crawl_id
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._draw, name="spidey-progress", daemon=True)

    def start(self) -> None:
        if sys.stderr.isatty():
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _draw(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = ("{task.description}", progress.BarColumn(), "{task.fields[figures]}")
        bar = progress.Progress(
            *columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
        )
        task = bar.add_task("starting", total=None, figures="")
        samples: deque[tuple[float, int]] = deque(maxlen=15)
        pause = 0.0
        # The crawl itself meets a broken store too, and says so.
        with bar, suppress(StoreError):
            while not self._stopping.wait(pause) and (crawl := self._store.crawls.get(self._crawl_id)):
                began = time.monotonic()
                now = Progress.of(self._store, crawl)
                samples.append((began, now.done))
                rate = (now.done - samples[0][1]) / (began - samples[0][0] or 1)
                figures = f"{now.done:,} of {now.known:,}  {rate:,.{0 if rate >= 10 else 1}f} pages/s"
                bar.update(task, description=now.phase, completed=now.done, total=now.known or None, figures=figures)
                bar.refresh()
                # Counting a big crawl takes a while, and must not slow it.
                pause = max(_REFRESH_SECONDS, 20 * (time.monotonic() - began))
