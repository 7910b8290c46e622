"""`feeds ...`."""

import io
import json
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from spidey_project.cli.arguments import options_of, settings_of
from spidey_project.cli.search import opened_search
from spidey_project.cli.stored import opened_store
from spidey_project.errors import ExitCode, SearchError, UsageError
from spidey_project.feeds import backup
from spidey_project.feeds.health import feed_health
from spidey_project.net.encodings import decode
from spidey_project.reports.console import print_table
from spidey_project.reports.text import print_error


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
        store, search = files.enter_context(opened_search(arguments, create=True))
        count = backup.import_entries(store, backup.read_entries(lines, name))
        print(f"Entries imported: {count:,}.")
        try:
            search.catch_up()
        except SearchError as error:
            print_error(f"{error}; the entries are indexed later")
    return ExitCode.COMPLETE
