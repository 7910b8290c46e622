"""Dropping old crawls, and the cached pages that only they used."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from spidey_project.base.errors import ExitCode, SpideyError
from spidey_project.crawls.runs import Stores
from spidey_project.crawls.warnings import warnings_key
from spidey_project.plan.jobs import Crawl
from spidey_project.store.base import Store
from spidey_project.store.view import omissions_key

# An unfinished crawl holds work that someone may resume, so a small `keep` does not reach it.
_UNFINISHED_KEPT = 30


def cache_user(crawl: Crawl) -> str:
    """Unique even among the stores that share one cache."""
    return f"{int(crawl.created * 1e6):x}"


def series_key(series: str) -> str:
    return f"series/{series}"


def changes_key(crawl_id: str) -> str:
    return f"changes/{crawl_id}"


def overview_key(crawl_id: str) -> str:
    return f"overview/{crawl_id}"


def headline_key(crawl_id: str) -> str:
    return f"headline/{crawl_id}"


def items_key(crawl_id: str) -> str:
    return f"items/{crawl_id}"


def appended_key(crawl_id: str) -> str:
    return f"appended/{crawl_id}"


def prune(store: Store, keep: float, after: Crawl | None = None, cache: Store | None = None) -> list[Crawl]:
    """Keep the newest `keep` complete runs of each series, and return those dropped.

    Runs that failed are counted apart, so that a site's long outage can't push out its last good run.
    `after` is a run that has just ended: it stays, and only its series is pruned.
    `cache` is one that they may have used without recording it, because its URL has a password.
    """
    kinds: defaultdict[tuple[str, bool, bool], list[Crawl]] = defaultdict(list)
    for crawl in reversed(store.crawls.all()):
        if after is None or crawl.series == after.series:
            # An overlapping run that has no exit code yet may be writing its reports.
            is_finished = crawl.complete and (after is None or crawl.exit_code is not None)
            kinds[crawl.series, is_finished, crawl.exit_code == ExitCode.FAILED].append(crawl)
    dropped = []
    for (_, is_finished, _), newest_first in kinds.items():
        most = keep if is_finished else max(keep, _UNFINISHED_KEPT)
        dropped += [crawl for rank, crawl in enumerate(newest_first) if rank >= most]
    dropped = [crawl for crawl in dropped if after is None or crawl.id != after.id]
    drop(store, dropped, cache)
    return dropped


def drop(store: Store, crawls: Iterable[Crawl], cache: Store | None = None) -> None:
    with Stores() as stores:
        for crawl in crawls:
            # Another store's cache may be gone for good, and must not keep this store from being pruned.
            with suppress(SpideyError):
                if (url := crawl.options["cache"]) not in (None, "off"):
                    stores.open(url, create=False).cache.forget(cache_user(crawl))
            for each in {store, cache or store}:
                each.cache.forget(cache_user(crawl))
            for key in (changes_key, overview_key, headline_key, warnings_key, items_key, appended_key):
                store.notes.delete(key(crawl.id))
            for number in range(crawl.frontier.omissions or 0):
                store.notes.delete(omissions_key(crawl.id, number))
            store.crawls.delete(crawl.id)
