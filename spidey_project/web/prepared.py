"""What takes too long to make while a request waits."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

T = TypeVar("T")


class Prepared(Generic[T]):
    """Makes each value once, in a thread, and keeps those that were asked for last."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._futures: OrderedDict[Hashable, Future[T]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T], patience: float) -> T | None:
        """Give None if it is not ready within `patience` seconds. A failure is raised once, and then tried anew."""
        with self._lock:
            future = self._futures.pop(key, None)
            if future is None:
                future = Future()
                threading.Thread(target=_fill, args=(future, make), daemon=True).start()
            self._futures[key] = future
            if len(self._futures) > self._most:
                self._futures.popitem(last=False)
        wait([future], patience)
        if not future.done():
            return None
        if future.exception():
            with self._lock:
                self._futures.pop(key, None)
        return future.result()


def _fill(future: Future[T], make: Callable[[], T]) -> None:
    try:
        future.set_result(make())
    except Exception as error:
        future.set_exception(error)
