"""Who this worker is, and whether another one on this machine still runs."""

import os
import platform
from uuid import uuid4

from spidey_project.store.base import Role, Worker


def new_worker(role: Role = Role.CRAWL) -> Worker:
    machine, pid = platform.node(), os.getpid()
    return Worker(f"{machine}-{pid}-{uuid4().hex[:4]}", machine, pid, _birth(pid), role=role)


def has_died_here(worker: Worker) -> bool:
    """Tell whether the worker's process is known to be gone. If it is not known, its leases simply run out."""
    import psutil

    if worker.machine != platform.node():
        return False
    try:
        if psutil.Process(worker.pid).status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD):
            return True
        return bool(worker.birth) and _birth(worker.pid) != worker.birth
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def _birth(pid: int) -> str:
    """Return the clock ticks from boot to the start of a process, which setting the clock does not change.

    Only Linux counts so, and elsewhere the result is empty. Stores hold this value, so its unit must stay.
    """
    import psutil

    if not psutil.LINUX:
        return ""
    boot = psutil.boot_time()
    seconds = psutil.Process(pid).create_time() - boot
    return str(round(seconds * os.sysconf("SC_CLK_TCK")))
