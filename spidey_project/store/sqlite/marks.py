"""The reader's marks in SQLite. Their rows are small, so that lists and counts read no entry."""

import json
from collections.abc import Iterable, Mapping, Sequence

from spidey_project.store.base import END, Mark, Selection
from spidey_project.store.sqlite.database import Database


def _where(selection: Selection) -> tuple[str, list[object]]:
    terms: dict[str, object] = {}
    for column, wanted in zip(("feed", "key", "is_read", "is_starred"), selection, strict=True):
        if isinstance(wanted, bool):
            terms[f"{column} = ?"] = wanted
        elif wanted is not None:
            terms[f"{column} IN (SELECT value FROM json_each(?))"] = json.dumps(wanted)
    return " AND ".join(terms) or "true", list(terms.values())


class SqliteMarks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, keys: Sequence[str]) -> Mapping[str, Mark]:
        sql = "SELECT key, is_read, is_starred FROM marks WHERE key IN ({rows})"
        rows = self._db.run_rows(sql, [(key,) for key in keys])
        return {key: Mark(bool(is_read), bool(is_starred)) for key, is_read, is_starred in rows}

    def set(self, selection: Selection, before: float = END, **fields: bool) -> None:
        where, parameters = _where(selection)
        assignments = ", ".join(f"{name} = ?" for name in fields)
        sql = f"UPDATE marks SET {assignments} WHERE story IN (SELECT story FROM marks WHERE {where} AND added <= ?)"
        self._db.run(sql, *fields.values(), *parameters, before)

    def unread(self) -> Mapping[str, int]:
        return dict(self._db.run("SELECT feed, count(*) FROM marks WHERE is_read = 0 GROUP BY feed"))

    def unread_copies(self) -> Iterable[Sequence[str]]:
        sql = """SELECT json_group_array(feed) FROM marks
                 WHERE story IN (SELECT story FROM marks WHERE is_read = 0 GROUP BY story HAVING count(*) > 1)
                 AND +is_read = 0 GROUP BY story"""
        return [json.loads(feeds) for (feeds,) in self._db.run(sql)]

    def listed(
        self, selection: Selection, limit: int, after: str | None = None, *, backwards: bool = False
    ) -> list[tuple[str, str]]:
        where, parameters = _where(selection)
        beyond, order = (">", "ASC") if backwards else ("<", "DESC")
        if after is not None:
            where += f" AND (time, key) {beyond} (SELECT time, key FROM marks WHERE key = ?)"
            parameters.append(after)
        source = "marks INDEXED BY marks_by_time" if selection.keys is None else "marks"
        sql = f"SELECT key, story FROM {source} WHERE {where} ORDER BY time {order}, key {order} LIMIT ?"
        return [(key, story) for key, story in self._db.run(sql, *parameters, limit)]
