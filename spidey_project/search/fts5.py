"""The embedded index: SQLite FTS5, in a file of its own that can be deleted and rebuilt."""

from collections.abc import Sequence
from pathlib import Path

from spidey_project.errors import SearchError, SpideyError
from spidey_project.search.analysis import Indexed
from spidey_project.search.base import TITLE_WEIGHT, Match, conditions, seconds_of
from spidey_project.search.query import Clause, Filters, Query
from spidey_project.store.sqlite.database import Database

_APPLICATION_ID = 0x53504449
# The `ascii` tokenizer splits at our spaces and leaves every other character as it is.
_MIGRATIONS = (
    """
    CREATE TABLE identity AS SELECT lower(hex(randomblob(16))) AS name;
    CREATE TABLE entries (
        n INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, story TEXT NOT NULL,
        language TEXT NOT NULL, resource_id INTEGER, published INTEGER
    );
    CREATE TABLE languages (language TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE VIRTUAL TABLE terms USING fts5(title, body, forms, tokenize = "ascii tokenchars '_'");
    """,
)


def match_expression(query: Query) -> str:
    required = " AND ".join(map(_clause_expression, query.required))
    if not query.excluded:
        return required
    excluded = " OR ".join(map(_clause_expression, query.excluded))
    return f"({required}) NOT ({excluded})"


def _clause_expression(clause: Clause) -> str:
    star = "*" if clause.is_prefix else ""
    either = " OR ".join(f'"{" ".join(terms)}"{star}' for terms in clause.alternatives)
    if clause.is_phrase:
        # Neighbours in the column of forms were not neighbours in the text.
        return f"({{title body}}: ({either}))"
    return f"({either})"


class _IndexFile(Database):
    def failure(self, message: str) -> SpideyError:
        advice = "; delete it, and it is rebuilt" if "is damaged" in message else ""
        return SearchError(message.replace("the store", "the index", 1) + advice)


class Fts5Index:
    def __init__(self, path: Path | None) -> None:
        self._db = _IndexFile(path, _APPLICATION_ID, _MIGRATIONS)

    def identity(self) -> str:
        return str(self._db.run("SELECT name FROM identity")[0][0])

    def replace(self, rows: Sequence[Indexed]) -> None:
        keys = [(row.key,) for row in rows]
        full = [row for row in rows if not row.is_empty]
        with self._db.transaction():
            self._db.run_rows("DELETE FROM terms WHERE rowid IN (SELECT n FROM entries WHERE key IN ({rows}))", keys)
            self._db.run_rows("DELETE FROM entries WHERE key IN ({rows})", keys)
            self._db.run_rows(
                "INSERT INTO entries (key, story, language, resource_id, published) VALUES {rows}",
                [(row.key, row.story, row.language, row.resource_id, seconds_of(row.published)) for row in full],
            )
            self._db.run_rows(
                """INSERT INTO terms (rowid, title, body, forms)
                   SELECT n, column2, column3, column4 FROM (VALUES {rows}) CROSS JOIN entries ON key = column1""",
                [(row.key, row.title, row.body, row.forms) for row in full],
            )
            self._db.run_rows("INSERT OR IGNORE INTO languages VALUES {rows}", list({(row.language,) for row in full}))

    def clear(self) -> None:
        with self._db.transaction():
            for table in ("terms", "entries", "languages"):
                self._db.run(f"DELETE FROM {table}")

    def languages(self) -> list[str]:
        return [language for (language,) in self._db.run("SELECT language FROM languages")]

    def search(self, query: Query, filters: Filters, limit: int) -> list[Match]:
        wanted = conditions(filters)
        source = "terms CROSS JOIN entries ON n = terms.rowid" if wanted else "terms"
        narrowing = "".join(f" AND {comparison} ?" for comparison, _ in wanted)
        parameters = [match_expression(query), *(value for _, value in wanted), limit]
        rows = self._db.run(
            f"""SELECT key, story, score FROM (
                    SELECT terms.rowid AS found, -bm25(terms, {TITLE_WEIGHT}, 1, 1) AS score FROM {source}
                    WHERE terms MATCH ? {narrowing}
                    ORDER BY score DESC, found LIMIT ?
                ) CROSS JOIN entries ON n = found ORDER BY score DESC, found""",
            *parameters,
        )
        return [Match(*row) for row in rows]

    def close(self) -> None:
        self._db.close()
