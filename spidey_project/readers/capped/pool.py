"""Calling a pure function of a body where its processor time and memory are capped.

Ordinary calls queue in shared processes with low caps. A call that is large, or whose process died, is made in a
new process of its own with the full caps. Only that can fail it, so no call's fate depends on the others.
"""

import asyncio
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

from spidey_project.base.errors import Cause, FetchError, SpideyError
from spidey_project.readers.capped.messages import OUT_OF_MEMORY
from spidey_project.readers.capped.processes import Call, SharedProcess, Started, call_alone, end_process, start_parser

T = TypeVar("T")

_MB = 1_000_000
_LARGEST_SHARED_BODY = 4 * _MB
_SHARED_MEMORY = 200 * _MB
# Ordinary HTML takes 20 to 30 times its size, and a table of nothing but links 130 times.
_MEMORY_PER_BYTE = 150
# With the crawling process and the bodies that it holds, this comes to about 1 GB.
_MOST_MEMORY = 600 * _MB
# Another process is worth starting after, and with a backlog of, about the time that it takes to start.
_WORTH_A_PROCESS = 500_000
# More would only wait for the crawling process.
_MOST_PROCESSES = 4
# How long to wait, each time, for the system to have a process or a file descriptor to spare.
_START_PAUSES = (0.1, 0.5, 2, 8)


class TimeCap(NamedTuple):
    """The processor time that a function may take. Time spent waiting for a busy machine does not count."""

    seconds: float
    seconds_per_megabyte: float

    def for_body(self, body: bytes) -> float:
        return self.seconds + self.seconds_per_megabyte * min(len(body) / _MB, 30)


# Ordinary HTML takes 0.1 to 0.3 s a megabyte.
HTML_TIME = TimeCap(2, 2)


class OverCapError(FetchError):
    """Parsing a body took more time or memory than a body of its size may."""


def default_processes() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_PROCESSES)


_early: list[Started] = []


@contextmanager
def started_early(count: int, module: str) -> Iterator[None]:
    """Start shared processes for the next pool, so that they load `module` while this one has yet to load its own."""
    with suppress(OSError):
        while len(_early) < count and _can_cap() and module not in sys.modules:
            _early.append(start_parser(_SHARED_MEMORY, module))
    try:
        yield
    finally:
        while _early:
            process, channel = _early.pop()
            end_process(process)
            channel.close()


def _can_cap() -> bool:
    return os.name == "posix" and bool(sys.executable)


class Pool:
    """It takes no process before the first call, and needs one even if `most_shared` is 0."""

    def __init__(self, most_shared: int) -> None:
        self._most_shared = most_shared
        self._shared: list[SharedProcess] = []
        self._lone_calls: set[asyncio.Task[None]] = set()
        # Lone calls may take much memory, so they take turns.
        self._lone_turn = asyncio.Lock()
        self._work_seen = 0
        self._is_closed = False

    def call(self, cap: TimeCap, function: Callable[..., T], body: bytes, *arguments: object) -> asyncio.Future[T]:
        """Return the future of `function(body, *arguments)`, which may be cancelled. Its errors are SpideyErrors."""
        if self._is_closed:
            # Not a cancelled future: Scrapy would wait for ever for a callback that raised CancelledError.
            raise SpideyError("the parsers are closed")
        loop = asyncio.get_running_loop()
        if not _can_cap():
            return asyncio.ensure_future(loop.run_in_executor(None, function, body, *arguments))
        call = Call(pickle.dumps((function, arguments)), body, cap.for_body(body), loop.create_future())
        self._work_seen += call.work
        self._submit(call)
        return call.result

    async def close(self) -> None:
        """End every process. Calls that are still open are cancelled."""
        self._is_closed = True
        for task in self._lone_calls:
            task.cancel()
        while self._shared:
            await self._shared.pop().close()
        await asyncio.gather(*self._lone_calls, return_exceptions=True)

    def _submit(self, call: Call, *, alone: bool = False) -> None:
        if self._is_closed or call.result.done():
            call.result.cancel()
            return
        process = None
        if not alone and len(call.body) <= _LARGEST_SHARED_BODY:
            process = self._choose()
        if process:
            # Other calls wait behind this one.
            process.ask(call, call.seconds / 2)
            return
        task = asyncio.create_task(self._call_alone(call))
        self._lone_calls.add(task)
        task.add_done_callback(self._lone_calls.discard)
        task.add_done_callback(lambda _: call.result.cancel())
        call.result.add_done_callback(lambda _: task.cancel())

    def _choose(self) -> SharedProcess | None:
        idlest = min(self._shared, key=lambda process: process.backlog, default=None)
        if idlest and not self._needs_help(idlest):
            return idlest
        try:
            self._shared.append(SharedProcess(_early.pop() if _early else start_parser(_SHARED_MEMORY), self._on_death))
        except OSError:
            return idlest
        return self._shared[-1]

    def _needs_help(self, idlest: SharedProcess) -> bool:
        if len(self._shared) >= self._most_shared:
            return False
        if _early:
            return idlest.backlog > 0
        return self._work_seen > _WORTH_A_PROCESS and idlest.backlog > _WORTH_A_PROCESS // 5

    def _on_death(self, process: SharedProcess, unanswered: list[Call]) -> None:
        if process in self._shared:
            self._shared.remove(process)
        for place, call in enumerate(unanswered):
            self._submit(call, alone=place == 0)

    async def _call_alone(self, call: Call) -> None:
        memory = min(_SHARED_MEMORY + _MEMORY_PER_BYTE * len(call.body), _MOST_MEMORY)
        try:
            async with self._lone_turn:
                code = await _patiently_call_alone(call, memory)
                if code is not None and not _cap_exceeded(code, call, memory):
                    # It may have been killed from outside.
                    code = await _patiently_call_alone(call, memory)
        except OSError as error:
            call.fail(SpideyError(f"cannot start a parser process: {error.strerror or error}"))
            return
        if code is not None:
            call.fail(_cap_exceeded(code, call, memory) or SpideyError(f"the parser crashed twice (exit code {code})"))


async def _patiently_call_alone(call: Call, memory: int) -> int | None:
    for pause in _START_PAUSES:
        try:
            return await call_alone(call, memory)
        except OSError:
            await asyncio.sleep(pause)
    return await call_alone(call, memory)


def _cap_exceeded(exit_code: int, call: Call, memory: int) -> OverCapError | None:
    if exit_code == -signal.SIGPROF:
        return OverCapError(Cause.TOO_DEEP, f"parsing it takes over {call.seconds:.1f} s of processor time")
    # Libraries in Rust or C++ abort when they are refused memory.
    if exit_code in (OUT_OF_MEMORY, -signal.SIGABRT):
        return OverCapError(Cause.TOO_DEEP, f"parsing it takes over {memory // _MB} MB of memory")
    return None
