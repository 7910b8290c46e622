"""The server index: Manticore Search over its SQL protocol, in the subset that it shares with Sphinx."""

import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import pymysql

from spidey_project.errors import SearchError, UsageError
from spidey_project.net.urls import hide_password
from spidey_project.search.analysis import Indexed
from spidey_project.search.base import TITLE_WEIGHT, Match, conditions, seconds_of
from spidey_project.search.query import Clause, Filters, Query
from spidey_project.store.entries import digest_of

DEFAULT_TABLE = "feed"
# Terms arrive folded and stemmed, so the server only has to split at spaces.
CHARSET_TABLE = "0..9, a..z, _, U+AA..U+2FFFF"
_COLUMNS = "title text indexed, body text indexed, forms text indexed, entry_key string, story string, "
_COLUMNS += "language string, resource_id bigint, published bigint"
# It has no NULL.
_NONE = -(2**62)
# The server refuses packets over 8 MB unless it is told otherwise, and one refused entry would block the queue.
_STATEMENT_CHARACTERS = 1_000_000


def match_expression(query: Query) -> str:
    """Terms are in lower case, so none is an operator such as NEAR."""
    required = [_clause_expression(clause) for clause in query.required]
    excluded = [f"-{_clause_expression(clause)}" for clause in query.excluded]
    return " ".join(required + excluded)


def _clause_expression(clause: Clause) -> str:
    if clause.is_prefix:
        return f"({clause.alternatives[0][0]}*)"
    either = " | ".join(f'"{" ".join(terms)}"' for terms in clause.alternatives)
    if clause.is_phrase:
        return f"(@(title,body) ({either}))"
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
        self._table = parts.path.strip("/") or DEFAULT_TABLE
        if not parts.hostname or not re.fullmatch(r"[A-Za-z_]\w*", self._table, re.ASCII):
            raise UsageError(f"index: expected manticore://HOST:PORT/TABLE, not {self._name!r}")
        self._connection: pymysql.Connection[Any] | None = None
        self._lock = threading.Lock()

    def identity(self) -> str:
        return digest_of(*self._address.values(), self._table)

    def replace(self, rows: Sequence[Indexed]) -> None:
        gone = [_id(row) for row in rows if row.is_empty]
        if gone:
            self._run(f"DELETE FROM {self._table} WHERE id IN %s", gone)
        batch: list[tuple[object, ...]] = []
        size = 0
        full = [row for row in rows if not row.is_empty]
        for row in full:
            numbers = (_NONE if each is None else each for each in (row.resource_id, seconds_of(row.published)))
            texts = (row.title[:10_000], row.body[:_STATEMENT_CHARACTERS], row.forms[: _STATEMENT_CHARACTERS // 3])
            batch.append((_id(row), *texts, row.key, row.story, row.language, *numbers))
            size += sum(map(len, texts))
            if size > _STATEMENT_CHARACTERS // 2 or row is full[-1]:
                columns = "id, title, body, forms, entry_key, story, language, resource_id, published"
                self._run(f"REPLACE INTO {self._table} ({columns}) VALUES {','.join(['%s'] * len(batch))}", *batch)
                batch, size = [], 0

    def clear(self) -> None:
        self._run(f"TRUNCATE RTINDEX {self._table}")

    def languages(self) -> list[str]:
        return [row[0] for row in self._run(f"SELECT language FROM {self._table} GROUP BY language LIMIT 1000")]

    def search(self, query: Query, filters: Filters, limit: int) -> list[Match]:
        wanted = conditions(filters)
        if filters.until:
            wanted.append(("published >", _NONE))
        narrowing = "".join(f" AND {comparison} %s" for comparison, _ in wanted)
        parameters = [match_expression(query), *(value for _, value in wanted), limit, limit]
        rows = self._run(
            f"""SELECT entry_key, story, WEIGHT() AS score FROM {self._table}
                WHERE MATCH(%s) {narrowing}
                ORDER BY score DESC, id ASC LIMIT 0, %s
                OPTION max_matches = %s, field_weights = (title = {TITLE_WEIGHT})""",
            *parameters,
        )
        return [Match(key, story, float(score)) for key, story, score in rows]

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(pymysql.Error):
                connection.close()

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
            with self._connection.cursor() as cursor:
                cursor.execute("SHOW TABLES")
                if self._table not in {row[0] for row in cursor.fetchall()}:
                    options = f"min_prefix_len = '1' charset_table = '{CHARSET_TABLE}'"
                    cursor.execute(f"CREATE TABLE {self._table} ({_COLUMNS}) {options}")
        return self._connection


def _id(row: Indexed) -> int:
    """Return the row's id, which the server wants between 1 and 2^63 - 1."""
    return int(digest_of(row.key)[:15], 16) + 1
