"""Doing a thing in one process at a time, over all the machines of a store.

A hold is a lease. A killed process loses it at once on its own machine, and elsewhere when it is not renewed.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from spidey_project.base.errors import BusyError, StoreError
from spidey_project.crawls.machine import has_died_here, new_worker
from spidey_project.plan.jobs import Status
from spidey_project.store.base import Role, Store, Worker, change


class Hold(NamedTuple):
    holder: Worker
    # The crawl that it is for, if any.
    crawl: str
    until: float

    @classmethod
    def from_stored(cls, record: dict[str, Any]) -> "Hold":
        return cls(Worker(**record["holder"]), record["crawl"], record["until"])

    def to_stored(self) -> dict[str, Any]:
        return {**self._asdict(), "holder": asdict(self.holder)}

    def is_in_force(self, store: Store) -> bool:
        if self.until <= store.now() or has_died_here(self.holder):
            return False
        if self.holder.role != Role.WORKER:
            return True
        # A worker writes no reports, so its hold ends with the crawl.
        crawl = store.crawls.get(self.crawl)
        return crawl is not None and crawl.status is Status.RUNNING


def hold_key(name: str) -> str:
    return f"hold/{name}"


def take(store: Store, name: str, holder: Worker, seconds: float, crawl_id: str = "") -> Hold:
    """Take or renew a hold, unless another is in force. Return the one that is."""

    def taken(record: dict[str, Any] | None) -> dict[str, Any]:
        if record:
            hold = Hold.from_stored(record)
            if (hold.holder.id, hold.crawl) != (holder.id, crawl_id) and hold.is_in_force(store):
                return record
        return Hold(holder, crawl_id, store.now() + seconds).to_stored()

    return Hold.from_stored(change(store.records, hold_key(name), taken))


@contextmanager
def holding(store: Store, name: str, seconds: float, crawl_id: str = "") -> Iterator[Hold | None]:
    """Keep a hold while the block runs. It gives None if this process has it, and else the one in the way."""
    holder, is_over = new_worker(), threading.Event()
    hold = take(store, name, holder, seconds, crawl_id)

    def keep() -> None:
        # The work itself meets a broken store too, and says so.
        with suppress(StoreError):
            while not is_over.wait(seconds / 4):
                take(store, name, holder, seconds, crawl_id)

    keeping = threading.Thread(target=keep, name="spidey-hold", daemon=True)
    keeping.start()
    try:
        yield None if hold.holder.id == holder.id else hold
    finally:
        is_over.set()
        keeping.join()
        with suppress(StoreError):
            change(store.records, hold_key(name), lambda old: None if old and old["holder"]["id"] == holder.id else old)


def busy(hold: Hold) -> BusyError:
    return BusyError(f"another run of this site is under way: {hold.crawl}, on {hold.holder.machine}")
