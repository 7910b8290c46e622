"""Who this worker is, and whether another one on this machine still runs."""

import os
import platform
from pathlib import Path
from uuid import uuid4

from spidey_project.store.base import Worker


def new_worker() -> Worker:
    pid = os.getpid()
    return Worker(f"{platform.node()}-{pid}-{uuid4().hex[:4]}", platform.node(), pid, _birth(pid) or "")


def has_died_here(worker: Worker) -> bool:
    """False if it can't be told, and then the worker's leases simply run out."""
    if worker.machine != platform.node() or os.name != "posix":
        return False
    if worker.birth:
        return _birth(worker.pid) != worker.birth
    try:
        os.kill(worker.pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _birth(pid: int) -> str | None:
    """When a running process started, where there is a /proc."""
    try:
        state, *rest = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return None
    return None if state in "ZX" else rest[18]
