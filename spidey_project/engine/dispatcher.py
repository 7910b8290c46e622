"""A worker's side of the rounds-and-leases protocol."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from spidey_project.base.errors import Cause
from spidey_project.crawls.pruning import cache_user
from spidey_project.crawls.runs import Run
from spidey_project.engine.membership import Membership
from spidey_project.engine.window import Room
from spidey_project.folders.listing import files_to_check
from spidey_project.plan.jobs import OWN_VALUES, PIECES, Crawl, Frontier, Lease, Outcome, Result, Stage, State, Status
from spidey_project.plan.levels import plan_round
from spidey_project.plan.requests import plan_requests
from spidey_project.store.base import SUSPECT
from spidey_project.store.bodies import keep_pieces
from spidey_project.store.packing import unpack
from spidey_project.store.view import CrawlView

logger = logging.getLogger(__name__)

# A retry may find no end of jobs that need no request. Its worker has other things to see to.
_COPYING_SECONDS = 0.5


class Dispatcher:
    """Commits results, closes rounds and claims jobs. It blocks, so call it off the event loop."""

    def __init__(self, member: Membership, *, closes_rounds: bool = True) -> None:
        self.member = member
        self.store = member.store
        self._closes_rounds = closes_rounds
        # The crawl whose suspect this worker is running, or is finishing its other jobs for.
        self._with_suspect: str | None = None

    def hand_back(self, crawl_id: str) -> None:
        self.store.jobs.release(self.member.worker.id, crawl_id)

    def commit(self, results: Sequence[Result]) -> None:
        self.member.check()
        if results:
            self.store.jobs.commit(results)
            self.member.finished += len(results)

    def claim(self, runs: Sequence[Run], held: Mapping[str, int], room: Mapping[str, Room]) -> list[Lease]:
        """New leases, up to each crawl's `room`. It keeps each run's `crawl` up to date."""
        self.member.crawls = [run.crawl.id for run in runs]
        busy = sum(held.values())
        if self._with_suspect and busy:
            return []
        runs = sorted(runs, key=lambda run: run.crawl.id != self._with_suspect)
        self._with_suspect = None
        leases: list[Lease] = []
        for run in runs:
            crawl_id = run.crawl.id
            found = self._claim(run, room[crawl_id], is_holding=held[crawl_id] > 0)
            if found is None:
                # A suspect is next. It runs alone, so that if this worker dies too, the page is to blame.
                self._with_suspect = crawl_id
                leases = leases if busy or leases else self._claim_suspect(run.crawl)
                break
            leases += found
        self.member.in_progress = busy + len(leases)
        return leases

    def _lease(self, crawl: Crawl, room: Room, *, suspects: bool = False) -> list[Lease]:
        worker, seconds = self.member.worker.id, self.member.lease_seconds
        round = crawl.frontier.round
        return self.store.jobs.claim(crawl.id, round, worker, room.jobs, seconds, suspects=suspects, but=room.but)

    def _claim(self, run: Run, room: Room, *, is_holding: bool) -> list[Lease] | None:
        """None if only suspects are open."""
        began = time.monotonic()
        while room.jobs > 0 and run.crawl.status is Status.RUNNING:
            leases = self._lease(run.crawl, room)
            if leases and run.crawl.retry_of:
                leases = self._copy_earlier_results(run, run.crawl.retry_of, leases)
                if not leases and time.monotonic() - began < _COPYING_SECONDS:
                    continue
            if leases or is_holding:
                return leases
            backlog = self.store.jobs.backlog(run.crawl.id, run.crawl.frontier.round)
            if any(backlog):
                return None if backlog.suspects and not backlog.open else []
            if not self._closes_rounds:
                return []
            self._close_round(run)
        return []

    def _claim_suspect(self, crawl: Crawl) -> list[Lease]:
        leases = self._lease(crawl, Room(1), suspects=True)
        if leases and leases[0].lost > SUSPECT:
            detail = f"{leases[0].lost} workers died on it"
            self.commit([Result(leases[0], Outcome(State.FAILED, error=Cause.WORKER_LOST, detail=detail), {})])
            return []
        return leases

    def _copy_earlier_results(self, run: Run, earlier: str, leases: list[Lease]) -> list[Lease]:
        """Finish the jobs that went well in the crawl being retried, and return the others."""
        found = self.store.jobs.committed(earlier, [lease.job.url for lease in leases], [*OWN_VALUES, *run.processors])
        copied, rest = [], []
        for lease in leases:
            page, values = found.get(lease.job.key) or (None, {})
            if page and page.outcome.state is not State.FAILED and page.job.external == lease.job.external:
                copied.append(Result(lease, page.outcome, values))
                if PIECES in values:
                    keep_pieces(self.store.cache, cache_user(run.crawl), unpack(values[PIECES]))
            else:
                rest.append(lease)
        self.commit(copied)
        return rest

    def close_round_if_done(self, run: Run) -> None:
        crawl = run.view().crawl
        if crawl.status is Status.RUNNING and not any(self.store.jobs.backlog(crawl.id, crawl.frontier.round)):
            self._close_round(run)

    def _close_round(self, run: Run) -> None:
        crawl = run.crawl
        frontier = _plan(run, CrawlView(self.store, crawl))
        finished = {"status": Status.COMPLETE, "ended": self.store.now()} if frontier.stage is Stage.DONE else {}
        self.store.crawls.advance(crawl.id, frontier, **finished)
        if frontier.next_slot > crawl.frontier.next_slot:
            news = (frontier.phase, frontier.next_slot - frontier.level_slot, frontier.level_slot)
            logger.info("Crawl %s: %s begins, with %d URLs to go and %d done", crawl.id, *news)
        run.crawl = self.store.crawls.get(crawl.id) or replace(crawl, status=Status.CANCELLED)


def _plan(run: Run, view: CrawlView) -> Frontier:
    last, owner = run.crawl.frontier, run.crawl.owner
    if owner.is_ordinary or last.request_slots:
        return plan_requests(last, view, sends_idle=owner.is_ordinary)
    if last.round < 0:
        files, passed_over = files_to_check(run.config)
        return plan_round(run.config, replace(last, passed_over=passed_over), view, files)
    frontier = plan_round(run.config, last, view, hindsight=run.hindsight)
    if frontier.stage is Stage.DONE and owner.spider:
        return plan_requests(replace(frontier, round=last.round), view, sends_idle=False)
    return frontier
