"""`feeds add`, `edit`, `remove` and `opml`."""

import re
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from spidey_project.base.errors import ExitCode, UsageError
from spidey_project.base.wording import counted, printable
from spidey_project.cli.arguments import settings_of
from spidey_project.cli.feeds import write_utf8
from spidey_project.cli.search import opened_search
from spidey_project.cli.stored import opened_store
from spidey_project.news.feeds import pruning, subscriptions
from spidey_project.news.feeds.config import FeedsConfig, feed_url, stored_feed_url
from spidey_project.news.feeds.config_files import feed_list, load_config
from spidey_project.news.feeds.health import FeedState, feed_health, feed_states
from spidey_project.news.feeds.opml import Found, write_opml
from spidey_project.options import values
from spidey_project.options.inputs import read_text
from spidey_project.options.settings import setting
from spidey_project.reports.text import print_error
from spidey_project.store.base import Intent

_FILE_NAME = re.compile(r"[^/:]+\.(opml|xml|txt|csv|ya?ml)|[/.~].*|[^:]*\.opml", re.IGNORECASE)


def add(arguments: Namespace) -> int:
    config = _config(arguments)
    found = _feeds_of(arguments.source, config, arguments).filed_in(arguments.folder)
    with opened_store(arguments, create=True) as store:
        new, known, left_out = subscriptions.subscribe(store, found)
    for message in left_out:
        print_error(message)
    for feed in new:
        print(printable(f"Subscribed to {feed.url}  {feed.title or found.title}".strip()))
    if known:
        print(f"Already subscribed to {known[0] if len(known) == 1 else counted(len(known), 'feed')}.")
    return ExitCode.COMPLETE if new or known else ExitCode.USAGE


def edit(arguments: Namespace) -> int:
    url = values.named("URL", stored_feed_url, arguments.url)
    if arguments.title is None and arguments.lang is None and arguments.folder is None:
        raise UsageError("give --title, --lang or --folder")
    lang = arguments.lang and values.named("--lang", values.language, arguments.lang)
    with opened_store(arguments) as store:
        subscriptions.edit(store, url, arguments.title, lang, arguments.folder)
    print(f"Changed {url}.")
    return ExitCode.COMPLETE


def _feeds_of(source: str, config: FeedsConfig, arguments: Namespace) -> Found:
    if _is_file(source):
        return feed_list(read_text(source), source)
    url = values.named("URL", feed_url, source)
    subscriptions.check_no_password(url)
    from spidey_project.news.finder import feeds_at

    found = feeds_at(url, config, settings_of(arguments))
    for other in found.others:
        print(f"The page also names {other}")
    return found


def _is_file(source: str) -> bool:
    """A name that no host has stands for a file even if there is none, so that a typing error is called one."""
    if source == "-" or _FILE_NAME.fullmatch(source):
        return True
    with suppress(OSError):
        return Path(source).is_file()
    return False


def remove(arguments: Namespace) -> int:
    url = values.named("URL", stored_feed_url, arguments.url)
    with opened_search(arguments) as (store, search):
        known = {feed["url"]: feed for feed in feed_health(store)}
        if url not in known:
            raise UsageError(f"no feed {url} in this store; `spidey feeds list` shows them")
        file = feed_states(store).get(url, FeedState()).config
        count = known[url]["entries"]
        dropped = pruning.remove(store, search, url, purges=arguments.purge)
    if arguments.purge:
        print(f"Removed {url}. Entries dropped: {dropped:,}.")
    else:
        print(f"Removed {url}. Entries kept: {count:,}.")
    if file:
        print(printable(f"Take it out of {file} too, or a poll with that file brings it back."))
    return ExitCode.COMPLETE


def opml(arguments: Namespace) -> int:
    config = _config(arguments)
    with opened_store(arguments, Intent.READING) as store:
        outlines = subscriptions.outlines(store, config)
    write_utf8([write_opml(outlines)])
    if not outlines:
        print_error("the OPML is empty, since the store has no feeds; see --store")
    return ExitCode.COMPLETE


def _config(arguments: Namespace) -> FeedsConfig:
    return load_config(arguments.config or setting(settings_of(arguments), "CONFIG_PATH"))
