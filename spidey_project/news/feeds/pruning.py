"""Dropping entries from the store and the index."""

import time
from collections import defaultdict
from collections.abc import Sequence

from spidey_project.crawls.status import live_workers
from spidey_project.news.feeds.copies import corrected_copies
from spidey_project.news.feeds.health import feed_states
from spidey_project.news.feeds.items import Item
from spidey_project.news.feeds.revisions import seconds_of
from spidey_project.news.feeds.subscriptions import ROSTER_SECONDS, unsubscribe
from spidey_project.news.feeds.updates import prune_mark
from spidey_project.news.search.service import Search
from spidey_project.store.base import END, Role, Selection, Store
from spidey_project.store.entries import CRAWLED, Entry

_BATCH = 500


def prune(store: Store, search: Search, before: float) -> int:
    """Drop the feeds' entries that have not changed since `before` and have no star, and return how many."""
    keys = []
    starred = {key for key, _ in store.marks.listed(Selection(is_starred=True), END)}
    marks: defaultdict[str, set[str]] = defaultdict(set)
    for entry in store.entries.all():
        last_change = _last_change(entry)
        if entry.feed != CRAWLED and entry.key not in starred and last_change and seconds_of(last_change) < before:
            keys.append(entry.key)
            marks[entry.feed].add(prune_mark(entry))
    for feed in marks.keys() & feed_states(store).keys():
        _put_marks(store, feed, _marks(store, feed) | marks[feed])
    _drop(store, search, keys)
    return len(keys)


def remove(store: Store, search: Search, feed: str, *, purges: bool) -> int:
    """Unsubscribe from a feed, and perhaps drop all that the store has of it. Return how many entries were dropped."""
    if purges:
        # An index that is down fails here, before anything has changed.
        search.catch_up()
    unsubscribe(store, feed)
    if not purges:
        return 0
    if any(worker.role in (Role.POLLER, Role.STAND_IN_POLLER) for worker in live_workers(store)):
        # Until a poller has noticed, an answer that it is waiting for would bring the entries back.
        time.sleep(2 * ROSTER_SECONDS)
    keys = store.entries.keys(feed)
    _drop(store, search, keys)
    _put_marks(store, feed, set())
    store.entries.delete_feeds([feed])
    return len(keys)


def still_pruned(store: Store, feed: str, items: Sequence[Item]) -> set[str]:
    """Return the marks of the pruned entries that the feed still carries, and forget those of the others."""
    marks = _marks(store, feed)
    if not (marks and items):
        return marks
    carried = marks & set(map(prune_mark, items))
    if carried != marks:
        _put_marks(store, feed, carried)
    return carried


def _last_change(entry: Entry) -> str | None:
    """Return the latest of an entry's dates and corrections. If it has no date, or one to come, its sight counts."""
    date = max(entry.published or "", entry.updated or "")
    if entry.seen and (entry.revisions or not date or date > entry.seen):
        return entry.seen
    return date or None


def _drop(store: Store, search: Search, keys: Sequence[str]) -> None:
    # An index that is down fails here, while nothing is lost yet.
    search.catch_up()
    for start in range(0, len(keys), _BATCH):
        batch = keys[start : start + _BATCH]
        store.entries.put(corrected_copies(list(store.entries.get(batch).values()), store.entries))
        store.entries.delete(batch)
        search.forget(batch)
    search.catch_up()


def _marks(store: Store, feed: str) -> set[str]:
    return set((store.notes.get(f"pruned/{feed}") or b"").decode().split())


def _put_marks(store: Store, feed: str, marks: set[str]) -> None:
    if marks:
        store.notes.put(f"pruned/{feed}", " ".join(sorted(marks)).encode())
    else:
        store.notes.delete(f"pruned/{feed}")
