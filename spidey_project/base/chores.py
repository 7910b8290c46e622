"""Work that a long-lived process does again and again, and that nothing waits for."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from spidey_project.base.errors import SpideyError, describe

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5
# Every chore survives a kill, so a long one is not waited for.
_PATIENCE = 3


@contextmanager
def chores(*jobs: Callable[[], object]) -> Iterator[None]:
    """Repeat each job in a thread of its own while the block runs."""
    stopping = threading.Event()
    threads = [threading.Thread(target=_repeat, args=(job, stopping), name="spidey-chore", daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        give_up = time.monotonic() + _PATIENCE
        for thread in threads:
            thread.join(max(0, give_up - time.monotonic()))


def _repeat(job: Callable[[], object], stopping: threading.Event) -> None:
    last_failure = None
    while not stopping.wait(_PAUSE_SECONDS):
        try:
            job()
        except SpideyError:
            # The store or the index is down, which the pages and the worker say.
            continue
        except Exception as error:
            if describe(error) != last_failure:
                logger.exception("A chore failed, and is tried again")
            last_failure = describe(error)
