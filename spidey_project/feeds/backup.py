"""Entries as JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from spidey_project.errors import UsageError
from spidey_project.feeds.dates import parse_date
from spidey_project.feeds.health import feed_states
from spidey_project.options.values import language_code
from spidey_project.search.chunks import split_text
from spidey_project.store.base import Store
from spidey_project.store.entries import CRAWLED, Entry, digest_of

FORMAT = 1
_BLANK = {name: value for name, value in vars(Entry()).items() if name not in ("failures", "retry_at")}
_NULLABLE = {"resource_id": int, "published": str, "updated": str}


def export_lines(store: Store) -> Iterator[str]:
    """Crawled pages are left out: a crawl brings them back."""
    for entry in store.entries.all():
        if entry.feed != CRAWLED:
            yield json.dumps({name: getattr(entry, name) for name in _BLANK} | {"format": FORMAT}, ensure_ascii=False)


def read_entries(lines: Iterable[str], name: str) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield _entry(json.loads(line))
            except (ValueError, RecursionError) as error:
                problem = "not a JSON object" if isinstance(error, json.JSONDecodeError) else error
                raise UsageError(f"{name}, line {number}: {problem}") from None


def import_entries(store: Store, entries: Iterator[Entry]) -> int:
    # An older backup turns entries back, so the next poll must not take their feeds as unchanged.
    store.entries.put_feeds({url: vars(replace(state, settings=None)) for url, state in feed_states(store).items()})
    count = 0
    while batch := list(islice(entries, 200)):
        store.entries.put(batch)
        count += len(batch)
    return count


def _entry(record: object) -> Entry:
    if not isinstance(record, dict) or "url" not in record:
        raise ValueError("expected an entry, with a url")
    if record.get("format", FORMAT) != FORMAT:
        raise ValueError(f"it has format {record['format']}, and this Spidey reads {FORMAT}; upgrade Spidey")
    given = {name: value for name, value in record.items() if name in _BLANK and value is not None}
    for name, value in given.items():
        kind = _NULLABLE.get(name) or (str if isinstance(_BLANK[name], str) else type(_BLANK[name]))
        parts = value if isinstance(value, list) else [value] if isinstance(value, str) else []
        if type(value) is not kind or not all(isinstance(part, str) for part in parts):
            raise ValueError(f"{name} has the wrong type")
        "".join(parts).encode()
        if type(value) is int and not 0 <= value < 10**15:
            raise ValueError("resource_id is out of range")
        if name in ("published", "updated") and not parse_date(value):
            raise ValueError(f"{name} is not a date")
    entry = Entry(**given)
    return replace(
        entry,
        key=entry.key or digest_of(entry.feed, entry.url, "" if entry.url else entry.title),
        language=language_code(entry.language),
        chunks=entry.chunks or split_text(entry.content),
        published=parse_date(entry.published),
        updated=parse_date(entry.updated),
    )


def entry_record(entry: Entry) -> dict[str, object]:
    """An entry with the keys of an export."""
    return {name: getattr(entry, name) for name in _BLANK} | {"format": FORMAT}
