"""The feeds configuration, checked key by key.

It uses the crawl options' parsers and not pydantic, which would add 0.2 s to every poll and search that reads it.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from turbohtml import SelectorSyntaxError, parse

from spidey_project.base.errors import UsageError, unknown
from spidey_project.base.net.urls import host_of, split_login
from spidey_project.news.feeds.folders import folder_name
from spidey_project.news.search import chunks
from spidey_project.options import values


@dataclass(frozen=True)
class Site:
    title: str = ""
    content: str = ""
    author: str = ""
    number: str = ""
    # Between two of its pages.
    delay: float = 0
    # Defaults for its feeds.
    resource_id: int | None = None
    min_update_gap: float = 0


@dataclass(frozen=True)
class Feed:
    url: str
    lang: str = ""
    resource_id: int | None = None
    user_agent: str | None = None
    fetch_articles: str = "auto"
    min_update_gap: float = 0
    # How long after its first sight a fresh article is asked for again.
    recheck: tuple[float, ...] = (3600.0, 6 * 3600.0, 24 * 3600.0)
    # The user's name for it, its site's address and its folder. Like all that has no `repr`, they change no poll.
    title: str = field(default="", repr=False)
    site_url: str = field(default="", repr=False)
    folder: str = field(default="", repr=False)
    # The `user:password` that the URL was written with.
    login: bytes = field(default=b"", repr=False)
    # Whether someone named it who may not reach private addresses.
    public_only: bool = field(default=False, repr=False)


@dataclass(frozen=True)
class FeedsConfig:
    feeds: tuple[Feed, ...] = ()
    # The keys that the file sets for every feed.
    feed_defaults: Mapping[str, Any] = field(default_factory=dict)
    sites: Mapping[str, Site] = field(default_factory=dict)
    workers: int = 5
    delay: float = 600
    random_delay: float = 0
    chunk_sizes: tuple[int, int] = (chunks.LEAST, chunks.MOST)
    index: str | None = None
    manticore_index: str | None = None
    timeout: float = 30
    max_size: int = 20_000_000
    retries_on_error: int = 0
    allow_private: bool = False

    def index_url(self, given: str | None) -> str | None:
        """Return `given`, or this file's index, with this file's table if the URL names none."""
        url = given or self.index
        if url and self.manticore_index and url.startswith("manticore://") and url.rstrip("/").count("/") == 2:
            return f"{url.rstrip('/')}/{self.manticore_index}"
        return url

    def feed(self, url: str, **own: Any) -> Feed:
        """Return a feed with its `own` keys, over this file's defaults, over those of its site."""
        site = site_of(url, self.sites)
        return Feed(url, **{**{key: getattr(site, key) for key in _SOURCE}, **self.feed_defaults, **own})


def site_of(url: str, sites: Mapping[str, Site]) -> Site:
    """Return the entry for the host, or else for the nearest domain above it."""
    host = host_of(url)
    while host and host not in sites:
        host = host.partition(".")[2]
    return sites.get(host, Site())


def _selector(value: object) -> str:
    try:
        parse("").select(values.text(value))
    except SelectorSyntaxError:
        raise ValueError(f"{value!r} is not a CSS selector") from None
    return str(value)


def _durations(value: object) -> tuple[float, ...]:
    return tuple(sorted(values.several(values.positive_duration, r"\s*,\s*")(value)))


def as_web_url(text: str) -> str:
    """Undo the `feed://HOST` or `feed:https://HOST` with which browsers hand an address to a feed reader."""
    text = re.sub(r"(?i)^feed:(//)?(?=https?://)", "", text)
    return re.sub(r"(?i)^(feed|itpc|pcast)://", "http://", text)


def feed_url(value: object) -> str:
    return values.start_url(as_web_url(values.text(value).strip()))


def stored_feed_url(value: object) -> str:
    """Return a feed's URL as its entries and its subscription have it."""
    url, _ = split_login(feed_url(value))
    return url


def _folder(value: object) -> str:
    return folder_name(values.text(value))


def _as_is(value: object) -> object:
    return value


