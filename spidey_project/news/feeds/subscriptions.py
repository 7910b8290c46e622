"""Which feeds to poll: those that the store subscribes to, and those that a configuration file lists."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.base.files import user_path
from spidey_project.base.net.urls import hide_password, split_login
from spidey_project.news.feeds.config import Feed, FeedsConfig
from spidey_project.news.feeds.config_files import load_config
from spidey_project.news.feeds.folders import folder_name
from spidey_project.news.feeds.health import FeedState, feed_states
from spidey_project.news.feeds.items import one_line
from spidey_project.news.feeds.opml import Found, Outline
from spidey_project.store.base import Store
from spidey_project.store.packing import pack, unpack

logger = logging.getLogger(__name__)

# How often a running poller reads the subscriptions.
ROSTER_SECONDS = 1
_REQUESTS = "poll-requests"
_BATCH = 500


class Subscribed(NamedTuple):
    new: list[Outline]
    # The URLs under which the others were subscribed to already.
    known: list[str]
    # A message for each.
    left_out: list[str]


def check_no_password(url: str) -> None:
    if split_login(url)[1]:
        raise UsageError(_no_password(url))


def _no_password(url: str) -> str:
    return f"{hide_password(url)}: the store keeps no password, so only a configuration file can list this feed"


def subscribe(store: Store, found: Found) -> Subscribed:
    states, subscribed = feed_states(store), store.entries.subscriptions()
    aliases = {alias: url for url in subscribed.keys() & states.keys() for alias in states[url].aliases}
    aliases |= {url: url for url in subscribed}
    new, known, left_out = [], [], list(found.left_out)
    filed = {}
    for outline in found.feeds:
        alias = aliases.get(outline.url) or aliases.get(found.final_url)
        if split_login(outline.url)[1]:
            left_out.append(f"{_no_password(outline.url)}; it is left out")
        elif alias:
            known.append(alias)
            if outline.folder and not subscribed[alias].get("folder"):
                filed[alias] = subscribed[alias] | {"folder": outline.folder}
        else:
            new.append(outline)
    # Its entries may have been purged since its last poll, so the next must not take it as unchanged.
    records = {each.url: replace(states[each.url], settings=None) for each in new if each.url in states}
    if new and found.final_url:
        state = records.get(new[0].url, FeedState(config=None))
        records[new[0].url] = replace(state, title=found.title, final_url=found.final_url)
    store.entries.put_feeds({url: vars(state) for url, state in records.items()})
    terms = {"added": time.time(), "public_only": found.public_only}
    for url, title, lang, site_url, folder, _ in new:
        filed[url] = {"title": title, "lang": lang, "site_url": site_url, "folder": folder, **terms}
    store.entries.put_subscriptions(filed)
    return Subscribed(new, known, left_out)


def edit(store: Store, url: str, title: str | None, lang: str | None, folder: str | None = None) -> None:
    """Set a subscription's name, language and folder. An empty one is unset, and None stays. Raises UsageError."""
    record = store.entries.subscriptions().get(url)
    file = feed_states(store).get(url, FeedState()).config
    if file:
        raise UsageError(f"{url} is listed in {file}; set its title, lang and folder there")
    if record is None:
        raise UsageError(f"{url} is not subscribed to; `spidey feeds list` shows the feeds")
    given = {"title": title and one_line(title), "lang": lang, "folder": folder and folder_name(folder)}
    store.entries.put_subscriptions({url: record | {name: text for name, text in given.items() if text is not None}})
    if lang and lang != record["lang"]:
        keys = store.entries.keys(url)
        for start in range(0, len(keys), _BATCH):
            entries = store.entries.get(keys[start : start + _BATCH]).values()
            store.entries.put([replace(entry, language=lang) for entry in entries if entry.language != lang])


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
    found = {url: Outline(url, folder=state.folder) for url, state in states.items() if state.config is not None}
    for url, each in store.entries.subscriptions().items():
        found[url] = Outline(url, each["title"], each["lang"], each.get("site_url", ""), each.get("folder", ""))
    found |= {feed.url: Outline(feed.url, feed.title, feed.lang, feed.site_url, feed.folder) for feed in config.feeds}
    for url in found.keys() & states.keys():
        outline, state = found[url], states[url]
        found[url] = outline._replace(source=state.source, title=outline.title or state.name or state.title)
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
