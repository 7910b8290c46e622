"""`search`, and `feeds reindex`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager

from spidey_project.cli.arguments import settings_of
from spidey_project.cli.stored import opened_store, url_of_store
from spidey_project.errors import ExitCode
from spidey_project.options.settings import setting
from spidey_project.reports.console import BOLD, YELLOW, paint
from spidey_project.reports.text import printable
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
def opened_search(arguments: Namespace, *, create: bool = False) -> Iterator[tuple[Store, Search]]:
    url = index_url(arguments)
    with (
        opened_store(arguments, create=create) as store,
        closing(open_index(url, store, url_of_store(arguments))) as index,
    ):
        yield store, Search(store, index)


def reindex(arguments: Namespace) -> int:
    with opened_search(arguments) as (store, search):
        # Against an empty store, which may be a mistyped one, it would only wipe the index.
        count = search.rebuild() if store.entries.counts() else 0
    print(f"Entries indexed: {count:,}.")
    return ExitCode.COMPLETE


def search(arguments: Namespace) -> int:
    filters = Filters(arguments.lang, arguments.resource_id, arguments.since, arguments.until)
    with opened_search(arguments) as (_, service):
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
