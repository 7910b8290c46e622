"""A folder check that needs no Scrapy, whose import would be most of its time.

At the first URL that needs the network it leaves the rest to Scrapy, which goes on as after any pause.
"""

import asyncio

from spidey_project.base.errors import ExitCode, SpideyError, describe
from spidey_project.base.net.urls import is_file
from spidey_project.crawls.runs import Run
from spidey_project.download.shortages import most_transfers
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.dispatcher import Dispatcher
from spidey_project.engine.event_loop import on_signals, run_in_new_loop, signals_restored
from spidey_project.engine.folder_pages import FolderPages
from spidey_project.engine.membership import Membership
from spidey_project.engine.page import PageWork
from spidey_project.engine.pump import Pump
from spidey_project.engine.workloads import OneCrawl
from spidey_project.options import values
from spidey_project.options.settings import UserSettings
from spidey_project.plan.jobs import Lease
from spidey_project.readers.capped.pool import Pool, default_processes
from spidey_project.reports.progress_bar import ProgressBar
from spidey_project.reports.publish import leave_word_of, pause, publish, record
from spidey_project.reports.terminal import print_summary


def check_files(run: Run, settings: UserSettings, summary: str) -> ExitCode | None:
    """Give None if the network is needed for the rest. Raises SpideyError."""
    try:
        with signals_restored():
            needs_network = run_in_new_loop(_DiskSession(run, settings).work())
        if needs_network:
            return None
        pause(run)
        report = publish(run, run.fold())
        if summary != "none":
            print_summary(report, quiet=summary == "quiet")
        record(report)
    except Exception as error:
        leave_word_of(run, error)
        raise SpideyError(describe(error)) from error
    return report.exit_code


class _DiskSession:
    def __init__(self, run: Run, settings: UserSettings) -> None:
        self._run = run
        self._shows_progress = values.boolean(settings.get("SPIDEY_PROGRESS", True))
        dispatcher = Dispatcher(Membership(run.store, settings))
        parsers = Pool(int(settings.get("SPIDEY_PARSERS", default_processes())))
        # Only a server gives cause for a warning while the crawl runs.
        self._pump = Pump(dispatcher, OneCrawl(run), self._release, lambda warning: None, most_transfers(), parsers)
        self._folder = FolderPages(parsers, lambda page, answer: page.process())
        self._needs_network = False
        self._was_stopped = False

    async def work(self) -> bool:
        """Say whether it has left off at a URL that needs the network."""
        on_signals(self._stop)
        if self._run.seconds_left is not None:
            asyncio.get_running_loop().call_later(self._run.seconds_left, self._stop)
        bar = ProgressBar(self._run.store, self._run.crawl.id)
        if self._shows_progress:
            bar.start()
        try:
            await self._pump.run()
            await self._folder.wait()
        finally:
            bar.stop()
        if self._pump.error:
            raise self._pump.error
        return self._needs_network and not self._was_stopped

    def _stop(self) -> None:
        self._was_stopped = True
        self._pump.stop()

    def _release(self, assignment: Assignment, leases: list[Lease]) -> None:
        if all(is_file(lease.job.url) for lease in leases):
            self._folder.start([PageWork(self._pump, assignment, lease) for lease in leases])
        else:
            self._needs_network = True
            self._pump.stop()
