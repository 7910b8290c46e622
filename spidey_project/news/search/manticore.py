"""The server index: Manticore Search over its SQL protocol, in the subset that it shares with Sphinx."""

import json
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import pymysql

from spidey_project.base.errors import SearchError, UsageError
from spidey_project.base.net.urls import hide_password
from spidey_project.news.search.base import TITLE_WEIGHT, ForeignRowError, Match, Sort, conditions, narrowing, time_of
from spidey_project.news.search.query import Clause, Filters, Query
from spidey_project.news.search.rows import Row
from spidey_project.store.entries import digest_of

DEFAULT_TABLE = "feed"
# Terms arrive folded and stemmed, so the server only has to split at spaces.
CHARSET_TABLE = "0..9, a..z, _, U+AA..U+2FFFF"
# Every format has had these, so that a table can be rebuilt where it is.
_COLUMNS = {
    "title": "text indexed",
    "body": "text indexed",
    "forms": "text indexed",
    # In JSON: the entry's key, whether this is its earlier text, and the row's lemmas.
    "entry_key": "string",
    "story": "string",
    "language": "string",
    "resource_id": "bigint",
    "published": "bigint",
}
# The row with this id, which is above any entry's, has the table's format as its `resource_id`. Format 1 had none.
_FORMAT_ROW = 2**62
_FORMAT = 3
# It has no NULL.
_NONE = -(2**62)
# The server refuses packets over 8 MB unless it is told otherwise, and one refused entry would block the queue.
_STATEMENT_CHARACTERS = 1_000_000
_MOST_LEMMAS = 5000


def match_expression(query: Query) -> str:
    """Terms are in lower case, so none is an operator such as NEAR."""
    required = [f"({' | '.join(map(_clause_expression, group))})" for group in query.required]
    excluded = [f"-{_clause_expression(clause)}" for clause in query.excluded]
    return " ".join(required + excluded)


def _clause_expression(clause: Clause) -> str:
    either = " | ".join(f"{run}*" if clause.is_prefix else f'"{run}"' for run in clause.indexed)
    if clause.columns:
        return f"(@({','.join(clause.columns)}) ({either}))"
    return f"({either})"


