"""The parent's side of a parser process.

`multiprocessing` is not used because it imports the caller's main module again, which would break
notebooks, scripts without a main guard and scrapyd.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from spidey_project.readers.capped import parser_process
from spidey_project.readers.capped.parser_process import ANSWER_HEAD, CALL_HEAD

# Work is measured in bytes of body, and each call counts for this much more.
_CALL_OVERHEAD = 4000
_BOOTSTRAP = "import sys; sys.path[:] = {path!r}; from {module} import main; main(*sys.argv[1:])"


class Forked:
    """A copy of this process, with as much of `Popen`'s interface as is needed here."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None

    def kill(self) -> None:
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> None:
        if self.returncode is None:
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


Started = tuple[subprocess.Popen[bytes] | Forked, socket.socket]


@dataclass(slots=True)
class Call:
    # The function and its other arguments.
    pickled: bytes
    body: bytes
    # Of what it reads.
    size: int
    seconds: float
    memory: int
    result: asyncio.Future[Any]

    @property
    def work(self) -> int:
        return self.size + _CALL_OVERHEAD

    def message(self, seconds: float) -> tuple[bytes, bytes]:
        return CALL_HEAD.pack(seconds, len(self.pickled), len(self.body)) + self.pickled, self.body

    def answer(self, value: object, error: Exception | None) -> None:
        if error:
            self.fail(error)
        elif not self.result.done():
            self.result.set_result(value)

    def fail(self, error: Exception) -> None:
        if not self.result.done():
            self.result.set_exception(error)


class ParserProcess(asyncio.Protocol):
    """It answers its calls in order. If it dies, `on_death` is given those that it has not answered."""

    def __init__(self, started: Started, on_death: Callable[["ParserProcess", list[Call]], None]) -> None:
        self.backlog = 0
        self._on_death = on_death
        self._transport: asyncio.WriteTransport | None = None
        self._waiting: deque[Call] = deque()
        self._unsent: list[bytes] = []
        self._received = bytearray()
        self._loop = asyncio.get_running_loop()
        self.process, channel = started
        self._connecting = asyncio.create_task(self._loop.create_unix_connection(lambda: self, sock=channel))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.WriteTransport, transport)
        self._send()

    def ask(self, call: Call, seconds: float) -> None:
        self._waiting.append(call)
        self.backlog += call.work
        if not self._unsent:
            # One write for all the calls of this turn of the loop.
            self._loop.call_soon(self._send)
        self._unsent += call.message(seconds)

    def _send(self) -> None:
        if self._unsent and self._transport and not self._transport.is_closing():
            self._transport.writelines(self._unsent)
            self._unsent = []

    def data_received(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= ANSWER_HEAD.size:
            end = ANSWER_HEAD.size + ANSWER_HEAD.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            self._waiting[0].answer(*pickle.loads(self._received[ANSWER_HEAD.size : end]))
            self.backlog -= self._waiting.popleft().work
            del self._received[:end]

    def connection_lost(self, error: Exception | None) -> None:
        end_process(self.process)
        unanswered = list(self._waiting)
        # This object is in a cycle, which would keep their bodies until a collection.
        self._waiting.clear()
        self._on_death(self, unanswered)

    async def close(self) -> None:
        end_process(self.process)
        transport, _ = await self._connecting
        transport.abort()


def python_command(module: str, *arguments: str) -> list[str]:
    """Give the command that calls a module's `main` with this process's id and `arguments`."""
    # The folder or egg that this package came from, which an editable install hides.
    home = str(Path(__file__).parents[3])
    bootstrap = _BOOTSTRAP.format(path=[home, *map(str, sys.path)], module=module)
    return [sys.executable, "-S", "-c", bootstrap, str(os.getpid()), *arguments]


def start_parser(memory: int) -> Started:
    command = python_command("spidey_project.readers.capped.parser_process", str(memory))
    ours, theirs = socket.socketpair()
    with theirs:
        try:
            ours.setblocking(False)
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 21)
            # In a session of its own, Ctrl-C does not reach it.
            process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            ours.close()
            raise
    return process, ours


def fork_parser(memory: int, modules: Iterable[str]) -> Started:
    """It has what this process has imported. That must have no other thread, and no store open."""
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    parent, pid = os.getpid(), os.fork()
    if pid == 0:
        try:
            os.setsid()
            for stream, target in enumerate((theirs.fileno(), theirs.fileno(), os.open(os.devnull, os.O_WRONLY))):
                os.dup2(target, stream)
            os.closerange(3, 1024)
            for module in modules:
                import_module(module)
            parser_process.main(str(parent), str(memory))
        finally:
            os._exit(0)
    theirs.close()
    return Forked(pid), ours


def end_process(process: subprocess.Popen[bytes] | Forked) -> None:
    process.kill()
    process.wait()
