"""More crawling processes, for a crawl that one can't keep up with. Each is a worker that takes only this crawl."""

import asyncio
import subprocess
import sys
import time
from contextlib import suppress

from spidey_project.base.errors import StoreError
from spidey_project.crawls.runs import Run, reclaim_from_dead
from spidey_project.engine.membership import Membership
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Sharing, Stage
from spidey_project.processors.registry import BUILTIN
from spidey_project.readers.capped.processes import python_command
from spidey_project.store import TEMPORARY_STORE, is_server

_LOOK_SECONDS = 0.3
# A process that uses this share of a core is what holds the crawl up, and not the site.
_BUSY = 0.6
# Starting one costs as much as a thousand pages.
_JOBS_WORTH_A_PROCESS = 4000


def _may_be_helped(run: Run) -> bool:
    """Whether another process would do just as this one does. A helper gets no setting, secret or file."""
    config = run.config
    is_built_in = all(name in BUILTIN and not each.has_side_effects for name, each in run.processors.items())
    if not is_built_in or run.crawl.owner.sharing is not Sharing.OPEN or sys.platform != "linux":
        return False
    return _has_local_store(config) and not (config.header or config.render or config.delay)


def _has_local_store(config: SpideyConfig) -> bool:
    is_shareable = config.store is not None and config.store != TEMPORARY_STORE and not is_server(config.store)
    return is_shareable and config.cache in (None, "off")


async def keep_helped(run: Run, member: Membership, most: int) -> None:
    """Start up to `most` helpers as they are needed. They end when this is cancelled."""
    helpers: list[subprocess.Popen[bytes]] = []
    try:
        while most > 0 and _may_be_helped(run):
            used, finished = time.process_time(), member.finished
            await asyncio.sleep(_LOOK_SECONDS)
            if any(helper.returncode is None and helper.poll() is not None for helper in helpers):
                # Its pages would otherwise wait for their leases to run out.
                await asyncio.to_thread(_take_back_jobs, run)
            is_busy = member.finished > finished and time.process_time() - used > _BUSY * _LOOK_SECONDS
            if is_busy and len(helpers) < min(most, _jobs_ahead(run) // _JOBS_WORTH_A_PROCESS):
                # With no process to spare, the crawl goes on as it is.
                with suppress(OSError):
                    helpers.append(_start(run))
    finally:
        await asyncio.to_thread(_stop, run, helpers)


def _jobs_ahead(run: Run) -> int:
    frontier = run.crawl.frontier
    return frontier.next_slot - frontier.level_slot if frontier.stage is Stage.PAGES else 0


def _start(run: Run) -> subprocess.Popen[bytes]:
    command = python_command("spidey_project.engine.helper_process", run.config.store or "", run.crawl.id)
    quiet = subprocess.DEVNULL
    # It stays in this process's group, so that Ctrl-Z stops its requests too.
    return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)


def _stop(run: Run, helpers: list[subprocess.Popen[bytes]]) -> None:
    """The store survives a kill at any point, and it is far sooner than an orderly end."""
    for helper in helpers:
        helper.kill()
        helper.wait()
    if helpers:
        _take_back_jobs(run)


def _take_back_jobs(run: Run) -> None:
    # The crawl itself meets a broken store too, and says so.
    with suppress(StoreError):
        reclaim_from_dead(run.store)
