"""Feeds, entries and the indexes' queues in SQLite."""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from spidey_project.store.base import Change, Failures
from spidey_project.store.entries import CRAWLED, Entry, address_of
from spidey_project.store.sqlite.database import Database
from spidey_project.store.sqlite.records import from_json


def _column(values: Sequence[str]) -> list[tuple[str]]:
    return [(value,) for value in values]


def _addresses(links: Sequence[str]) -> list[tuple[str]]:
    return _column(list(set(map(address_of, links))))


class SqliteEntries:
    def __init__(self, db: Database) -> None:
        self._db = db

    def feeds(self) -> Mapping[str, Any]:
        return self._records("feeds")

    def put_feeds(self, records: Mapping[str, Any]) -> None:
        self._put_records("feeds", records)

    def delete_feeds(self, urls: Sequence[str]) -> None:
        self._db.run_rows("DELETE FROM feeds WHERE url IN ({rows})", _column(urls))

    def subscriptions(self) -> Mapping[str, Any]:
        return self._records("subscriptions")

    def put_subscriptions(self, records: Mapping[str, Any]) -> None:
        self._put_records("subscriptions", records)

    def delete_subscriptions(self, urls: Sequence[str]) -> None:
        self._db.run_rows("DELETE FROM subscriptions WHERE url IN ({rows})", _column(urls))

    def _records(self, table: str) -> Mapping[str, Any]:
        return {url: from_json(record) for url, record in self._db.run(f"SELECT url, record FROM {table}")}

    def _put_records(self, table: str, records: Mapping[str, Any]) -> None:
        rows = [(url, json.dumps(record)) for url, record in records.items()]
        self._db.run_rows(f"REPLACE INTO {table} VALUES {{rows}}", rows)

    def put(self, entries: Sequence[Entry]) -> None:
        rows = [
            (e.key, e.feed, address_of(e.url), address_of(e.guid), e.published or "", e.due_at, e.failed_at, e.packed())
            for e in entries
        ]
        with self._db.transaction():
            self._db.run_rows(
                """INSERT INTO entries (key, feed, url, guid, published, due, failed, data) VALUES {rows}
                   ON CONFLICT (key) DO UPDATE
                   SET feed = excluded.feed, url = excluded.url, guid = excluded.guid, published = excluded.published,
                       due = excluded.due, failed = excluded.failed, data = excluded.data, version = version + 1""",
                rows,
            )
            self._db.run_rows(
                """INSERT INTO marks SELECT *,
                       EXISTS (SELECT 1 FROM marks WHERE story = column3 AND is_read),
                       EXISTS (SELECT 1 FROM marks WHERE story = column3 AND is_starred)
                   FROM (VALUES {rows}) WHERE true ON CONFLICT (key) DO UPDATE
                   SET feed = excluded.feed, story = excluded.story, time = excluded.time""",
                [(e.key, e.feed, e.story, e.time or "", time.time()) for e in entries if e.feed != CRAWLED],
            )
            sql = "INSERT OR IGNORE INTO index_queue SELECT name, column1 FROM indexes, (VALUES {rows})"
            self._db.run_rows(sql, [(entry.key,) for entry in entries])

    def get(self, keys: Sequence[str]) -> Mapping[str, Entry]:
        rows = self._db.run_rows("SELECT key, data FROM entries WHERE key IN ({rows})", _column(keys))
        return {key: Entry.unpacked(data) for key, data in rows}

    def present(self, keys: Sequence[str]) -> list[str]:
        return [key for (key,) in self._db.run_rows("SELECT key FROM entries WHERE key IN ({rows})", _column(keys))]

    def delete(self, keys: Sequence[str]) -> None:
        with self._db.transaction():
            for table in ("entries", "marks"):
                self._db.run_rows(f"DELETE FROM {table} WHERE key IN ({{rows}})", _column(keys))
            sql = "DELETE FROM index_queue WHERE name IN (SELECT name FROM indexes) AND key IN ({rows})"
            self._db.run_rows(sql, _column(keys))
        self._db.shrink()

    def keys(self, feed: str) -> list[str]:
        return [key for (key,) in self._db.run("SELECT key FROM entries WHERE feed = ?", feed)]

    def linking(self, feed: str, urls: Sequence[str], guids: Sequence[str] = ()) -> list[Entry]:
        by_link = "SELECT key, data FROM entries INDEXED BY entries_by_link WHERE feed = ? AND url IN ({rows})"
        by_guid = """SELECT key, data FROM entries INDEXED BY entries_by_guid
                     WHERE feed = ? AND guid != '' AND guid IN ({rows})"""
        found: dict[str, bytes] = dict(self._db.run_rows(by_link, _addresses(urls), feed))
        found.update(self._db.run_rows(by_guid, _addresses(guids), feed))
        return [Entry.unpacked(data) for data in found.values()]

    def dated(self, feed: str, dates: Sequence[str]) -> list[Entry]:
        sql = """SELECT data FROM entries INDEXED BY entries_by_date
                 WHERE feed = ? AND published != '' AND published IN ({rows})"""
        return [Entry.unpacked(data) for (data,) in self._db.run_rows(sql, _column(dates), feed)]

    def at(self, urls: Sequence[str], but: Collection[str] = ()) -> list[Entry]:
        rows = self._db.run_rows("SELECT key, data FROM entries WHERE url IN ({rows})", _addresses(urls))
        return [Entry.unpacked(data) for key, data in rows if key not in but]

    def all(self) -> Iterator[Entry]:
        rows = self._db.stream("SELECT key, data FROM entries WHERE key > ? ORDER BY key", "")
        return (Entry.unpacked(data) for _, data in rows)

    def counts(self) -> Mapping[str, int]:
        return dict(self._db.run("SELECT feed, count(*) FROM entries GROUP BY feed"))

    def due(self, now: float, feed: str | None = None) -> list[tuple[str, str]]:
        sql = "SELECT feed, key FROM entries INDEXED BY entries_due WHERE due <= ? AND feed = coalesce(?, feed)"
        return [(each, key) for each, key in self._db.run(sql, now, feed)]

    def failures(self, since: float) -> Mapping[str, Failures]:
        # Beside max(), SQLite takes a plain column from the row that has the maximum.
        sql = """SELECT feed, count(*), key, max(failed) FROM entries INDEXED BY entries_failed
                 WHERE failed >= ? GROUP BY feed"""
        return {feed: Failures(count, key) for feed, count, key, _ in self._db.run(sql, since)}

    def subscribe(self, index: str, *, anew: bool = False) -> None:
        if anew or not self._db.run("SELECT 1 FROM indexes WHERE name = ?", index):
            with self._db.transaction():
                self._db.run("INSERT OR IGNORE INTO indexes VALUES (?)", index)
                self._db.run("INSERT OR IGNORE INTO index_queue SELECT ?, key FROM entries", index)

    def changes(self, index: str, limit: int) -> list[Change]:
        sql = "SELECT data, version FROM index_queue CROSS JOIN entries USING (key) WHERE name = ? LIMIT ?"
        return [Change(Entry.unpacked(data), version) for data, version in self._db.run(sql, index, limit)]

    def indexed(self, index: str, changes: Sequence[Change]) -> None:
        with self._db.transaction():
            sql = "DELETE FROM index_queue WHERE name = ? AND key IN ({rows})"
            self._db.run_rows(sql, [(entry.key,) for entry, _ in changes], index)
            self._db.run_rows(
                """INSERT INTO index_queue SELECT ?, key FROM (VALUES {rows})
                   CROSS JOIN entries ON key = column1 AND version != column2""",
                [(entry.key, version) for entry, version in changes],
                index,
            )
