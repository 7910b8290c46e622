"""A parser process: it answers the calls on its standard input, and dies if one exceeds a cap."""

import ctypes
import os
import pickle
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from selectolax.lexbor import SelectolaxError

from spidey_project.capped.messages import ANSWER_HEAD, CALL_HEAD, OUT_OF_MEMORY, Answer
from spidey_project.errors import SpideyError, describe
from spidey_project.tuning import tune_collector

_PR_SET_PDEATHSIG = 1


def main(parent: int, memory: int) -> None:
    if sys.platform == "linux":
        _die_with(parent)
        _cap_memory(memory)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The timer's signal must keep its default action: no handler would run while a C library is stuck.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    # The crawling process has the work that can't be shared, so it goes first.
    os.nice(10)
    tune_collector()
    with open(0, "rb", buffering=1 << 18) as calls, open(1, "wb") as answers:
        try:
            while head := calls.read(CALL_HEAD.size):
                _serve(head, calls, answers)
        # Any text is valid HTML, so Lexbor fails only for want of memory.
        except (MemoryError, SelectolaxError):
            os._exit(OUT_OF_MEMORY)


def _die_with(parent: int) -> None:
    """Have the kernel end this process with its parent. One that is stuck would not notice its input close."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        sys.exit()


def _cap_memory(more: int) -> None:
    # A user's own lower limit stands.
    with suppress(OSError, ValueError):
        # Importing psutil for this would make every start a third slower.
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        limit = pages * resource.getpagesize() + more
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def _serve(head: bytes, calls: BinaryIO, answers: BinaryIO) -> None:
    seconds, call_size, body_size = CALL_HEAD.unpack(head)
    function, arguments = pickle.loads(calls.read(call_size))
    body = calls.read(body_size)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    answer = pickle.dumps(_answer(function, body, arguments), pickle.HIGHEST_PROTOCOL)
    signal.setitimer(signal.ITIMER_PROF, 0)
    answers.write(ANSWER_HEAD.pack(len(answer)))
    answers.write(answer)
    answers.flush()


def _answer(function: Callable[..., object], body: bytes, arguments: tuple[object, ...]) -> Answer:
    try:
        return function(body, *arguments), None
    except (MemoryError, SelectolaxError):
        raise
    except SpideyError as error:
        return None, error
    except Exception as error:
        # Not every library's exceptions can be pickled.
        return None, SpideyError(describe(error))
