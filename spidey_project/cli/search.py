"""`search`, and `feeds reindex`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from spidey_project.base.errors import ExitCode, ForbiddenError, UsageError
from spidey_project.base.wording import printable
from spidey_project.cli.arguments import settings_of
from spidey_project.cli.stored import opened_store, url_of_store
from spidey_project.news.feeds.config import stored_feed_url
from spidey_project.news.search.alerts import Alert
from spidey_project.news.search.base import Sort
from spidey_project.news.search.hits import Hit
from spidey_project.news.search.query import Filters
from spidey_project.news.search.service import EVERY, Search, open_index
from spidey_project.notify.outbox import deliver
from spidey_project.notify.targets import Target, targets_of
from spidey_project.options import values
from spidey_project.options.config import parse_option
from spidey_project.options.settings import setting
from spidey_project.reports.console import BOLD, YELLOW, paint
from spidey_project.store.base import Intent, Store

_HITS = 10


def index_url(arguments: Namespace) -> str | None:
    settings = settings_of(arguments)
    given: str | None = getattr(arguments, "index", None) or setting(settings, "SPIDEY_INDEX")
    path = arguments.config or setting(settings, "CONFIG_PATH")
    if path:
        from spidey_project.news.feeds.config_files import load_config

        return load_config(path).index_url(given)
    return given


@contextmanager
def opened_search(
    arguments: Namespace, intent: Intent = Intent.WRITING, *, create: bool = False
) -> Iterator[tuple[Store, Search]]:
    url = index_url(arguments)
    with (
        opened_store(arguments, intent, create=create) as store,
        closing(open_index(url, store, url_of_store(arguments), intent)) as index,
    ):
        yield store, Search(store, index)


def reindex(arguments: Namespace) -> int:
    with opened_search(arguments) as (store, search):
        # Against an empty store, which may be a mistyped one, it would only wipe the index.
        count = search.rebuild() if store.entries.counts() else 0
    print(f"Entries indexed: {count:,}.")
    return ExitCode.COMPLETE


def search(arguments: Namespace) -> int:
    text, filters = " ".join(arguments.query), _filters(arguments)
    notify = parse_option("notify", arguments.notify)
    if notify and (arguments.count or not arguments.new):
        raise UsageError("--notify needs --new NAME, under which it remembers what it has sent, and no --count")
    with opened_search(arguments, Intent.WRITING if arguments.new else Intent.READING) as (store, service):
        targets = targets_of(notify, store)
        try:
            service.catch_up()
        except ForbiddenError:
            service = Search.temporary(store)
        alert = Alert(store.notes, arguments.new) if arguments.new else None
        is_known = alert.has_shown if alert else None
        if arguments.count:
            print(service.count(text, filters, is_known))
            return ExitCode.COMPLETE
        hits = service.stream(text, filters, _limit(arguments), arguments.offset, _sort(arguments), is_known)
        if alert:
            hits = alert.noting(hits)
        if targets:
            hits = _posted(store, arguments.new, list(hits), targets)
        if arguments.json:
            is_utf8 = sys.stdout.encoding.lower() == "utf-8"
            print(json.dumps([hit.to_json() for hit in hits], indent=1, ensure_ascii=not is_utf8))
        else:
            count = _print_hits(hits)
            if not (count or alert):
                print(f"Nothing found{_why_nothing(store, filters)}.")
        if alert:
            sys.stdout.flush()
            alert.save()
        deliver(store, targets)
    return ExitCode.COMPLETE


def _posted(store: Store, name: str, hits: list[Hit], targets: list[Target]) -> Iterator[Hit]:
    from spidey_project.news.reading.saved_searches import post_hits

    post_hits(store, name, hits, targets)
    return iter(hits)


def _filters(arguments: Namespace) -> Filters:
    feed = None if arguments.feed is None else values.named("--feed", stored_feed_url, arguments.feed)
    return Filters(
        arguments.lang, arguments.resource_id, arguments.since, arguments.until, feed, arguments.all_revisions
    )


def _limit(arguments: Namespace) -> int:
    if arguments.limit is not None:
        return int(arguments.limit)
    return EVERY if arguments.new else _HITS


def _sort(arguments: Namespace) -> Sort | None:
    if arguments.sort:
        return Sort(arguments.sort)
    return None if arguments.query else Sort.DATE


def _print_hits(hits: Iterable[Hit]) -> int:
    count = 0
    for hit in hits:
        _print_hit(hit)
        count += 1
    return count


def _why_nothing(store: Store, filters: Filters) -> str:
    """A mistyped store or feed would otherwise look like no news."""
    feeds = store.entries.counts()
    if not feeds:
        return ": the store has no entries"
    if filters.feed and filters.feed not in feeds:
        return ": the store has no entries of that feed"
    return ""


def _print_hit(hit: Hit) -> None:
    entry = hit.entry
    print(paint(printable(hit.title or entry.url), BOLD))
    # `feeds show` needs the key where the URL does not name one entry.
    key = entry.key if entry.shares_link or not entry.url else ""
    day = (entry.published or "")[:10]
    note = "(an earlier text)" if hit.is_earlier else ""
    print("  ".join(filter(None, (printable(entry.url), day, entry.language, printable(key), note))))
    for run, matched in hit.snippet.runs:
        text = printable(run)
        if matched:
            text = paint(text, YELLOW, plain=f"**{text}**")
        print(text, end="")
    print("\n")
