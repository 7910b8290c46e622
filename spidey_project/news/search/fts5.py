"""The embedded index: SQLite FTS5, in a file of its own that can be deleted and rebuilt."""

from collections.abc import Sequence
from pathlib import Path

from spidey_project.base.errors import SearchError, SpideyError
from spidey_project.news.search.base import TITLE_WEIGHT, Match, Sort, conditions, narrowing, time_of
from spidey_project.news.search.query import Clause, Filters, Query
from spidey_project.news.search.rows import Row
from spidey_project.store.base import Intent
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
    # An index that is empty is filled from the store.
    """
    DROP TABLE entries;
    DROP TABLE terms;
    DELETE FROM languages;
    CREATE TABLE entries (
        n INTEGER PRIMARY KEY, key TEXT NOT NULL, is_earlier INTEGER NOT NULL, story TEXT NOT NULL,
        language TEXT NOT NULL, resource_id INTEGER, published INTEGER NOT NULL, UNIQUE (key, is_earlier)
    );
    CREATE TABLE lemmas (n INTEGER PRIMARY KEY, lemmas TEXT NOT NULL);
    CREATE VIRTUAL TABLE terms USING fts5(title, body, forms, tokenize = "ascii tokenchars '_'");
    """,
    # Rows have other stories, times and tags.
    """
    DELETE FROM entries;
    DELETE FROM lemmas;
    DELETE FROM languages;
    DROP TABLE terms;
    CREATE VIRTUAL TABLE terms USING fts5(title, body, forms, tokenize = "ascii tokenchars '_'");
    """,
)


def match_expression(query: Query) -> str:
    required = " AND ".join(map(_any_of, query.required))
    if not query.excluded:
        return required
    return f"({required}) NOT {_any_of(query.excluded)}"


def _any_of(clauses: Sequence[Clause]) -> str:
    return f"({' OR '.join(map(_clause_expression, clauses))})"


def _clause_expression(clause: Clause) -> str:
    star = "*" if clause.is_prefix else ""
    either = " OR ".join(f'"{run}"{star}' for run in clause.indexed)
    if clause.columns:
        return f"({{{' '.join(clause.columns)}}}: ({either}))"
    return f"({either})"


class _IndexFile(Database):
    def failure(self, message: str) -> SpideyError:
        advice = "; delete it, and it is rebuilt" if "is damaged" in message else ""
        return SearchError(message.replace("the store", "the index", 1) + advice)


class Fts5Index:
    def __init__(self, path: Path | None, intent: Intent) -> None:
        self._db = _IndexFile(path, _APPLICATION_ID, _MIGRATIONS, intent=intent)

    def identity(self) -> str:
        return str(self._db.run("SELECT name FROM identity")[0][0])

    def is_ready(self) -> bool:
        return True

    def replace(self, keys: Sequence[str], rows: Sequence[Row]) -> None:
        old = [(key,) for key in keys]
        numbered = "FROM (VALUES {rows}) CROSS JOIN entries ON key = column1 AND is_earlier = column2"
        with self._db.transaction():
            for table in ("terms", "lemmas", "entries"):
                sql = f"DELETE FROM {table} WHERE rowid IN (SELECT n FROM entries WHERE key IN ({{rows}}))"
                self._db.run_rows(sql, old)
            self._db.run_rows(
                "INSERT INTO entries (key, is_earlier, story, language, resource_id, published) VALUES {rows}",
                [(row.key, row.is_earlier, row.story, row.language, row.resource_id, time_of(row)) for row in rows],
            )
            self._db.run_rows(
                f"INSERT INTO terms (rowid, title, body, forms) SELECT n, column3, column4, column5 {numbered}",
                [(row.key, row.is_earlier, row.title, row.body, row.forms) for row in rows],
            )
            self._db.run_rows(
                f"INSERT INTO lemmas SELECT n, column3 {numbered}",
                [(row.key, row.is_earlier, row.lemmas) for row in rows],
            )
            self._db.run_rows("INSERT OR IGNORE INTO languages VALUES {rows}", list({(row.language,) for row in rows}))

    def clear(self) -> None:
        with self._db.transaction():
            for table in ("terms", "lemmas", "entries", "languages"):
                self._db.run(f"DELETE FROM {table}")

    def languages(self) -> list[str]:
        return [language for (language,) in self._db.run("SELECT language FROM languages")]

    def search(self, query: Query, filters: Filters, sort: Sort, limit: int) -> list[Match]:
        wanted = conditions(filters)
        is_by_date = sort is Sort.DATE
        source = "terms CROSS JOIN entries ON n = terms.rowid" if wanted or is_by_date else "terms"
        merit = "published" if is_by_date else f"-bm25(terms, {TITLE_WEIGHT}, 1, 1)"
        parameters = [match_expression(query), *wanted.values(), limit]
        rows = self._db.run(
            f"""SELECT key, is_earlier, story, lemmas, merit FROM (
                    SELECT terms.rowid AS n, {merit} AS merit FROM {source}
                    WHERE terms MATCH ? {narrowing(wanted, "?")}
                    ORDER BY merit DESC, 1 LIMIT ?
                ) CROSS JOIN entries USING (n) CROSS JOIN lemmas USING (n) ORDER BY merit DESC, n""",
            *parameters,
        )
        return [
            Match(key, bool(is_earlier), story, lemmas, 0 if is_by_date else merit)
            for key, is_earlier, story, lemmas, merit in rows
        ]

    def size(self, query: Query, filters: Filters) -> int:
        wanted = conditions(filters)
        source = "terms CROSS JOIN entries ON n = terms.rowid" if wanted else "terms"
        sql = f"SELECT count(*) FROM {source} WHERE terms MATCH ? {narrowing(wanted, '?')}"
        return int(self._db.run(sql, match_expression(query), *wanted.values())[0][0])

    def close(self) -> None:
        self._db.close()
