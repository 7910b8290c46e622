"""The page cache in SQLite."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence

from spidey_project.store.base import CachedPage
from spidey_project.store.sqlite.database import Database
from spidey_project.store.sqlite.records import from_json

# Reading it at once costs less than asking again.
_SMALL_BODY = "iif(length(body) <= 32768, body, NULL)"


class SqliteCache:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, keys: Sequence[bytes], *, bodies: bool) -> Mapping[bytes, CachedPage]:
        rows = self._db.run_rows(
            f"""SELECT key, status, headers, has_body, {"body" if bodies else _SMALL_BODY}, stored
                FROM cache WHERE key IN ({{rows}})""",
            _rows(keys),
        )
        now = time.time()
        return {
            key: CachedPage(status, list(map(tuple, from_json(headers))), bool(has_body), body, now - stored)
            for key, status, headers, has_body, body, stored in rows
        }

    def put(self, user: str, pages: Mapping[bytes, CachedPage]) -> None:
        now = time.time()
        with self._db.transaction():
            self._db.run_rows(
                """INSERT INTO cache (key, stored, status, headers, has_body, body) VALUES {rows}
                   ON CONFLICT (key) DO UPDATE SET (stored, status, headers, has_body, body) =
                       (excluded.stored, excluded.status, excluded.headers, excluded.has_body, excluded.body)""",
                [
                    (key, now, page.status, json.dumps(page.headers), page.has_body, page.body)
                    for key, page in pages.items()
                ],
            )
            self._record_use(user, pages)

    def use(self, user: str, keys: Sequence[bytes], *, revalidated: bool) -> None:
        with self._db.transaction():
            self._record_use(user, keys)
            if revalidated:
                self._db.run_rows("UPDATE cache SET stored = ? WHERE key IN ({rows})", _rows(keys), time.time())

    def _record_use(self, user: str, keys: Iterable[bytes]) -> None:
        sql = "INSERT OR IGNORE INTO cache_uses SELECT n, ? FROM cache WHERE key IN ({rows})"
        self._db.run_rows(sql, _rows(keys), user)

    def drop(self, keys: Sequence[bytes]) -> None:
        with self._db.transaction():
            sql = "DELETE FROM cache_uses WHERE page IN (SELECT n FROM cache WHERE key IN ({rows}))"
            self._db.run_rows(sql, _rows(keys))
            self._db.run_rows("DELETE FROM cache WHERE key IN ({rows})", _rows(keys))

    def forget(self, user: str) -> None:
        with self._db.transaction():
            self._db.run("DELETE FROM cache_uses WHERE user = ?", user)
            self._db.run("DELETE FROM cache WHERE n NOT IN (SELECT page FROM cache_uses)")
        self._db.shrink()


def _rows(keys: Iterable[bytes]) -> list[tuple[bytes]]:
    return [(key,) for key in keys]
