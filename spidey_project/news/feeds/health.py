"""How each feed is doing."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from spidey_project.crawls.status import timestamp
from spidey_project.store.base import Store
from spidey_project.store.entries import CRAWLED

# A due article is tried at least once a week, so an older failure is that of a recheck which will not be made again.
_ARTICLE_FAILURES_COUNT_FOR = 8 * 86400


@dataclass(frozen=True)
class FeedState:
    last_poll: float = 0
    last_success: float | None = None
    # Of the last poll; None if that succeeded.
    error: str | None = None
    # In a row, and when the first of them was.
    failures: int = 0
    failing_since: float | None = None
    # When a running poller asks next. Until `not_before`, which is the server's wish, not even a single round does.
    next_poll: float | None = None
    not_before: float = 0
    # The feed's own, and the one that a configuration file gives it.
    title: str = ""
    name: str = ""
    # As a configuration file has it.
    folder: str = ""
    # The feed that its URL stands for, if that is a page's.
    source: str = ""
    # Where its redirects end.
    final_url: str = ""
    # As detected, if the feed declares none.
    language: str = ""
    resource_id: int | None = None
    # The file that lists it, or None if none does. Release 0.1.0 did not record which.
    config: str | None = ""
    # The next four describe the last document whose entries were saved.
    etag: str | None = None
    modified: str | None = None
    document: str | None = None
    # A digest of the feed's settings. When they change, it is read again.
    settings: str | None = None

    @property
    def aliases(self) -> list[str]:
        return [url for url in (self.source, self.final_url) if url]

    def without_failure(self) -> "FeedState":
        return replace(self, error=None, failures=0, failing_since=None)


def feed_states(store: Store) -> dict[str, FeedState]:
    return {url: FeedState(**record) for url, record in store.entries.feeds().items()}


def feed_names(store: Store) -> dict[str, str]:
    """Return the user's name for each feed, or else its own title."""
    names = {url: state.name or state.title for url, state in feed_states(store).items()}
    return names | {url: each["title"] for url, each in store.entries.subscriptions().items() if each["title"]}


def feed_folders(store: Store) -> dict[str, str]:
    """Return the folder of each feed that has one."""
    folders = {url: state.folder for url, state in feed_states(store).items() if state.folder}
    return folders | {url: each["folder"] for url, each in store.entries.subscriptions().items() if each.get("folder")}


def feed_titles(store: Store, names: Mapping[str, str]) -> dict[str, str]:
    """Name each feed that has entries, in the order of the names. A title that two feeds share has the URL too."""
    titles = {url: names.get(url, "") for url in store.entries.counts().keys() - {CRAWLED}}
    uses = Counter(titles.values())
    for url, title in titles.items():
        if not title:
            titles[url] = url
        elif uses[title] > 1:
            titles[url] = f"{title} ({url})"
    return dict(sorted(titles.items(), key=lambda item: item[1].casefold()))


def feed_health(store: Store) -> list[dict[str, Any]]:
    """Describe each feed that is subscribed to or has entries."""
    states, subscriptions, counts = feed_states(store), store.entries.subscriptions(), store.entries.counts()
    followed = {*subscriptions, *(url for url, state in states.items() if state.config is not None)}
    recent = store.entries.failures(time.time() - _ARTICLE_FAILURES_COUNT_FOR)
    failures = {url: each for url, each in recent.items() if url in followed}
    latest = store.entries.get([each.latest_key for each in failures.values()])
    article_errors = {entry.feed: f"{entry.url}: {entry.error}" for entry in latest.values()}
    names, folders, unread = feed_names(store), feed_folders(store), store.marks.unread()
    feeds = []
    for url in sorted({*followed, *counts} - {CRAWLED}):
        state = states.get(url, FeedState())
        if url not in followed:
            state = replace(state.without_failure(), next_poll=None)
        feeds.append(
            {
                "url": url,
                "title": names.get(url, ""),
                "subscribed": url in followed,
                "folder": folders.get(url, ""),
                "entries": counts.get(url, 0),
                "unread": unread.get(url, 0),
                "last_success": _date(state.last_success),
                "last_error": state.error,
                "failures": state.failures,
                "failing_since": _date(state.failing_since),
                "next_try": _date(state.next_poll),
                "failed_articles": failures[url].articles if url in failures else 0,
                "last_article_error": article_errors.get(url),
            }
        )
    return feeds


def _date(seconds: float | None) -> str | None:
    return timestamp(seconds) if seconds else None
