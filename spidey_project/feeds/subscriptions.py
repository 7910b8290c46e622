"""Which feeds to poll: those that the store subscribes to, and those that a configuration file lists."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from spidey_project.errors import UsageError
from spidey_project.feeds.config import Feed, FeedsConfig
from spidey_project.feeds.config_files import load_config
from spidey_project.feeds.health import feed_states
from spidey_project.feeds.opml import Outline
from spidey_project.files import user_path
from spidey_project.net.urls import hide_password, split_login
from spidey_project.store.base import Store
from spidey_project.store.packing import pack, unpack

logger = logging.getLogger(__name__)

# How often a running poller reads the subscriptions.
ROSTER_SECONDS = 1
_REQUESTS = "poll-requests"


def check_no_password(url: str) -> None:
    if split_login(url)[1]:
        raise UsageError(f"{hide_password(url)}: the store keeps no password; list this feed in a --config file")


def subscribe(store: Store, outlines: Sequence[Outline], *, public_only: bool = False) -> list[Outline]:
    """Subscribe to feeds, and return those that are new. Raises UsageError, and then subscribes to none."""
    for outline in outlines:
        check_no_password(outline.url)
    known = store.entries.subscriptions()
    new = [outline for outline in outlines if outline.url not in known]
    # Its entries may have been purged since its last poll, so the next must not take it as unchanged.
    states = feed_states(store)
    store.entries.put_feeds({url: vars(replace(states[url], settings=None)) for url, _, _ in new if url in states})
    terms = {"added": time.time(), "public_only": public_only}
    store.entries.put_subscriptions({url: {"title": title, "lang": lang, **terms} for url, title, lang in new})
    return new


def unsubscribe(store: Store, url: str) -> None:
    store.entries.delete_subscriptions([url])
    state = feed_states(store).get(url)
    if state:
        left = replace(state.without_failure(), config=None, settings=None, next_poll=None)
        store.entries.put_feeds({url: vars(left)})


def request_polls(store: Store, urls: Sequence[str]) -> None:
    """Ask the running pollers, wherever they are, not to wait for these feeds' turns."""
    store.notes.put(_REQUESTS, pack(pending_polls(store) | dict.fromkeys(urls, time.time())))


def pending_polls(store: Store) -> dict[str, float]:
    """Return when each feed was asked for, if it has not been polled since."""
    states = feed_states(store)
    return {url: when for url, when in _requests(store).items() if url in states and when > states[url].last_poll}


def _requests(store: Store) -> dict[str, float]:
    note = store.notes.get(_REQUESTS)
    return unpack(note) if note else {}


def outlines(store: Store, config: FeedsConfig) -> list[Outline]:
    """Return every feed that is subscribed to, in the store, in `config` or in the file of an earlier poll."""
    states = feed_states(store)
    found = {url: Outline(url) for url, state in states.items() if state.config is not None}
    found |= {url: Outline(url, each["title"], each["lang"]) for url, each in store.entries.subscriptions().items()}
    found |= {feed.url: Outline(feed.url, lang=feed.lang) for feed in config.feeds}
    for url in found.keys() & states.keys():
        found[url] = found[url]._replace(title=states[url].title or found[url].title)
    return sorted(found.values())


class Roster:
    """A poller's configuration and feeds, as they change while it runs."""

    def __init__(self, path: str | None, *, is_stored_only: bool = False) -> None:
        """Raises UsageError if the file has a mistake. With `is_stored_only`, the file gives settings and no feed."""
        self.is_stored_only = is_stored_only
        self._path = path
        self._version = self._file_version()
        self.config = load_config(path)
        # When each of the store's subscriptions was made, so that one which was removed and made again starts afresh.
        self.added: dict[str, float] = {}
        self.feeds: dict[str, Feed] = {}
        # When someone last asked for each feed to be polled at once.
        self.requests: dict[str, float] = {}
        self._listed: set[str] = set()

    def refresh(self, store: Store) -> None:
        """Read the subscriptions, and the file if it has changed. It blocks."""
        self._reload()
        subscriptions = store.entries.subscriptions()
        self.added = {url: each["added"] for url, each in subscriptions.items()}
        self.requests = _requests(store)
        listed = {feed.url: feed for feed in self.config.feeds if feed.url in subscriptions or not self.is_stored_only}
        self._listed = set(listed)
        feeds = {
            url: self.config.feed(url, lang=each["lang"], public_only=each.get("public_only", False))
            for url, each in subscriptions.items()
        }
        self.feeds = feeds | listed

    def file_of(self, url: str) -> str | None:
        """Return the name of the file if it lists this feed."""
        return self._name if url in self._listed else None

    def has_dropped(self, url: str, listed_in: str | None) -> bool:
        """Whether the file no longer lists a feed that it did. Another poller's file may list others."""
        if self.is_stored_only or not self._path:
            return False
        return url not in self._listed and listed_in in ("", self._name)

    @cached_property
    def _name(self) -> str:
        return str(user_path(self._path or "").absolute())

    def _file_version(self) -> tuple[int, int] | None:
        """Return what changes when the file is saved. A pipe can be read only once, and has none."""
        path = user_path(self._path or "")
        with suppress(OSError):
            if path.is_file():
                return path.stat().st_mtime_ns, path.stat().st_size
        return None

    def _reload(self) -> None:
        version = self._file_version()
        if version in (None, self._version):
            return
        self._version = version
        try:
            self.config = load_config(self._path)
        except UsageError as error:
            logger.warning("%s. The poller goes on as it was.", error)
