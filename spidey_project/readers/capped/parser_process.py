"""A parser process: it answers the calls on its standard input, and dies if one exceeds a cap."""

import ctypes
import os
import pickle
import resource
import signal
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from spidey_project.base.errors import SpideyError, describe
from spidey_project.base.tuning import tune_collector

_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# The processor seconds allowed, and the sizes of what follows: a pickled function with its arguments, and a body.
# The body is not pickled, which would copy it.
CALL_HEAD = struct.Struct("!dQQ")
# The size of the pickled Answer that follows.
ANSWER_HEAD = struct.Struct("!Q")
# What the function returned, or else what it raised.
Answer = tuple[object, SpideyError | None]
# An exit code.
OUT_OF_MEMORY = 3


def main(parent: str, memory: str) -> None:
    tune_collector()
    if sys.platform == "linux":
        die_with(int(parent))
        _cap_memory(int(memory))
        _keep_freed_memory()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The timer's signal must keep its default action: no handler would run while a C library is stuck.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    # The crawling process has the work that can't be shared, so it goes first.
    os.nice(10)
    with open(0, "rb", buffering=1 << 18) as calls, open(1, "wb") as answers:
        try:
            while head := calls.read(CALL_HEAD.size):
                _serve(head, calls, answers)
        except MemoryError:
            os._exit(OUT_OF_MEMORY)


def _cap_memory(more: int) -> None:
    # A user's own lower limit stands.
    with suppress(OSError, ValueError):
        # Importing psutil for this would make every start a third slower.
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        limit = pages * resource.getpagesize() + more
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def _keep_freed_memory() -> None:
    """glibc would give each page's tree back to the kernel, and taking it again is a fifth of the parsing."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 16_000_000)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 4_000_000)


def _serve(head: bytes, calls: BinaryIO, answers: BinaryIO) -> None:
    seconds, call_size, body_size = CALL_HEAD.unpack(head)
    function, arguments = pickle.loads(calls.read(call_size))
    body = calls.read(body_size)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    answer = pickle.dumps(answer_to(function, body, arguments), pickle.HIGHEST_PROTOCOL)
    signal.setitimer(signal.ITIMER_PROF, 0)
    answers.write(ANSWER_HEAD.pack(len(answer)))
    answers.write(answer)
    answers.flush()


def answer_to(function: Callable[..., object], body: bytes, arguments: tuple[object, ...]) -> Answer:
    try:
        return function(body, *arguments), None
    except MemoryError:
        raise
    except SpideyError as error:
        return None, error
    except Exception as error:
        # Not every library's exceptions can be pickled.
        return None, SpideyError(describe(error))


def die_with(parent: int) -> None:
    """Have Linux end this process with its parent. One that is stuck would not notice its input close."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        sys.exit()
