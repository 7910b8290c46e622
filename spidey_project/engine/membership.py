"""Being a live worker of a store."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from spidey_project.base.errors import StoreError
from spidey_project.crawls.machine import new_worker
from spidey_project.options.settings import UserSettings, lease_seconds
from spidey_project.store.base import Role, Store

_HEARTBEAT_SECONDS = 1.0


class Membership:
    """Between `join` and `leave`, a heartbeat keeps this worker's leases and reopens those of the dead."""

    def __init__(self, store: Store, settings: UserSettings, role: Role = Role.CRAWL) -> None:
        self.store = store
        self.worker = new_worker(role)
        self.lease_seconds = lease_seconds(settings)
        # What the heartbeat tells of this worker.
        self.crawls: Sequence[str] = ()
        self.skipped: Mapping[str, str] = {}
        self.waits: Mapping[str, str] = {}
        self.finished = self.in_progress = 0
        self._failure: StoreError | None = None
        self._leaving = threading.Event()
        # A thread of its own, so that leases outlast a long plan or a processor that hogs the loop.
        self._heart = threading.Thread(target=self._beat, name="spidey-heartbeat", daemon=True)

    def join(self) -> None:
        self.store.workers.announce(self.worker, self.lease_seconds)
        self._heart.start()

    def check(self) -> None:
        """Raise the StoreError that stopped the heartbeat, if one did."""
        if self._failure:
            raise self._failure

    def leave(self) -> None:
        """Hand back every lease."""
        self._leaving.set()
        if self._heart.is_alive():
            self._heart.join()
        self.store.jobs.release(self.worker.id)
        self.store.workers.remove(self.worker.id)

    def _beat(self) -> None:
        then, finished = time.monotonic(), 0
        try:
            while not self._leaving.wait(min(_HEARTBEAT_SECONDS, self.lease_seconds / 4)):
                now = time.monotonic()
                rate = round((self.finished - finished) / (now - then), 1)
                then, finished = now, self.finished
                news = replace(
                    self.worker,
                    rate=rate,
                    in_progress=self.in_progress,
                    crawls=self.crawls,
                    skipped=self.skipped,
                    waits=self.waits,
                )
                self.store.workers.announce(news, self.lease_seconds)
                self.store.jobs.renew(self.worker.id, self.lease_seconds)
                # After an outage or a suspension, the others get a beat's time to renew theirs.
                for crawl_id in self.crawls if time.monotonic() - now < self.lease_seconds / 2 else ():
                    self.store.jobs.reopen_expired(crawl_id)
        except StoreError as error:
            self._failure = error
