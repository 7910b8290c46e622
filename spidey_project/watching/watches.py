"""The watches of a store. Each is a crawl that is not stored yet, and the schedule on which a copy of it is."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from spidey_project.base.errors import UsageError
from spidey_project.crawls.control import crawl_for_workers
from spidey_project.crawls.runs import site_key, stored_config
from spidey_project.crawls.status import timestamp
from spidey_project.notify import outbox
from spidey_project.options.config import MIRROR, WARC, SpideyConfig
from spidey_project.options.values import FROM_ENVIRONMENT
from spidey_project.plan.jobs import Crawl, Status
from spidey_project.processors.file_output import FileOutput
from spidey_project.store.base import Store, change, overwrite
from spidey_project.store.entries import digest_of
from spidey_project.watching.schedule import Schedule

_PREFIX = "watch/"


@dataclass(frozen=True)
class Watch:
    crawl: Crawl
    schedule: Schedule
    due: float
    # Each is `env:NAME`.
    notify: Sequence[str] = ()
    # The run that it has begun, until the news of that is queued.
    run: str | None = None
    # Why its last run failed, or why no worker takes this one.
    error: str | None = None

    @classmethod
    def from_stored(cls, record: dict[str, Any]) -> "Watch":
        return cls(
            **{**record, "crawl": Crawl.from_stored(record["crawl"]), "schedule": Schedule(**record["schedule"])}
        )

    def to_stored(self) -> dict[str, Any]:
        return asdict(self) | {"schedule": self.schedule._asdict()}

    @property
    def key(self) -> str:
        return key_of(stored_config(self.crawl))

    def due_run(self, now: float) -> Crawl:
        """Its id is the same in every process, so that only one of them creates it."""
        crawl_id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(self.due))}-watch-{self.crawl.series[:6]}"
        limit = self.crawl.owner.time_limit
        return replace(self.crawl, id=crawl_id, created=now, deadline=None if limit is None else now + limit)


def key_of(config: SpideyConfig) -> str:
    """A site has one watch for each kind of job, such as a check and an audit."""
    return _PREFIX + digest_of(*sorted(config.starts), *sorted(config.processor_names))


def all_watches(store: Store) -> list[Watch]:
    return sorted(map(Watch.from_stored, store.records.all(_PREFIX).values()), key=lambda each: each.crawl.starts)


def find_watch(store: Store, crawl: Crawl) -> Watch | None:
    """Give the watch of this site and job, though it may have other options."""
    found = store.records.get([key_of(stored_config(crawl))]).values()
    return next((Watch.from_stored(record) for _, record in found), None)


def new_watch(
    store: Store, config: SpideyConfig, schedule: Schedule, due: float, *, public_only: bool = False
) -> Watch:
    """Give one that is not stored yet. Raises UsageError."""
    if not all(each.startswith(FROM_ENVIRONMENT) for each in config.notify):
        raise UsageError("notify: a watch is stored, so it takes only env:NAME, for a variable that holds the URL")
    if config.crawl_id or config.update_baseline:
        raise UsageError("a watch makes a new run each time, so it takes no crawl_id or update_baseline")
    for name in {FileOutput.name, MIRROR, WARC}.intersection(config.processor_names):
        raise UsageError(f"a watch saves no site's files on a server; run {name} from cron")
    return Watch(crawl_for_workers(store, config, public_only=public_only), schedule, due, list(config.notify))


def save(store: Store, watch: Watch) -> None:
    """Put it in the place of the site's last, whose run is still seen to its end."""
    change(store.records, watch.key, lambda old: replace(watch, run=old and old["run"]).to_stored())


def remove(store: Store, watch: Watch) -> None:
    """Its run is cancelled too, since nobody would be told of it."""
    overwrite(store.records, watch.key, None)
    if watch.run:
        store.crawls.update(watch.run, only_if=Status.RUNNING, status=Status.CANCELLED)


def begin_run(store: Store, watch: Watch, now: float) -> None:
    """The crawl is created first, so a kill between the two writes neither skips nor doubles it."""
    crawl = store.crawls.create(watch.due_run(now))
    # However many times were missed, this run stands for them all.
    update(store, watch, run=crawl.id, due=watch.schedule.after(crawl.created))


def update(store: Store, watch: Watch, **fields: object) -> None:
    """Do nothing if another process has got there first."""

    def updated(old: dict[str, Any] | None) -> dict[str, Any] | None:
        return old | fields if old and (old["run"], old["due"]) == (watch.run, watch.due) else old

    change(store.records, watch.key, updated)


def undelivered(store: Store, crawl: Crawl) -> list[outbox.Notice]:
    site = site_key(crawl)
    return [notice for notice in outbox.waiting(store).values() if notice.subject == site]


def describe_watches(store: Store) -> list[dict[str, Any]]:
    latest = {crawl.series: crawl for crawl in store.crawls.all()}
    return [_described(store, watch, latest.get(watch.crawl.series)) for watch in all_watches(store)]


def _described(store: Store, watch: Watch, last: Crawl | None) -> dict[str, Any]:
    notices = undelivered(store, watch.crawl)
    return {
        "url": watch.crawl.starts,
        "series": watch.crawl.series,
        "schedule": watch.schedule.in_words,
        "every": watch.schedule.every,
        "at": f"{watch.schedule.start:%H:%M}",
        "zone": watch.schedule.zone,
        "next_run": timestamp(watch.due),
        "last_run": last and {"crawl_id": last.id, "status": last.status, "exit_code": last.exit_code},
        "error": watch.error,
        "notify": list(watch.notify),
        "undelivered": [{"target": each.target_name, "title": each.title, "error": each.error} for each in notices],
    }
