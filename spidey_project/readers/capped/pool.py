"""Calling a pure function of a body where its processor time and memory are capped.

Ordinary calls queue in shared processes with low caps. A call that is large, or whose process died, is made in a
new process of its own with the full caps. Only that can fail it, so no call's fate depends on the others.
"""

import asyncio
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

from spidey_project.base.errors import Cause, FetchError, SpideyError
from spidey_project.readers.capped import parser_process
from spidey_project.readers.capped.parser_process import OUT_OF_MEMORY
from spidey_project.readers.capped.processes import Call, ParserProcess, Started, end_process, fork_parser, start_parser

T = TypeVar("T")

_MB = 1_000_000
_LARGEST_SHARED_BODY = 4 * _MB
_SHARED_MEMORY = 200 * _MB
# With the crawling process and the bodies that it holds, this comes to about 1 GB.
_MOST_MEMORY = 600 * _MB
# Another process is worth starting after, and with a backlog of, about the time that it takes to start.
_WORTH_A_PROCESS = 500_000
# More would only wait for the crawling process.
_MOST_PROCESSES = 4
# How long to wait, each time, for the system to have a process or a file descriptor to spare.
_START_PAUSES = (0.1, 0.5, 2, 8)


class Cap(NamedTuple):
    """What a function may take. Time spent waiting for a busy machine does not count."""

    seconds: float
    seconds_per_megabyte: float
    # Ordinary HTML takes 10 to 20 times its size, and a table of nothing but links 130 times.
    memory_per_byte: int = 150


# Ordinary HTML takes under 0.1 s a megabyte.
HTML_CAP = Cap(2, 2)


class OverCapError(FetchError):
    """Parsing a body took more time or memory than a body of its size may."""


def default_processes() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_PROCESSES)


_early: list[Started] = []


@contextmanager
def started_early(count: int, *modules: str) -> Iterator[None]:
    """Start shared processes for the next pool as copies of this one. They load `modules` while this one goes on."""
    if _can_cap() and sys.platform == "linux" and threading.active_count() == 1:
        with suppress(OSError):
            _early.extend(fork_parser(_SHARED_MEMORY, modules) for _ in range(count))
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
        self._shared: list[ParserProcess] = []
        self._lone_calls: set[asyncio.Task[None]] = set()
        # Lone calls may take much memory, so they take turns.
        self._lone_turn = asyncio.Lock()
        self._work_seen = 0
        self._is_closed = False

    def call(
        self, cap: Cap, function: Callable[..., T], body: bytes, *arguments: object, size: int | None = None
    ) -> asyncio.Future[T]:
        """Return the future of `function(body, *arguments)`, which may be cancelled. Its errors are SpideyErrors.

        `size` is that of what the function reads, if that is not the body.
        """
        if self._is_closed:
            # Not a cancelled future: Scrapy would wait for ever for a callback that raised CancelledError.
            raise SpideyError("the parsers are closed")
        loop = asyncio.get_running_loop()
        size = len(body) if size is None else size
        seconds = cap.seconds + cap.seconds_per_megabyte * min(size / _MB, 30)
        memory = min(_SHARED_MEMORY + cap.memory_per_byte * size, _MOST_MEMORY)
        call = Call(pickle.dumps((function, arguments)), body, size, seconds, memory, loop.create_future())
        self._work_seen += call.work
        if _can_cap():
            self._submit(call)
        else:
            in_thread = loop.run_in_executor(None, parser_process.answer_to, function, body, arguments)
            in_thread.add_done_callback(lambda done: call.answer(*done.result()))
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
        if not alone and call.size <= _LARGEST_SHARED_BODY:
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

    def _choose(self) -> ParserProcess | None:
        idlest = min(self._shared, key=lambda process: process.backlog, default=None)
        if idlest and not self._needs_help(idlest):
            return idlest
        try:
            self._shared.append(ParserProcess(_early.pop() if _early else start_parser(_SHARED_MEMORY), self._on_death))
        except OSError:
            return idlest
        return self._shared[-1]

    def _needs_help(self, idlest: ParserProcess) -> bool:
        if len(self._shared) >= self._most_shared:
            return False
        if _early:
            return idlest.backlog > 0
        return self._work_seen > _WORTH_A_PROCESS and idlest.backlog > _WORTH_A_PROCESS // 5

    def _on_death(self, process: ParserProcess, unanswered: list[Call]) -> None:
        if process in self._shared:
            self._shared.remove(process)
        for place, call in enumerate(unanswered):
            self._submit(call, alone=place == 0)

    async def _call_alone(self, call: Call) -> None:
        try:
            async with self._lone_turn:
                code = await _in_new_process(call)
                if code is not None and not _cap_exceeded(code, call):
                    # It may have been killed from outside.
                    code = await _in_new_process(call)
        except OSError as error:
            call.fail(SpideyError(f"cannot start a parser process: {error.strerror or error}"))
            return
        if code is not None:
            call.fail(_cap_exceeded(code, call) or SpideyError(f"the parser crashed twice (exit code {code})"))


async def _in_new_process(call: Call) -> int | None:
    """Return its exit code if it died without an answer."""
    died = asyncio.get_running_loop().create_future()
    parser = ParserProcess(await _start_patiently(call.memory), lambda *_: died.set_result(None))
    try:
        parser.ask(call, call.seconds)
        await asyncio.wait([died, call.result], return_when=asyncio.FIRST_COMPLETED)
    finally:
        await parser.close()
    return None if call.result.done() else parser.process.returncode


async def _start_patiently(memory: int) -> Started:
    for pause in _START_PAUSES:
        with suppress(OSError):
            return start_parser(memory)
        await asyncio.sleep(pause)
    return start_parser(memory)


def _cap_exceeded(exit_code: int, call: Call) -> OverCapError | None:
    if exit_code == -signal.SIGPROF:
        return OverCapError(Cause.TOO_DEEP, f"parsing it takes over {call.seconds:.1f} s of processor time")
    # Libraries in Rust or C++ abort when they are refused memory.
    if exit_code in (OUT_OF_MEMORY, -signal.SIGABRT):
        return OverCapError(Cause.TOO_DEEP, f"parsing it takes over {call.memory // _MB} MB of memory")
    return None
