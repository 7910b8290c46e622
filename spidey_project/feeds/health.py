"""How each feed is doing."""

from dataclasses import dataclass
from typing import Any

from spidey_project.crawls.status import timestamp
from spidey_project.store.base import Store
from spidey_project.store.entries import CRAWLED


@dataclass(frozen=True)
class FeedState:
    last_poll: float = 0
    last_success: float | None = None
    # Of the last poll; None if that succeeded.
    error: str | None = None
    # In a row.
    failures: int = 0
    resource_id: int | None = None
    # The next four describe the last document whose entries were saved.
    etag: str | None = None
    modified: str | None = None
    document: str | None = None
    # A digest of the feed's settings. When they change, it is read again.
    settings: str | None = None


def feed_states(store: Store) -> dict[str, FeedState]:
    return {url: FeedState(**record) for url, record in store.entries.feeds().items()}


def feed_health(store: Store) -> list[dict[str, Any]]:
    polled, counts = feed_states(store), store.entries.counts()
    states = {url: polled.get(url, FeedState()) for url in sorted({*polled, *counts} - {CRAWLED})}
    return [
        {
            "url": url,
            "entries": counts.get(url, 0),
            "last_success": timestamp(state.last_success) if state.last_success else None,
            "last_error": state.error,
            "failures": state.failures,
        }
        for url, state in states.items()
    ]
