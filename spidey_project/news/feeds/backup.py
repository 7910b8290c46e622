"""Entries as JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from datetime import UTC
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.news.feeds.dates import parse_date
from spidey_project.news.feeds.health import feed_states
from spidey_project.news.search.chunks import split_text
from spidey_project.options.values import language_code, moment
from spidey_project.store.base import END, Mark, Selection, Store
from spidey_project.store.entries import CRAWLED, Entry, Revision, digest_of

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 2
# The first is for crawled pages. The others are about fetching, which starts afresh after a restore.
_NOT_EXPORTED = (
    "canonical",
    "failures",
    "retry_at",
    "asked_at",
    "error",
    "recheck_at",
    "etag",
    "modified",
    "is_half_revised",
)
_MARK_KEYS = {"read": "is_read", "starred": "is_starred"}
_BATCH = 200
_EXPORTED = [field.name for field in fields(Entry) if field.name not in _NOT_EXPORTED]


class Restored(NamedTuple):
    entry: Entry
    # The fields of its Mark that the line has as true.
    mark: set[str]


def export_lines(store: Store) -> Iterator[str]:
    """Yield a line for each entry of a feed. Crawled pages are left out, since a crawl brings them back."""
    entries = (entry for entry in store.entries.all() if entry.feed != CRAWLED)
    while batch := list(islice(entries, _BATCH)):
        marks = store.marks.get([entry.key for entry in batch])
        for entry in batch:
            yield json.dumps(entry_record(entry, marks.get(entry.key)), ensure_ascii=False)


def read_entries(lines: Iterable[str], name: str) -> Iterator[Restored]:
    for number, line in enumerate(lines, 1):
        # An editor may begin a file with a BOM, and DOS ends one with Ctrl-Z.
        line = line.lstrip("\ufeff").rstrip("\x1a")
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            yield Restored(_entry(record), _mark(record))
        except json.JSONDecodeError:
            advice = "; to subscribe to the feeds of an OPML file, use feeds add" if line.startswith("<") else ""
            raise UsageError(f"{name}, line {number}: not a JSON object{advice}") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{name}, line {number}: {error}") from None


def import_entries(store: Store, entries: Iterator[Restored]) -> int:
    # A backup may have older texts, so the next poll must not take their feeds as unchanged.
    store.entries.put_feeds({url: vars(replace(state, settings=None)) for url, state in feed_states(store).items()})
    count = 0
    while batch := list(islice(entries, _BATCH)):
        stored = store.entries.get([each.entry.key for each in batch])
        store.entries.put([entry for entry, _ in batch if not _has_gone_on(stored.get(entry.key), entry)])
        for field in Mark._fields:
            store.marks.set(Selection(keys=[entry.key for entry, mark in batch if field in mark]), END, **{field: True})
        count += len(batch)
    return count


def _has_gone_on(stored: Entry | None, exported: Entry) -> bool:
    """A new store that was polled before the import has later sights too, but no history to lose."""
    if not stored or (stored.seen or "") <= (exported.seen or ""):
        return False
    return bool(stored.revisions) or stored.first_seen == exported.first_seen


def _entry(record: object) -> Entry:
    if not isinstance(record, dict) or "url" not in record:
        raise ValueError("expected an entry, with a url")
    version = record.get("format", FORMAT)
    if version not in (1, FORMAT):
        advice = "; upgrade Spidey" if isinstance(version, int) and version > FORMAT else ""
        raise ValueError(f"it has format {json.dumps(version)}, and this Spidey reads 1 and {FORMAT}{advice}")
    entry = _typed({name: record[name] for name in _EXPORTED if record.get(name) is not None})
    if not 0 <= (entry.resource_id or 0) < 10**15:
        raise ValueError("resource_id is out of range")
    return replace(
        entry,
        key=entry.key or digest_of(entry.feed, entry.url, "" if entry.url else entry.title),
        language=language_code(entry.language),
        chunks=entry.chunks or split_text(entry.content),
        published=_date("published", entry.published),
        updated=_date("updated", entry.updated),
        first_seen=_sight("first_seen", entry.first_seen),
        seen=_sight("seen", entry.seen),
        revisions=[replace(each, seen=_sight("revisions.seen", each.seen)) for each in entry.revisions],
    )


def _mark(record: dict[str, object]) -> set[str]:
    for key in _MARK_KEYS:
        if not isinstance(record.get(key), bool | None):
            raise ValueError(f"{key}: expected true or false")
    return {field for key, field in _MARK_KEYS.items() if record.get(key)}


def entry_record(entry: Entry, mark: Mark | None = None) -> dict[str, object]:
    """An entry with the keys of an export. A poller's items have no mark."""
    state = {key: getattr(mark, field) for key, field in _MARK_KEYS.items()} if mark is not None else {}
    plain = entry.plain()
    revisions = [_revision_record(revision) for revision in entry.revisions]
    return {name: plain[name] for name in _EXPORTED} | {"revisions": revisions, **state, "format": FORMAT}


def _revision_record(revision: Revision) -> dict[str, object]:
    record: dict[str, object] = {"title": revision.title, "content": revision.content, "seen": revision.seen}
    if revision.summary:
        record["summary"] = revision.summary
    return record


def _typed(given: dict[str, object]) -> Entry:
    from pydantic import ValidationError

    try:
        # Only from JSON does strict pydantic make a dataclass. Encoding refuses a lone surrogate.
        return _validator().validate_json(json.dumps(given, ensure_ascii=False).encode(), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the entry"
        raise ValueError(f"{where}: {problem['msg']}") from None


@cache
def _validator() -> "TypeAdapter[Entry]":
    from pydantic import TypeAdapter

    return TypeAdapter(Entry)


def _date(name: str, text: str | None) -> str | None:
    date = parse_date(text)
    if text is not None and date is None:
        raise ValueError(f"{name} is not a date")
    return date


def _sight(name: str, text: str | None) -> str | None:
    """Check a time of sight, which unlike a date keeps its milliseconds."""
    if text is None:
        return None
    try:
        return moment(text).astimezone(UTC).isoformat(timespec="milliseconds")
    except (ValueError, OverflowError):
        raise ValueError(f"{name} is not a date") from None
