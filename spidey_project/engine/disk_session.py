"""Checking files without Scrapy, whose import and whose cost for each request would be most of the time.

It has the same pump, pages and reports as a crawl. At the first URL that needs the network it leaves the rest to
Scrapy, which goes on as after any pause.
"""

import asyncio

from spidey_project.base.errors import ExitCode, SpideyError, describe
from spidey_project.base.net.file_urls import is_file
from spidey_project.base.net.responses import Answer, Headers
from spidey_project.crawls.runs import Run
from spidey_project.download.budget import SMALL_BYTES, BodyBudget
from spidey_project.download.shortages import most_transfers, outlast_shortage
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.direct import DirectPages
from spidey_project.engine.dispatcher import Dispatcher
from spidey_project.engine.ending import leave_word_of, pause
from spidey_project.engine.event_loop import on_signals, run_in_new_loop, signals_restored
from spidey_project.engine.membership import Membership
from spidey_project.engine.page import PageWork
from spidey_project.engine.parsers import Parsers, default_processes
from spidey_project.engine.pump import Pump
from spidey_project.engine.workloads import OneCrawl
from spidey_project.options import values
from spidey_project.options.settings import UserSettings
from spidey_project.plan.jobs import Lease
from spidey_project.reports.progress_bar import ProgressBar
from spidey_project.reports.publish import publish, record
from spidey_project.reports.terminal import print_summary


def check_files(run: Run, settings: UserSettings, *, quiet: bool) -> ExitCode | None:
    """Give None if the network is needed for the rest. Raises SpideyError."""
    try:
        with signals_restored():
            needs_network = run_in_new_loop(_DiskSession(run, settings).work())
        if needs_network:
            return None
        pause(run)
        report = publish(run, run.fold())
        print_summary(report, quiet=quiet)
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
        # Only a server gives cause for a warning while the crawl runs.
        self._pump = Pump(dispatcher, OneCrawl(run), self._release, lambda warning: None, most_transfers())
        self._parsers = Parsers(int(settings.get("SPIDEY_PARSERS", default_processes())))
        self._budget = BodyBudget()
        self._pages = DirectPages(self._read)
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
            await self._parsers.close()
            await self._pages.wait()
        finally:
            bar.stop()
        if self._pump.error:
            raise self._pump.error
        return self._needs_network and not self._was_stopped

    def _stop(self) -> None:
        self._was_stopped = True
        self._pump.stop()

    def _release(self, assignment: Assignment, lease: Lease) -> None:
        if not is_file(lease.job.url):
            self._needs_network = True
            self._pump.stop()
            return
        self._pages.start(PageWork(self._pump, assignment, lease))

    async def _read(self, page: PageWork) -> None:
        policy = page.assignment.policy
        answer = await outlast_shortage(lambda: self._answer(page), policy.halt, policy.config.timeout)
        await page.read(answer, self._parsers)

    async def _answer(self, page: PageWork) -> Answer:
        policy = page.assignment.policy
        assert policy.disk
        found = policy.disk.answer(page.job.address, page.wants_body, policy.config.max_size)
        if found.file is None:
            return Answer(found.status, Headers(found.headers), found.body)
        with found.file:
            if found.size > SMALL_BYTES:
                await self._budget.reserve(page.share, found.size, policy.halt)
            return Answer(found.status, Headers(found.headers), found.file.read(found.size))