class ManticoreIndex:
    def __init__(self, url: str) -> None:
        """It connects on first use, and again after a failure."""
        self._name = hide_password(url)
        try:
            parts = urlsplit(url)
            self._address: dict[str, Any] = {"host": parts.hostname, "port": parts.port or 9306}
        except ValueError:
            raise UsageError(f"index: {self._name!r} is not a valid URL") from None
        self._login: dict[str, Any] = {"user": unquote(parts.username or ""), "password": unquote(parts.password or "")}
        # The server lowers names.
        self._table = parts.path.strip("/").lower() or DEFAULT_TABLE
        if not parts.hostname or not re.fullmatch(r"[A-Za-z_]\w*", self._table, re.ASCII):
            raise UsageError(f"index: expected manticore://HOST:PORT/TABLE, not {self._name!r}")
        self._connection: pymysql.Connection[Any] | None = None
        self._lock = threading.Lock()

    def identity(self) -> str:
        return digest_of(*self._address.values(), self._table)

    def is_ready(self) -> bool:
        if not _is_our_schema(self._columns()):
            return False
        rows = self._run(f"SELECT resource_id FROM {self._table} WHERE id = {_FORMAT_ROW}")
        version = int(rows[0][0]) if rows else 1
        if version > _FORMAT:
            raise SearchError(
                f"the index {self._name} has format {version}, newer than this Spidey's {_FORMAT}; upgrade Spidey"
            )
        return version == _FORMAT

    def replace(self, keys: Sequence[str], rows: Sequence[Row]) -> None:
        possible = {_id(key, is_earlier) for key in keys for is_earlier in (False, True)}
        gone = possible - {_id(row.key, row.is_earlier) for row in rows}
        if gone:
            self._run(f"DELETE FROM {self._table} WHERE id IN %s", sorted(gone))
        batch: list[tuple[object, ...]] = []
        size = 0
        for row in rows:
            texts = (row.title[:10_000], row.body[:_STATEMENT_CHARACTERS], row.forms[: _STATEMENT_CHARACTERS // 3])
            lemmas = " ".join(row.lemmas.split()[: 2 * _MOST_LEMMAS])
            about = json.dumps([row.key, row.is_earlier, lemmas], ensure_ascii=False)
            source = _NONE if row.resource_id is None else row.resource_id
            batch.append((_id(row.key, row.is_earlier), *texts, about, row.story, row.language, source, time_of(row)))
            size += sum(map(len, (*texts, about)))
            if size > _STATEMENT_CHARACTERS // 2 or row is rows[-1]:
                self._write(batch)
                batch, size = [], 0

    def clear(self) -> None:
        columns = self._columns()
        if _is_our_schema(columns):
            self._run(f"TRUNCATE RTINDEX {self._table}")
        else:
            if columns and "entry_key" not in columns:
                raise SearchError(f"the index {self._name} is another program's table; name another table in the URL")
            if columns:
                # A write to a dropped table makes the server create it again, with types that it guesses.
                self._run(f"DROP TABLE {self._table}")
            schema = ", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items())
            options = f"min_prefix_len = '1' charset_table = '{CHARSET_TABLE}'"
            self._run(f"CREATE TABLE IF NOT EXISTS {self._table} ({schema}) {options}")
        self._write([(_FORMAT_ROW, "", "", "", "", "", "", _FORMAT, _NONE)])

    def languages(self) -> list[str]:
        sql = f"SELECT language FROM {self._table} WHERE id < {_FORMAT_ROW} GROUP BY language LIMIT 1000"
        return [row[0] for row in self._run(sql)]

    def search(self, query: Query, filters: Filters, sort: Sort, limit: int) -> list[Match]:
        wanted = conditions(filters)
        is_by_date = sort is Sort.DATE
        parameters = [match_expression(query), *wanted.values(), limit, limit]
        rows = self._run(
            f"""SELECT entry_key, story, WEIGHT() AS score FROM {self._table}
                WHERE MATCH(%s) {narrowing(wanted, "%s")}
                ORDER BY {"published" if is_by_date else "score"} DESC, id ASC LIMIT 0, %s
                OPTION max_matches = %s, field_weights = (title = {TITLE_WEIGHT})""",
            *parameters,
        )
        matches = []
        for about, story, score in rows:
            try:
                key, is_earlier, lemmas = json.loads(about)
            except (ValueError, TypeError):
                raise ForeignRowError(f"another release of Spidey writes to the index {self._name}; stop it") from None
            matches.append(Match(key, is_earlier, story, lemmas, 0 if is_by_date else float(score)))
        return matches

    def size(self, query: Query, filters: Filters) -> int:
        wanted = conditions(filters)
        sql = f"SELECT COUNT(*) FROM {self._table} WHERE MATCH(%s) {narrowing(wanted, '%s')}"
        rows = self._run(sql, match_expression(query), *wanted.values())
        return int(rows[0][0]) if rows else 0

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(pymysql.Error):
                connection.close()

    def _columns(self) -> dict[str, str]:
        """Return the type of each column but `id`, or nothing if there is no table."""
        if self._table not in {row[0] for row in self._run("SHOW TABLES")}:
            return {}
        return {name: kind for name, kind, *_ in self._run(f"DESCRIBE {self._table}") if name != "id"}

    def _write(self, rows: Sequence[tuple[object, ...]]) -> None:
        values = ",".join(["%s"] * len(rows))
        self._run(f"REPLACE INTO {self._table} (id, {', '.join(_COLUMNS)}) VALUES {values}", *rows)

    def _run(self, sql: str, *parameters: object) -> Sequence[tuple[Any, ...]]:
        with self._lock:
            while True:
                # The server closes a connection that has been idle.
                may_be_stale = self._connection is not None
                try:
                    with self._connect().cursor() as cursor:
                        cursor.execute(sql, parameters or None)
                        return list(cursor.fetchall())
                except (pymysql.Error, OSError) as error:
                    self.close()
                    if not may_be_stale:
                        raise SearchError(f"cannot use the index {self._name}: {error.args[-1]}") from None

    def _connect(self) -> "pymysql.Connection[Any]":
        if self._connection is None:
            timeouts: dict[str, Any] = {"connect_timeout": 5, "read_timeout": 30, "write_timeout": 30}
            self._connection = pymysql.connect(**self._address, **self._login, **timeouts, autocommit=True)
        return self._connection


def _is_our_schema(columns: dict[str, str]) -> bool:
    # Sphinx calls a text column a field.
    found = {name: kind.replace("field", "text") for name, kind in columns.items()}
    return found == {name: kind.split()[0] for name, kind in _COLUMNS.items()}


def _id(key: str, is_earlier: bool) -> int:
    """Return a row's id, which the server wants between 1 and 2^63 - 1."""
    return int(digest_of(key)[:15], 16) + 1 + is_earlier * 2**60
