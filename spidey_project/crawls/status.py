"""How far crawls have got."""

from collections import Counter
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from spidey_project.crawls.machine import has_died_here
from spidey_project.crawls.warnings import noted_warnings
from spidey_project.plan.jobs import Crawl, Sharing, State, Status
from spidey_project.store.base import LEASED, OPEN, Role, Store, Worker

# A worker tells of a new crawl only with its next heartbeat.
_NOTICE_SECONDS = 3
_JOB_STATES = {OPEN: "open", LEASED: "in_progress", State.FAILED: "failed"}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Progress:
    crawl: Crawl
    jobs: dict[str, int]
    # Done and known, by level: a depth, or None for the external links.
    levels: dict[int | None, tuple[int, int]]

    @classmethod
    def of(cls, store: Store, crawl: Crawl) -> "Progress":
        jobs = dict.fromkeys(("open", "in_progress", "done", "failed"), 0)
        done: Counter[int | None] = Counter()
        known: Counter[int | None] = Counter()
        tally = store.jobs.tally(crawl.id)
        for depth, external, state in sorted(tally, key=lambda key: (key[1], key[0])):
            if external and crawl.owner.is_ordinary:
                # Its `start` and `spider_idle` are no Requests.
                continue
            count, level = tally[depth, external, state], None if external else depth
            jobs[_JOB_STATES.get(state, "done")] += count
            known[level] += count
            done[level] += 0 if state in (OPEN, LEASED) else count
        return cls(crawl, jobs, {level: (done[level], known[level]) for level in known})

    @property
    def known(self) -> int:
        return sum(self.jobs.values())

    @property
    def done(self) -> int:
        return self.jobs["done"] + self.jobs["failed"]

    @property
    def phase(self) -> str:
        return self.crawl.frontier.phase

    def to_json(self) -> dict[str, Any]:
        crawl = self.crawl
        return {
            "crawl_id": crawl.id,
            "url": crawl.starts,
            "spider": crawl.owner.spider,
            "status": crawl.status,
            "complete": crawl.complete,
            "created": timestamp(crawl.created),
            "depth": crawl.frontier.depth,
            "jobs": self.jobs,
            "error": crawl.error,
            "exit_code": crawl.exit_code,
        }


def live_workers(store: Store) -> list[Worker]:
    return [worker for worker in store.workers.all(live=True) if not has_died_here(worker)]


def why_waiting(store: Store, crawl: Crawl, workers: list[Worker]) -> str | None:
    """Why a running crawl stands still."""
    if crawl.status is not Status.RUNNING:
        return None
    if any(crawl.id in worker.crawls for worker in workers):
        return next((worker.waits[crawl.id] for worker in workers if crawl.id in worker.waits), None)
    if any(worker.role == Role.WORKER and crawl.id not in worker.skipped for worker in workers):
        # It has yet to take the crawl up, or to say why not.
        return None
    is_starting = bool(workers) and store.now() - crawl.created < _NOTICE_SECONDS
    if is_starting and crawl.owner.sharing is not Sharing.SUBMITTED:
        return None
    if crawl.owner.sharing is Sharing.PRIVATE:
        return f"its process has ended, and no worker may take it; {crawl.resume_advice}"
    if reasons := sorted({worker.skipped[crawl.id] for worker in workers if crawl.id in worker.skipped}):
        return f"left alone by the live workers: {'; '.join(reasons)}"
    if is_starting:
        return None
    return f"no worker is on it; run `spidey worker` or `spidey resume {crawl.id}`"


def crawl_status(store: Store, crawl: Crawl, workers: list[Worker]) -> dict[str, Any]:
    warnings = [each.to_json() for each in noted_warnings(store, crawl.id)]
    return Progress.of(store, crawl).to_json() | {"waiting": why_waiting(store, crawl, workers), "warnings": warnings}


def store_status(store: Store, crawls: list[Crawl]) -> dict[str, Any]:
    workers = live_workers(store)
    return {
        "crawls": [crawl_status(store, crawl, workers) for crawl in crawls],
        "workers": [{name: value for name, value in asdict(each).items() if name != "birth"} for each in workers],
    }
