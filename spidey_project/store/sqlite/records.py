"""Crawls, workers, records and notes in SQLite."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any
from uuid import uuid4

from spidey_project.base.errors import StoreError
from spidey_project.plan.jobs import Crawl, Frontier, Status
from spidey_project.store.base import Worker
from spidey_project.store.sqlite.database import Database, Row

_FIELDS = [field.name for field in fields(Crawl)]
_COLUMNS = ", ".join(_FIELDS)


class SqliteCrawls:
    def __init__(self, db: Database) -> None:
        self._db = db

    def create(self, crawl: Crawl) -> Crawl:
        with self._db.transaction():
            row = tuple(map(_column, asdict(crawl).values()))
            self._db.run_rows(f"INSERT OR IGNORE INTO crawls ({_COLUMNS}) VALUES {{rows}}", [row])
            return self.get(crawl.id) or crawl

    def get(self, crawl_id: str) -> Crawl | None:
        rows = self._db.run(f"SELECT {_COLUMNS} FROM crawls WHERE id = ?", crawl_id)
        return _crawl(rows[0]) if rows else None

    def all(self, status: Status | None = None) -> list[Crawl]:
        rows = self._db.run(f"SELECT {_COLUMNS} FROM crawls WHERE status = coalesce(?, status) ORDER BY n", status)
        return [_crawl(row) for row in rows]

    def update(self, crawl_id: str, only_if: Status | None = None, **fields: Any) -> None:
        self._set(crawl_id, fields, "status = coalesce(?, status)", only_if)

    def advance(self, crawl_id: str, frontier: Frontier, **fields: Any) -> None:
        fields["frontier"] = asdict(frontier)
        self._set(crawl_id, fields, "json_extract(frontier, '$.round') = ?", frontier.round - 1)

    def _set(self, crawl_id: str, fields: dict[str, Any], condition: str, parameter: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in fields)
        sql = f"UPDATE crawls SET {assignments} WHERE id = ? AND {condition}"
        self._db.run(sql, *map(_column, fields.values()), crawl_id, parameter)

    def delete(self, crawl_id: str) -> None:
        with self._db.transaction():
            for table in ("page_values", "jobs"):
                self._db.run(f"DELETE FROM {table} WHERE crawl = (SELECT n FROM crawls WHERE id = ?)", crawl_id)
            self._db.run("DELETE FROM crawls WHERE id = ?", crawl_id)
        self._db.shrink()


def _column(value: object) -> object:
    return json.dumps(value) if isinstance(value, dict) else value


def _crawl(row: Row) -> Crawl:
    record = dict(zip(_FIELDS, row, strict=True))
    return Crawl.from_stored(record | {name: from_json(record[name]) for name in ("options", "frontier")})


def from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise StoreError(f"the store is damaged: {error}") from None


class SqliteWorkers:
    def __init__(self, db: Database) -> None:
        self._db = db

    def announce(self, worker: Worker, seconds: float) -> None:
        record = json.dumps(asdict(worker))
        self._db.run("REPLACE INTO workers VALUES (?, ?, ?)", worker.id, record, time.time() + seconds)

    def all(self, *, live: bool) -> list[Worker]:
        rows = self._db.run("SELECT record FROM workers WHERE (live_until > ?) = ? ORDER BY id", time.time(), live)
        return [Worker(**from_json(record)) for (record,) in rows]

    def remove(self, worker: str) -> None:
        self._db.run("DELETE FROM workers WHERE id = ?", worker)


class SqliteRecords:
    def __init__(self, db: Database, table: str) -> None:
        self._db = db
        self._table = table

    def get(self, keys: Sequence[str]) -> Mapping[str, tuple[str, Any]]:
        rows = self._db.run_rows(f"SELECT * FROM {self._table} WHERE key IN ({{rows}})", [(key,) for key in keys])
        return {key: (version, from_json(record)) for key, version, record in rows}

    def all(self, prefix: str) -> Mapping[str, Any]:
        sql = f"SELECT key, record FROM {self._table} WHERE key >= ? AND key < ? ORDER BY key"
        return {key: from_json(record) for key, record in self._db.run(sql, prefix, f"{prefix}\U0010ffff")}

    def swap(self, key: str, version: str | None, record: Any) -> bool:
        with self._db.transaction():
            found = self._db.run(f"SELECT version FROM {self._table} WHERE key = ?", key)
            if found != ([(version,)] if version else []):
                return False
            if record is None:
                self._db.run(f"DELETE FROM {self._table} WHERE key = ?", key)
            else:
                self._db.run(f"REPLACE INTO {self._table} VALUES (?, ?, ?)", key, uuid4().hex, json.dumps(record))
        return True


class SqliteNotes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> bytes | None:
        rows = self._db.run("SELECT value FROM notes WHERE key = ?", key)
        return rows[0][0] if rows else None

    def put(self, key: str, value: bytes) -> None:
        self._db.run("REPLACE INTO notes VALUES (?, ?)", key, value)

    def delete(self, key: str) -> None:
        self._db.run("DELETE FROM notes WHERE key = ?", key)
