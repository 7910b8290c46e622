"""The event loop of a command."""

import asyncio
import signal
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")

_STOPPING = (signal.SIGINT, signal.SIGTERM)


def run_in_new_loop(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        from uvloop import new_event_loop
    except ImportError:
        return asyncio.run(coroutine)
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        return runner.run(coroutine)


def on_signals(stop: Callable[[], object]) -> None:
    """Call `stop` at SIGINT or SIGTERM. A second one ends the process at once, which the store survives."""
    loop = asyncio.get_running_loop()

    def on_signal(number: signal.Signals) -> None:
        loop.remove_signal_handler(number)
        signal.signal(number, signal.SIG_DFL)
        stop()

    for number in _STOPPING:
        with suppress(NotImplementedError):
            loop.add_signal_handler(number, on_signal, number)


@contextmanager
def signals_restored() -> Iterator[None]:
    """A loop that has closed may leave its handlers in place, and they would swallow every later signal."""
    earlier = {number: signal.getsignal(number) for number in _STOPPING}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
