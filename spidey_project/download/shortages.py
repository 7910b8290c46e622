"""Running out of descriptors, ports, threads or memory, which says nothing about a link."""

import asyncio
import os
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from time import monotonic
from typing import TypeVar

from spidey_project.base.errors import ShortageError, shortage_in
from spidey_project.base.net.backoff import back_off
from spidey_project.download.halt import Halt

T = TypeVar("T")

# For the store, the parser processes, the event loop and the files that are being written.
_RESERVED_DESCRIPTORS = 64
# More than a look-up of a name uses at once.
_PROBED_DESCRIPTORS = 4


def most_transfers() -> int:
    """Give the default for CONCURRENT_REQUESTS. A transfer may need a second socket, or a file."""
    return min(128, _spare_descriptors() // 3)


def most_idle_connections() -> int:
    return min(256, _spare_descriptors() // 4)


def _spare_descriptors() -> int:
    limit = os.sysconf("SC_OPEN_MAX") if sys.platform != "win32" else -1
    if limit < 0:
        return sys.maxsize
    return max(12, limit - _RESERVED_DESCRIPTORS)


def present_shortage() -> ShortageError | None:
    """Find out whether sockets are short now. A resolver that can open none says that the name is unknown."""
    try:
        with ExitStack() as sockets:
            for _ in range(_PROBED_DESCRIPTORS):
                sockets.enter_context(socket.socket())
    except OSError as error:
        return shortage_in(error)
    return None


async def outlast_shortage(attempt: Callable[[], Awaitable[T]], halt: Halt, seconds: float) -> T:
    """Repeat `attempt` while it raises ShortageError, for up to `seconds`."""
    give_up = monotonic() + seconds
    failures = 0
    while True:
        try:
            return await attempt()
        except ShortageError:
            if monotonic() >= give_up:
                raise
        async with halt.guard():
            await asyncio.sleep(min(back_off(failures, first=0.1), give_up - monotonic()))
        failures += 1
