"""How each feed is doing."""

from dataclasses import dataclass
from typing import Any

from spidey_project.core.entries import CRAWLED
from spidey_project.crawls.status import timestamp
from spidey_project.store.base import Store


@dataclass(frozen=True)
class FeedState:
    last_poll: float = 0
    last_success: float | None = None
    # Of the last poll; None if that succeeded.
    error: str | None = None
    # In a row.
    failures: int = 0
    # The next four describe the last document whose entries were saved.
    etag: str | None = None
    modified: str | None = None
    document: str | None = None
    # A digest of the feed's settings. When they change, it is read again.
    settings: str | None = None


def feed_health(store: Store) -> list[dict[str, Any]]:
    records, counts = store.entries.feeds(), store.entries.counts()
    states = {url: FeedState(**records.get(url, {})) for url in sorted({*records, *counts} - {CRAWLED})}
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
