"""The pump that takes jobs from the store and starts their pages.

No queue order is a barrier between depths, so only jobs of the published round are started, a window at a time.
"""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from spidey_project.base.errors import StoreError, blame
from spidey_project.crawls.control import fail, pause_for
from spidey_project.crawls.runs import Run
from spidey_project.crawls.warnings import CrawlWarning, note_warning
from spidey_project.engine.assignment import Assignment
from spidey_project.engine.dispatcher import Dispatcher
from spidey_project.engine.window import Room
from spidey_project.engine.workloads import Workload
from spidey_project.plan.jobs import Crawl, Lease, Result, Status
from spidey_project.readers.capped.pool import Pool

# The longest that a result waits to be committed, and that new work waits to be noticed.
TICK_SECONDS = 0.1


class Pump:
    def __init__(
        self,
        dispatcher: Dispatcher,
        workload: Workload,
        release: Callable[[Assignment, list[Lease]], None],
        warn: Callable[[CrawlWarning], None],
        most_requests: int,
        parsers: Pool,
    ) -> None:
        """`release` starts jobs, each of which must end in `finish`. `warn` tells the user, from any thread."""
        self.assignments: dict[str, Assignment] = {}
        # The failure of the store, or a fault of ours, that ended the work.
        self.error: Exception | None = None
        self.is_stopping = False
        self.parsers = parsers
        self._dispatcher = dispatcher
        self._workload = workload
        self._release = release
        self._warn = warn
        self._most_requests = most_requests
        self._finished: list[Result] = []
        self._failures: deque[tuple[Crawl, str]] = deque()
        self._wake = asyncio.Event()
        # One thread, so that the last steps wait for a trip that is still claiming jobs.
        self._trips = ThreadPoolExecutor(1, "spidey-pump")

    async def run(self) -> None:
        """Work until the workload is over or `stop` is called, then hand back what is left."""
        try:
            # Only a loop that is ending cancels this, and the leases must go back then too.
            with suppress(asyncio.CancelledError):
                await asyncio.wrap_future(self._trips.submit(self._dispatcher.member.join))
                while not self.is_stopping:
                    await self._cycle()
        except Exception as error:
            self.error = error
        self.stop()
        save = partial(self._save, self._finished, list(self.assignments.values()))
        for last_step in (save, self._dispatcher.member.leave):
            try:
                await asyncio.wrap_future(self._trips.submit(last_step))
            except StoreError as error:
                self.error = self.error or error
        self._trips.shutdown()
        await self.parsers.close()

    def stop(self) -> None:
        self.is_stopping = True
        self._wake.set()
        for assignment in self.assignments.values():
            assignment.policy.halt.set()

    def finish(self, assignment: Assignment, page: Result) -> None:
        if page.lease not in assignment.window.held:
            return
        if not assignment.policy.halt.is_set:
            self._finished.append(page)
        assignment.window.let_go(page.lease)
        assignment.unchanged.forget(page.lease.job)
        if not self._wake.is_set() and self._is_hungry(assignment):
            self._wake.set()

    def fail_crawl(self, assignment: Assignment, error: BaseException, url: str | None = None) -> None:
        """Stop a crawl at once. The page stays uncommitted, so that a resume tries it again."""
        if not assignment.policy.halt.is_set:
            assignment.run.failure = error
            self._failures.append((assignment.first_seen, f"{url}: {blame(error)}" if url else blame(error)))
        assignment.policy.halt.set()
        self._wake.set()

    def _share(self) -> int:
        return math.ceil(self._most_requests / max(1, len(self.assignments)))

    def _is_hungry(self, assignment: Assignment) -> bool:
        window = assignment.window
        if assignment.is_drained or not window.held:
            return not window.held
        return self._room(assignment).jobs * 3 >= window.size(self._share(), origins=1)

    def _room(self, assignment: Assignment) -> Room:
        return assignment.window.room(self._share(), assignment.run.crawl.frontier)

    async def _cycle(self) -> None:
        self._wake.clear()
        finished, self._finished = self._finished, []
        held = {crawl_id: len(each.window.held) for crawl_id, each in self.assignments.items()}
        room = {crawl_id: self._room(each) for crawl_id, each in self.assignments.items()}
        trip = self._trips.submit(self._exchange, finished, list(self.assignments.values()), held, room)
        runs, leases = await asyncio.wrap_future(trip)
        await self._reassign(runs)
        if self.is_stopping:
            return
        for crawl_id, assignment in self.assignments.items():
            claimed = [lease for lease in leases if lease.crawl_id == crawl_id]
            for lease in claimed:
                assignment.window.hold(lease)
            self._release(assignment, claimed)
            assignment.is_drained = crawl_id in room and len(claimed) < room[crawl_id].jobs
            if assignment.is_drained:
                assignment.window.note_drained(room[crawl_id], assignment.run.crawl.frontier.round)
            if not assignment.is_drained and self._is_hungry(assignment):
                self._wake.set()
        if self._workload.is_over(busy=bool(self.assignments)):
            self.stop()
        with suppress(TimeoutError):
            async with asyncio.timeout(TICK_SECONDS):
                await self._wake.wait()

    def _exchange(
        self,
        finished: list[Result],
        assignments: list[Assignment],
        held: dict[str, int],
        room: dict[str, Room],
    ) -> tuple[list[Run], list[Lease]]:
        """One trip to the store. It runs in a thread."""
        self._save(finished, assignments)
        runs = self._workload.running()
        active = {each.run.crawl.id for each in assignments if each.is_current(runs) and not each.policy.halt.is_set}
        leases = self._dispatcher.claim([run for run in runs if run.crawl.id in active], held, room)
        for assignment in assignments:
            assignment.unchanged.look_up([lease.job for lease in leases if lease.crawl_id == assignment.run.crawl.id])
        return [run for run in runs if run.crawl.status is Status.RUNNING], leases

    def _save(self, finished: list[Result], assignments: list[Assignment]) -> None:
        for assignment in assignments:
            if assignment.policy.cache:
                assignment.policy.cache.flush()
            assignment.bodies.flush()
        self._dispatcher.commit(finished)
        while self._failures:
            fail(self._dispatcher.store, *self._failures.popleft())
        for assignment in assignments:
            self._save_warnings(assignment)
        waits = {each.run.crawl.id: each.policy.wait for each in assignments}
        self._dispatcher.member.waits = {crawl_id: wait for crawl_id, wait in waits.items() if wait}

    def _save_warnings(self, assignment: Assignment) -> None:
        store, crawl_id, policy = self._dispatcher.store, assignment.run.crawl.id, assignment.policy
        while policy.new_warnings:
            warning = policy.new_warnings.popleft()
            note_warning(store, crawl_id, warning)
            self._warn(warning)
        if policy.pause_cause:
            pause_for(store, assignment.first_seen, policy.pause_cause)

    async def _reassign(self, runs: list[Run]) -> None:
        for crawl_id, assignment in list(self.assignments.items()):
            if not assignment.is_current(runs):
                assignment.policy.halt.set()
                del self.assignments[crawl_id]
                await asyncio.to_thread(self._dispatcher.hand_back, crawl_id)
        for run in runs:
            crawl_id = run.crawl.id
            if crawl_id not in self.assignments:
                self.assignments[crawl_id] = await asyncio.to_thread(Assignment, run)
            self.assignments[crawl_id].scope.hosts.update(run.crawl.frontier.hosts)
            self.assignments[crawl_id].scope.ports.update(run.crawl.frontier.ports)
