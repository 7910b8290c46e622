"""A worker's side of the rounds-and-leases protocol."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from spidey_project.core import values
from spidey_project.core.jobs import Crawl, Lease, Outcome, Result, Stage, State, Status
from spidey_project.core.levels import plan_round
from spidey_project.crawls.inputs import UserSettings, setting
from spidey_project.crawls.machine import new_worker
from spidey_project.crawls.runs import Run
from spidey_project.errors import Cause, StoreError
from spidey_project.store.base import SUSPECT, Store
from spidey_project.store.view import CrawlView

_HEARTBEAT_SECONDS = 1.0


def lease_seconds(settings: UserSettings) -> float:
    return values.positive_duration(setting(settings, "SPIDEY_LEASE_SECONDS") or 30)


class Dispatcher:
    """Commits results, closes rounds and claims jobs. It blocks, so call it off the event loop."""

    def __init__(self, store: Store, lease_seconds: float) -> None:
        self.store = store
        self.worker = new_worker()
        self.lease_seconds = lease_seconds
        self.skipped: Mapping[str, str] = {}
        self._crawl_ids: list[str] = []
        self._committed = self._in_progress = 0
        self._has_suspect = False
        self._failure: StoreError | None = None
        self._leaving = threading.Event()
        # A thread of its own, so that leases outlast a long plan or a processor that hogs the loop.
        self._heart = threading.Thread(target=self._beat, name="spidey-heartbeat", daemon=True)

    def join(self) -> None:
        self.store.workers.announce(self.worker, self.lease_seconds)
        self._heart.start()

    def leave(self) -> None:
        """Hand back every lease."""
        self._leaving.set()
        if self._heart.is_alive():
            self._heart.join()
        self.store.jobs.release(self.worker.id)
        self.store.workers.remove(self.worker.id)

    def hand_back(self, crawl_id: str) -> None:
        self.store.jobs.release(self.worker.id, crawl_id)

    def commit(self, results: Sequence[Result]) -> None:
        if self._failure:
            raise self._failure
        if results:
            self.store.jobs.commit(results)
            self._committed += len(results)

    def claim(self, runs: Sequence[Run], held: Mapping[str, int], room: Mapping[str, int]) -> list[Lease]:
        """New leases, up to each crawl's `room`. It keeps each run's `crawl` up to date."""
        self._crawl_ids = [run.crawl.id for run in runs]
        busy = sum(held.values())
        self._has_suspect &= busy > 0
        leases: list[Lease] = []
        for run in () if self._has_suspect else runs:
            crawl_id = run.crawl.id
            found = self._claim(run, room[crawl_id], is_holding=held.get(crawl_id, 0) > 0)
            if found is None:
                # A suspect is next. It runs alone, so that if this worker dies too, the page is to blame.
                self._has_suspect = True
                leases = leases if busy or leases else self._claim_suspect(run.crawl)
                break
            leases += found
        self._in_progress = busy + len(leases)
        return leases

    def _claim(self, run: Run, room: int, *, is_holding: bool) -> list[Lease] | None:
        """None if only suspects are open."""
        jobs = self.store.jobs
        while room > 0 and run.crawl.status is Status.RUNNING:
            crawl_id, round = run.crawl.id, run.crawl.frontier.round
            leases = jobs.claim(crawl_id, round, self.worker.id, room, self.lease_seconds)
            if leases or is_holding:
                return leases
            backlog = jobs.backlog(crawl_id, round)
            if any(backlog):
                return None if backlog.suspects and not backlog.open else []
            self._close_round(run)
        return []

    def _claim_suspect(self, crawl: Crawl) -> list[Lease]:
        leases = self.store.jobs.claim(
            crawl.id, crawl.frontier.round, self.worker.id, 1, self.lease_seconds, suspects=True
        )
        if leases and leases[0].lost > SUSPECT:
            detail = f"{leases[0].lost} workers died on it"
            self.commit([Result(leases[0], Outcome(State.FAILED, error=Cause.WORKER_LOST, detail=detail), {})])
            return []
        return leases

    def _close_round(self, run: Run) -> None:
        crawl = run.crawl
        frontier = plan_round(run.config, crawl.frontier, CrawlView(self.store, crawl))
        finished = {"status": Status.COMPLETE} if frontier.stage is Stage.DONE else {}
        self.store.crawls.advance(crawl.id, frontier, **finished)
        run.crawl = self.store.crawls.get(crawl.id) or replace(crawl, status=Status.CANCELLED)

    def _beat(self) -> None:
        then, committed = time.monotonic(), 0
        try:
            while not self._leaving.wait(min(_HEARTBEAT_SECONDS, self.lease_seconds / 4)):
                now = time.monotonic()
                rate = round((self._committed - committed) / (now - then), 1)
                then, committed = now, self._committed
                state = replace(
                    self.worker,
                    rate=rate,
                    in_progress=self._in_progress,
                    crawls=self._crawl_ids,
                    skipped=self.skipped,
                )
                self.store.workers.announce(state, self.lease_seconds)
                self.store.jobs.renew(self.worker.id, self.lease_seconds)
                for crawl_id in self._crawl_ids:
                    self.store.jobs.reopen_expired(crawl_id)
        except StoreError as error:
            self._failure = error
