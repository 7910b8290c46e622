"""Which crawls a process works on, and when it is done."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from spidey_project.base.errors import MissingExtraError, UsageError
from spidey_project.crawls.control import pause_if_due
from spidey_project.crawls.holds import take
from spidey_project.crawls.opening import require_extras
from spidey_project.crawls.runs import Run, header_digest, site_key, stored_config
from spidey_project.crawls.warnings import forget_outage
from spidey_project.engine.membership import Membership
from spidey_project.options.settings import UserSettings, setting
from spidey_project.plan.jobs import Crawl, Sharing, Status
from spidey_project.processors.registry import load_processors


class Workload(Protocol):
    def running(self) -> Sequence[Run]:
        """The crawls to work on now, each with a fresh `crawl`. It blocks."""

    def is_over(self, *, busy: bool) -> bool: ...


class OneCrawl:
    def __init__(self, run: Run) -> None:
        self._run = run
        forget_outage(run.store, run.crawl.id)

    def running(self) -> Sequence[Run]:
        return [self._run] if self._run.view().crawl.status is Status.RUNNING else []

    def is_over(self, *, busy: bool) -> bool:
        return not busy


class Appetite(NamedTuple):
    """What a worker has, and so which crawls it takes."""

    settings: UserSettings
    headers: tuple[str, ...]
    # It ends after this many seconds with no crawl.
    idle_exit: float | None
    submitted_only: bool
    # The one crawl that it helps with, if it is a helper.
    only: str | None = None


class EveryCrawl:
    """Every running crawl of the store that is shared, and whose processors and header values this worker has."""

    def __init__(self, member: Membership, appetite: Appetite) -> None:
        self._member = member
        self._store = member.store
        self._custom = setting(appetite.settings, "SPIDEY_PROCESSORS")
        self._headers = {header_digest(self._store, (line,)): line for line in appetite.headers}
        self._idle_exit = appetite.idle_exit
        self._submitted_only = appetite.submitted_only
        self._only = appetite.only
        self._last_busy = time.monotonic()
        self._runs: dict[str, Run] = {}
        # By series, the crawl that holds its site, and when that was seen.
        self._turns: dict[str, tuple[str, float]] = {}
        self._awaits_turn = False

    def running(self) -> Sequence[Run]:
        runs, skipped = {}, {}
        self._awaits_turn = False
        crawls = self._store.crawls.all(Status.RUNNING)
        ids, stale = {crawl.id for crawl in crawls}, time.monotonic() - self._member.lease_seconds / 4
        self._turns = {series: each for series, each in self._turns.items() if each[0] in ids and each[1] > stale}
        for crawl in crawls:
            if self._only not in (None, crawl.id):
                continue
            try:
                if not pause_if_due(self._store, crawl):
                    run = self._run_for(crawl)
                    self._take_turn(crawl)
                    runs[crawl.id] = run
            except (MissingExtraError, UsageError) as reason:
                skipped[crawl.id] = str(reason)
        self._runs, self._member.skipped = runs, skipped
        return list(runs.values())

    def is_over(self, *, busy: bool) -> bool:
        busy = busy or self._awaits_turn
        if busy:
            self._last_busy = time.monotonic()
        return not busy and self._idle_exit is not None and time.monotonic() - self._last_busy >= self._idle_exit

    def _take_turn(self, crawl: Crawl) -> None:
        """Raise UsageError while another run of its site is under way. A helper's crawl is held by its process."""
        if self._only:
            return
        if crawl.series not in self._turns:
            hold = take(self._store, site_key(crawl), self._member.worker, self._member.lease_seconds, crawl.id)
            self._turns[crawl.series] = hold.crawl, time.monotonic()
        first, _ = self._turns[crawl.series]
        if first != crawl.id:
            self._awaits_turn = True
            raise UsageError(f"it waits for {first}, another run of its site")

    def _run_for(self, crawl: Crawl) -> Run:
        sharing = crawl.owner.sharing
        if sharing is Sharing.PRIVATE or (self._submitted_only and sharing is not Sharing.SUBMITTED):
            raise UsageError(f"it stays with the process that started it; if that has ended, {crawl.resume_advice}")
        run = self._runs.get(crawl.id)
        if run and not run.failure and (run.crawl.created, run.crawl.options) == (crawl.created, crawl.options):
            run.crawl = crawl
            return run
        needed = crawl.header_digest.split(",") if crawl.header_digest else []
        if not self._headers.keys() >= set(needed):
            raise UsageError("it needs header values that the worker was not given")
        # A worker takes no path and no other store from a crawl: those are the submitter's.
        config = stored_config(crawl).replace(header=[self._headers[each] for each in needed], target_dir=None)
        require_extras(config)
        cache = None if config.cache == "off" else self._store
        return Run(self._store, crawl, config, load_processors(config, self._custom), cache)
