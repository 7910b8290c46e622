"""What a server or a worker does for the watches. Any number may do it at once, and any may be killed at any point."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from spidey_project.base.chores import chores
from spidey_project.base.errors import ExitCode, SpideyError, StoreError, describe
from spidey_project.crawls.holds import holding
from spidey_project.crawls.machine import new_worker
from spidey_project.crawls.opening import open_for_report
from spidey_project.crawls.pruning import prune
from spidey_project.crawls.runs import site_key, stored_config
from spidey_project.crawls.status import live_workers, why_waiting
from spidey_project.crawls.warnings import noted_outage
from spidey_project.notify import outbox
from spidey_project.notify.targets import Target, named_target
from spidey_project.options.settings import UserSettings, lease_seconds, setting
from spidey_project.options.values import FROM_ENVIRONMENT
from spidey_project.plan.jobs import Crawl, Status
from spidey_project.processors.registry import load_processors
from spidey_project.reports.publish import publish, record
from spidey_project.reports.telling import tell_failure
from spidey_project.store.base import Store
from spidey_project.watching import watches
from spidey_project.watching.watches import Watch

logger = logging.getLogger(__name__)

_ANNOUNCE_SECONDS = 3600


class Keeper:
    """Every method blocks."""

    def __init__(
        self, store: Store, store_url: str, settings: UserSettings, targets: Sequence[Target] | None = None
    ) -> None:
        """A server has `targets`, which get the news of every watch."""
        self._store = store
        self._store_url = store_url
        self._settings = settings
        self._targets = {target.key: target for target in targets or ()}
        self._announcement_due = math.inf if targets is None else 0
        # Since when each overdue run has been seen with no worker.
        self._stalled: dict[str, float] = {}
        self._said: set[str] = set()

    def at_work(self) -> AbstractContextManager[None]:
        """A slow mail server or a large report must not hold up the rest, so each has a thread."""
        return chores(self.begin_runs, self.end_runs, self.deliver)

    def begin_runs(self) -> None:
        if time.monotonic() >= self._announcement_due:
            outbox.announce(self._store, new_worker(), self._targets.values())
            self._announcement_due = time.monotonic() + _ANNOUNCE_SECONDS
        idle = [watch for watch in watches.all_watches(self._store) if not watch.run]
        now = self._store.now() if idle else 0
        for watch in idle:
            if watch.due <= now:
                watches.begin_run(self._store, watch, now)
        self._forget_mended_failures([watch for watch in idle if watch.error])

    def end_runs(self) -> None:
        for watch in watches.all_watches(self._store):
            crawl = self._store.crawls.get(watch.run) if watch.run else None
            if crawl and self._has_news(watch, crawl):
                with holding(self._store, site_key(crawl), lease_seconds(self._settings), crawl.id) as other:
                    if not other and watches.find_watch(self._store, watch.crawl) == watch:
                        self._see_to(watch, crawl)
            elif watch.run and not crawl:
                watches.update(self._store, watch, run=None)

    def deliver(self) -> None:
        for key in outbox.due_targets(self._store):
            target = named_target(key) if key.startswith(FROM_ENVIRONMENT) else self._targets.get(key)
            if target and not target.url:
                self._say_once(f"Not delivered to {key}: this process lacks that variable. The notice is kept.")
            elif target:
                outbox.deliver(self._store, [target])

    def _has_news(self, watch: Watch, crawl: Crawl) -> bool:
        return self._has_stalled(watch, crawl) if crawl.status is Status.RUNNING else self._has_processors(crawl)

    def _forget_mended_failures(self, failed: Sequence[Watch]) -> None:
        """A run by hand may have worked since, and a watch's own next run may be a week away."""
        last_codes = {crawl.series: crawl.exit_code for crawl in self._store.crawls.all()} if failed else {}
        for watch in failed:
            if last_codes.get(watch.crawl.series) in (ExitCode.COMPLETE, ExitCode.FINDINGS):
                watches.update(self._store, watch, error=None)

    def _has_stalled(self, watch: Watch, crawl: Crawl) -> bool:
        """Whether the next run is due, and no worker takes this one. Those that have just started get some time."""
        is_overdue = not watch.error and watch.due <= self._store.now()
        if not is_overdue or any(crawl.id in worker.crawls for worker in live_workers(self._store)):
            self._stalled.pop(crawl.id, None)
            return False
        since = self._stalled.setdefault(crawl.id, time.monotonic())
        return time.monotonic() - since > 2 * lease_seconds(self._settings)

    def _has_processors(self, crawl: Crawl) -> bool:
        """The worker that ran the crawl has them, and may conclude it."""
        try:
            load_processors(stored_config(crawl), setting(self._settings, "SPIDEY_PROCESSORS"))
        except SpideyError as error:
            self._say_once(f"The run {crawl.id} is left to another process: {error}")
            return False
        return True

    def _see_to(self, watch: Watch, crawl: Crawl) -> None:
        """Queue the news of a run that has ended or stalled. Only then may the watch go on."""
        given = [*map(named_target, watch.notify), *self._targets.values(), *outbox.announced(self._store)]
        # With no URL, they wait for `deliver`.
        targets = list({target.key: replace(target, url=None) for target in given}.values())
        error = self._conclude(crawl, targets) if crawl.complete else self._why_unfinished(crawl)
        if error:
            tell_failure(self._store, crawl, targets, error)
            prune(self._store, stored_config(crawl).keep, after=crawl)
        watches.update(self._store, watch, error=error, run=crawl.id if crawl.status is Status.RUNNING else None)

    def _conclude(self, crawl: Crawl, targets: Sequence[Target]) -> str | None:
        """Let a complete run count in its series. Return why it has failed, if it has."""
        try:
            run = open_for_report(self._store, crawl.id, {"store": self._store_url}, self._settings)
            # A folder for each run would grow without end.
            run.config = run.config.replace(output_dir=crawl.options["output_dir"])
            run.targets = targets
            report = publish(run, run.fold())
            record(report)
        except StoreError:
            raise
        except Exception as error:
            logger.error("The reports of %s were not written: %s", crawl.id, describe(error))
            self._store.crawls.update(crawl.id, error=describe(error), exit_code=int(ExitCode.FAILED))
            return describe(error)
        return report.error

    def _why_unfinished(self, crawl: Crawl) -> str | None:
        if crawl.status is Status.CANCELLED:
            return None
        if crawl.status is Status.RUNNING:
            return why_waiting(self._store, crawl, live_workers(self._store)) or "no worker has taken the run"
        outage = noted_outage(self._store, crawl.id)
        return crawl.error or (outage.message if outage else "it was stopped, or reached its time limit")

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            logger.warning(message)
