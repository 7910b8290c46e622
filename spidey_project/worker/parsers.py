"""Parsing pages: here while there are few, in other processes once there are enough.

`multiprocessing` is not used because it imports the caller's main module again, which would break
notebooks, scripts without a main guard and scrapyd.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import cast

from spidey_project.download.halt import Halt
from spidey_project.readers.documents import Document, Part
from spidey_project.worker.parser_process import LENGTH, frame, parse

# Work is measured in bytes of HTML, and each page counts for this much more.
_PAGE_OVERHEAD = 4000
# A process is worth starting after, or with a backlog of, about the time that it takes to start.
_WORTH_A_PROCESS = 500_000
# More would only wait for the crawling process.
_MOST_PROCESSES = 4
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {parse.__module__} import main; main()"


def default_processes() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_PROCESSES) if cores > 1 else 0


class _ParserProcess(asyncio.Protocol):
    """Answers come in the order of the questions. None means that the caller must parse the page."""

    def __init__(self) -> None:
        self.backlog = 0
        self.is_ready = self.is_lost = False
        self._transport: asyncio.WriteTransport | None = None
        self._waiting: deque[tuple[asyncio.Future[Document | None], int]] = deque()
        self._unsent: list[bytes] = []
        self._received = bytearray()
        ours, theirs = socket.socketpair()
        with theirs:
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 21)
            command = [sys.executable, "-S", "-c", _BOOTSTRAP, *_import_path()]
            # In a session of its own, Ctrl-C does not reach it.
            self._process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._connecting = asyncio.create_task(
            asyncio.get_running_loop().create_unix_connection(lambda: self, sock=ours)
        )

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.WriteTransport, transport)
        self._send()

    def ask(self, request: tuple[str, bytes, str, int], work: int) -> asyncio.Future[Document | None]:
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[Document | None] = loop.create_future()
        self._waiting.append((answer, work))
        self.backlog += work
        if not self._unsent:
            # One write for all the pages of this turn of the loop.
            loop.call_soon(self._send)
        self._unsent.append(frame(request))
        return answer

    def _send(self) -> None:
        if self._unsent and self._transport and not self._transport.is_closing():
            self._transport.writelines(self._unsent)
            self._unsent = []

    def data_received(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            if self.is_ready:
                self._answer(pickle.loads(self._received[LENGTH.size : end]))
            # Its first message only says that it has started.
            self.is_ready = True
            del self._received[:end]

    def connection_lost(self, error: Exception | None) -> None:
        self.is_lost = True
        while self._waiting:
            self._answer(None)

    def _answer(self, document: Document | None) -> None:
        answer, work = self._waiting.popleft()
        self.backlog -= work
        if not answer.done():
            answer.set_result(document)

    async def close(self) -> None:
        transport, _ = await self._connecting
        transport.abort()
        self._process.kill()
        self._process.wait()


def _import_path() -> list[str]:
    """Ours, and the folder or egg that this package came from, which an editable install hides."""
    return [str(Path(__file__).parents[2]), *sys.path]


class Parsers:
    def __init__(self, most_processes: int) -> None:
        self._most = most_processes if os.name == "posix" and sys.executable else 0
        self._processes: list[_ParserProcess] = []
        self._work_seen = 0

    async def read(self, url: str, body: bytes, content_type: str, parts: Part, halt: Halt) -> Document:
        """`content_type` is the header. Raises what `read_document` does, or Halted."""
        request, work = (url, body, content_type, parts.value), len(body) + _PAGE_OVERHEAD
        self._work_seen += work
        document = None
        if process := self._choose(work):
            document = await halt.watch(process.ask(request, work))
        return document or parse(*request)

    def _choose(self, work: int) -> _ParserProcess | None:
        if self._work_seen < _WORTH_A_PROCESS:
            return None
        alive = [process for process in self._processes if not process.is_lost]
        if len(self._processes) < self._most and all(process.backlog > _WORTH_A_PROCESS // 5 for process in alive):
            with suppress(OSError):
                alive.append(_ParserProcess())
                self._processes.append(alive[-1])
        # A large page would stall the event loop, so it waits even for a process that is starting.
        usable = [process for process in alive if process.is_ready or work > _WORTH_A_PROCESS]
        return min(usable, key=lambda process: process.backlog, default=None)

    async def close(self) -> None:
        self._most = 0
        while self._processes:
            await self._processes.pop().close()
