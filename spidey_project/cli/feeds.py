"""`feeds ...` and `search`."""

import io
import json
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TextIO

from spidey_project.cli.arguments import options_of, settings_of
from spidey_project.cli.stored import opened_store, url_of_store
from spidey_project.errors import ExitCode, SearchError, UsageError
from spidey_project.feeds import backup
from spidey_project.feeds.health import feed_health
from spidey_project.net.encodings import decode
from spidey_project.options.settings import setting
from spidey_project.reports.console import BOLD, YELLOW, paint, print_table
from spidey_project.reports.text import print_error, printable
from spidey_project.search.query import Filters
from spidey_project.search.service import Hit, Search, open_index
from spidey_project.store.base import Store


def index_url(arguments: Namespace) -> str | None:
    settings = settings_of(arguments)
    given: str | None = getattr(arguments, "index", None) or setting(settings, "SPIDEY_INDEX")
    path = arguments.config or setting(settings, "CONFIG_PATH")
    if path:
        from spidey_project.feeds.config_files import load_config

        return load_config(path).index_url(given)
    return given


@contextmanager
def _opened_search(arguments: Namespace, *, create: bool = False) -> Iterator[tuple[Store, Search]]:
    url = index_url(arguments)
    with (
        opened_store(arguments, create=create) as store,
        closing(open_index(url, store, url_of_store(arguments))) as index,
    ):
        yield store, Search(store, index)


def poll(arguments: Namespace) -> int:
    from spidey_project.launch import run_to_end
    from spidey_project.spiders.feeds import FeedsSpider

    settings = settings_of(arguments) | {"SPIDEY_SUMMARY": "quiet" if arguments.quiet else "full"}
    return run_to_end(FeedsSpider, settings, **options_of(arguments), once=arguments.once).exit_code


def list_feeds(arguments: Namespace) -> int:
    with opened_store(arguments) as store:
        feeds = feed_health(store)
    if arguments.json:
        print(json.dumps(feeds, indent=1))
    elif feeds:
        rows = [
            (each["url"], each["entries"], each["last_success"] or "never", each["last_error"] or "") for each in feeds
        ]
        print_table(("FEED", "ENTRIES", "LAST SUCCESS", "LAST ERROR"), rows)
    else:
        print("No feeds in this store. Poll some with: spidey feeds poll --config feeds.yaml --once")
    return ExitCode.COMPLETE


def export(arguments: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with opened_store(arguments) as store:
        sys.stdout.writelines(f"{line}\n" for line in backup.export_lines(store))
    return ExitCode.COMPLETE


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
        store, search = files.enter_context(_opened_search(arguments, create=True))
        count = backup.import_entries(store, backup.read_entries(lines, name))
        print(f"Entries imported: {count:,}.")
        try:
            search.catch_up()
        except SearchError as error:
            print_error(f"{error}; the entries are indexed later")
    return ExitCode.COMPLETE


def reindex(arguments: Namespace) -> int:
    with _opened_search(arguments) as (store, search):
        # Against an empty store, which may be a mistyped one, it would only wipe the index.
        count = search.rebuild() if store.entries.counts() else 0
    print(f"Entries indexed: {count:,}.")
    return ExitCode.COMPLETE


def search(arguments: Namespace) -> int:
    filters = Filters(arguments.lang, arguments.resource_id, arguments.since, arguments.until)
    with _opened_search(arguments) as (_, service):
        service.catch_up()
        hits = service.find(" ".join(arguments.query), filters, arguments.limit, arguments.offset)
    if arguments.json:
        is_utf8 = sys.stdout.encoding.lower() == "utf-8"
        print(json.dumps([hit.to_json() for hit in hits], indent=1, ensure_ascii=not is_utf8))
    elif hits:
        for hit in hits:
            _print_hit(hit)
    else:
        print("Nothing found.")
    return ExitCode.COMPLETE


def _print_hit(hit: Hit) -> None:
    entry = hit.entry
    print(paint(printable(entry.title or entry.url), BOLD))
    day = (entry.published or "")[:10]
    print("  ".join(filter(None, (printable(entry.url), day, entry.language))))
    for run, matched in hit.snippet.runs:
        text = printable(run)
        if matched:
            text = paint(text, YELLOW, plain=f"**{text}**")
        print(text, end="")
    print("\n")