_Keys = Mapping[str, values.Parser[Any]]
_FEED_DEFAULTS: _Keys = {
    "user_agent": values.text,
    "fetch_articles": values.choice("auto", "always", "never"),
    "recheck": _durations,
}
_SOURCE: _Keys = {"resource_id": values.whole(0), "min_update_gap": values.duration}
_NAMES: _Keys = {"title": values.text, "site_url": values.text, "folder": _folder}
_FEED: _Keys = {"url": feed_url, "lang": values.language, **_NAMES, **_SOURCE, **_FEED_DEFAULTS}
_SITE: _Keys = {
    **dict.fromkeys(("title", "content", "author", "number"), _selector),
    "delay": values.duration,
    **_SOURCE,
}
_SPLITTER: _Keys = {"opt_chunk_size": values.whole(1), "max_chunk_size": values.whole(1)}
_IGNORED = ("env", "entry_chan_buffer")
_TOP: _Keys = {
    "workers": values.whole(1),
    "delay": values.positive_duration,
    "random_delay": values.duration,
    "index": values.text,
    "manticore_index": values.text,
    "timeout": values.positive_duration,
    "max_size": values.size,
    "retries_on_error": values.whole(0),
    "allow_private": values.boolean,
    **_FEED_DEFAULTS,
    **dict.fromkeys(("parsers", "sites", "splitter", *_IGNORED), _as_is),
}


def _section(data: object, keys: _Keys, path: str) -> dict[str, Any]:
    """Parse the keys that have a value. `path` leads each message."""
    if not isinstance(data, Mapping):
        raise UsageError(f"{path}expected keys and values, such as {next(iter(keys))}: ...")
    parsed = {}
    for key, value in data.items():
        if key not in keys:
            raise UsageError(path + unknown("key", str(key), keys))
        if value not in ("", "~", "null"):
            parsed[key] = values.named(f"{path}{key}", keys[key], value)
    return parsed


def _sites(data: object) -> dict[str, Site]:
    if not isinstance(data, Mapping):
        raise UsageError("sites: expected a host, then its selectors")
    sites = {}
    for host, keys in data.items():
        site = Site(**_section(keys, _SITE, f"sites: {host}: "))
        sites[values.named("sites", values.domain, host)] = site
    return sites


def _chunk_sizes(data: object) -> tuple[int, int]:
    """Return the least and the most. If only one is given, the other makes room for it."""
    sizes = _section(data, _SPLITTER, "splitter: ")
    most = sizes.get("max_chunk_size", max(chunks.MOST, 2 * sizes.get("opt_chunk_size", 0)))
    least = sizes.get("opt_chunk_size", min(chunks.LEAST, max(1, most // 2)))
    if least > most:
        raise UsageError("splitter: opt_chunk_size is above max_chunk_size")
    return least, most


def _feeds(listed: object, config: FeedsConfig) -> tuple[Feed, ...]:
    if not isinstance(listed, list):
        raise UsageError("parsers: expected a list of feeds, each with a url")
    feeds: dict[str, Feed] = {}
    for number, data in enumerate(listed, 1):
        path = f"parsers, feed {number}: "
        if isinstance(data, str):
            data = {"url": data}
        own = _section(data, _FEED, path)
        if "url" not in own:
            raise UsageError(f"{path}url is missing")
        url, login = split_login(own.pop("url"))
        feed = config.feed(url, login=login, **own)
        if url in feeds and feeds[url] != feed:
            raise UsageError(f"{path}{url} is listed twice, with different settings")
        feeds[url] = feed
    return tuple(feeds.values())


def parse_config(data: object, presets: object) -> FeedsConfig:
    """Check a file's data. A mistake raises a UsageError that names the key."""
    top = _section(data, _TOP, "")
    sites = _sites(presets) | _sites(top.pop("sites", {}))
    chunk_sizes = _chunk_sizes(top.pop("splitter", {}))
    defaults = {key: top.pop(key) for key in _FEED_DEFAULTS if key in top}
    listed = top.pop("parsers", [])
    rest = {key: value for key, value in top.items() if key not in _IGNORED}
    config = FeedsConfig(feed_defaults=defaults, sites=sites, chunk_sizes=chunk_sizes, **rest)
    return replace(config, feeds=_feeds(listed, config))
