"""Feeds, entries and the indexes' queues in SQLite."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spidey_project.store.base import Change
from spidey_project.store.entries import Article, Entry
from spidey_project.store.sqlite.database import Database
from spidey_project.store.sqlite.records import from_json


class SqliteEntries:
    def __init__(self, db: Database) -> None:
        self._db = db

    def feeds(self) -> Mapping[str, Any]:
        return {url: from_json(record) for url, record in self._db.run("SELECT url, record FROM feeds")}

    def put_feeds(self, records: Mapping[str, Any]) -> None:
        self._db.run_rows(
            "REPLACE INTO feeds VALUES {rows}", [(url, json.dumps(each)) for url, each in records.items()]
        )

    def put(self, entries: Sequence[Entry]) -> None:
        rows = [(e.key, e.feed, e.url, e.retry_at if e.article == Article.DUE else None, e.packed()) for e in entries]
        with self._db.transaction():
            self._db.run_rows(
                """INSERT INTO entries (key, feed, url, due, data) VALUES {rows} ON CONFLICT (key) DO UPDATE
                   SET (feed, url, due, data) = (excluded.feed, excluded.url, excluded.due, excluded.data),
                       version = version + 1""",
                rows,
            )
            sql = "INSERT OR IGNORE INTO index_queue SELECT name, column1 FROM indexes, (VALUES {rows})"
            self._db.run_rows(sql, [(entry.key,) for entry in entries])

    def get(self, keys: Sequence[str]) -> Mapping[str, Entry]:
        rows = self._db.run_rows("SELECT key, data FROM entries WHERE key IN ({rows})", [(key,) for key in keys])
        return {key: Entry.unpacked(data) for key, data in rows}

    def linking(self, feed: str, urls: Sequence[str]) -> list[Entry]:
        sql = "SELECT data FROM entries WHERE feed = ? AND url IN ({rows})"
        return [Entry.unpacked(data) for (data,) in self._db.run_rows(sql, [(url,) for url in urls], feed)]

    def all(self) -> Iterator[Entry]:
        rows = self._db.stream("SELECT key, data FROM entries WHERE key > ? ORDER BY key", "")
        return (Entry.unpacked(data) for _, data in rows)

    def counts(self) -> Mapping[str, int]:
        return dict(self._db.run("SELECT feed, count(*) FROM entries GROUP BY feed"))

    def due(self, now: float, feed: str | None = None) -> list[tuple[str, str]]:
        sql = "SELECT feed, key FROM entries INDEXED BY entries_due WHERE due <= ? AND feed = coalesce(?, feed)"
        return [(each, key) for each, key in self._db.run(sql, now, feed)]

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
