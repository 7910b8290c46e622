"""`feeds ...`."""

import io
import json
import shutil
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from spidey_project.base.errors import ExitCode, SearchError, UsageError
from spidey_project.base.net.encodings import decode
from spidey_project.base.wording import counted
from spidey_project.cli.arguments import options_of, settings_of
from spidey_project.cli.search import opened_search
from spidey_project.cli.stored import opened_store
from spidey_project.news.feeds import backup
from spidey_project.news.feeds.health import feed_health
from spidey_project.reports.console import print_table
from spidey_project.reports.text import print_error
from spidey_project.store.base import Intent
from spidey_project.store.entries import CRAWLED

_TITLE_WIDTH = 40


def poll(arguments: Namespace) -> int:
    from spidey_project.engine.launch import run_to_end
    from spidey_project.spiders.feeds import FeedsSpider

    settings = settings_of(arguments) | {"SPIDEY_SUMMARY": "quiet" if arguments.quiet else "full"}
    return run_to_end(FeedsSpider, settings, **options_of(arguments), once=arguments.once).exit_code


def list_feeds(arguments: Namespace) -> int:
    with opened_store(arguments, Intent.READING) as store:
        feeds = feed_health(store)
    if arguments.json:
        print(json.dumps(feeds, indent=1))
    elif feeds:
        print_table(("FEED", "TITLE", "ENTRIES", "LAST SUCCESS", "NEXT TRY", "PROBLEM"), list(map(_row, feeds)))
    else:
        print("No feeds in this store. Subscribe to one with: spidey feeds add URL")
    return ExitCode.COMPLETE


def _row(feed: dict[str, Any]) -> tuple[object, ...]:
    title = feed["title"]
    if len(title) > _TITLE_WIDTH:
        title = f"{title[: _TITLE_WIDTH - 1]}…"
    next_try = minute_of(feed["next_try"]) or "next poll"
    if not feed["subscribed"]:
        next_try = "not subscribed"
    return feed["url"], title, feed["entries"], minute_of(feed["last_success"]) or "never", next_try, _problem(feed)


def _problem(feed: dict[str, Any]) -> str:
    if feed["failing_since"]:
        return f"failing since {minute_of(feed['failing_since'])}: {feed['last_error']}"
    if feed["failed_articles"] and not feed["last_error"]:
        return f"{counted(feed['failed_articles'], 'article')} failed, last {feed['last_article_error']}"
    return feed["last_error"] or ""


def minute_of(date: str | None) -> str:
    """Return a stored date as people read it."""
    return f"{date[:10]} {date[11:16]} UTC" if date else ""


def prune(arguments: Namespace) -> int:
    from spidey_project.news.feeds import pruning

    with opened_search(arguments, Intent.FREEING) as (store, search):
        count = pruning.prune(store, search, time.time() - arguments.older_than)
        left = sum(entries for feed, entries in store.entries.counts().items() if feed != CRAWLED)
    print(f"Entries dropped: {count:,}; {left:,} left.")
    return ExitCode.COMPLETE


def export(arguments: Namespace) -> int:
    with opened_store(arguments, Intent.READING) as store:
        write_utf8(f"{line}\n" for line in backup.export_lines(store))
        if not store.entries.counts():
            print_error("the export is empty, since the store has no entries; see --store")
    return ExitCode.COMPLETE


def write_utf8(parts: Iterable[str]) -> None:
    """Write a document whose format fixes its encoding, whatever the locale's is."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.writelines(parts)


@contextmanager
def _opened_export(name: str) -> Iterator[TextIO]:
    """Open a copy of an export, since a pipe can be read only once. It may be too large to hold in memory."""
    with tempfile.TemporaryFile() as copy:
        try:
            if name == "-":
                shutil.copyfileobj(sys.stdin.buffer, copy)
            else:
                with Path(name).open("rb") as file:
                    shutil.copyfileobj(file, copy)
        except OSError as error:
            raise UsageError(f"cannot read {name}: {error.strerror}") from None
        copy.seek(0)
        # JSON is UTF-8, unless a shell that redirected it has put a BOM first.
        _, encoding = decode(copy.read(4), "utf-8")
        copy.seek(0)
        yield io.TextIOWrapper(copy, encoding)


def import_file(arguments: Namespace) -> int:
    """Read the file twice, so that one with a mistake changes nothing."""
    name = arguments.file
    with ExitStack() as files:
        lines = files.enter_context(_opened_export(name))
        try:
            for _ in backup.read_entries(lines, name):
                pass
        except UnicodeDecodeError:
            raise UsageError(f"cannot read {name}: it is not UTF-8") from None
        lines.seek(0)
        store, search = files.enter_context(opened_search(arguments, create=True))
        count = backup.import_entries(store, backup.read_entries(lines, name))
        print(f"Entries imported: {count:,}.")
        try:
            search.catch_up()
        except SearchError as error:
            print_error(f"{error}; the entries are indexed later")
    return ExitCode.COMPLETE
