"""Indexes that release 0.1.0 wrote, and Manticore tables that are not as they should be."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pymysql
import pytest

from spidey_project.base.errors import SearchError
from spidey_project.news.search.manticore import ManticoreIndex
from spidey_project.news.search.query import Filters
from spidey_project.news.search.service import Search, open_index
from spidey_project.store import TEMPORARY_STORE, open_store
from spidey_project.store.entries import Entry, digest_of
from tests.searchd import Searchd

ENTRY = Entry("http://news.test/a", content="Three mice.", chunks=["Three mice."], author="Roe", key="a", language="en")
FORMAT_1 = f"""
    PRAGMA application_id = {0x53504449};
    PRAGMA user_version = 1;
    CREATE TABLE identity AS SELECT 'old' AS name;
    CREATE TABLE entries (
        n INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, story TEXT NOT NULL,
        language TEXT NOT NULL, resource_id INTEGER, published INTEGER
    );
    CREATE TABLE languages (language TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE VIRTUAL TABLE terms USING fts5(title, body, forms, tokenize = "ascii tokenchars '_'");
    INSERT INTO entries VALUES (1, 'a', '{ENTRY.story}', 'en', NULL, NULL);
    INSERT INTO languages VALUES ('en');
    INSERT INTO terms VALUES ('', 'three mice', '');
"""


@pytest.fixture
def store():
    with closing(open_store(TEMPORARY_STORE)) as store:
        store.entries.put([ENTRY])
        yield store


@pytest.fixture
def searchd(tmp_path):
    with Searchd(tmp_path) as searchd:
        yield searchd


def sql(searchd, statement):
    with pymysql.connect(host="127.0.0.1", port=searchd.port, autocommit=True) as connection:
        connection.cursor().execute(statement)


def mark_as_indexed(store, name):
    store.entries.subscribe(name)
    store.entries.indexed(name, store.entries.changes(name, 10))


def found(store, url):
    with closing(open_index(url, store, TEMPORARY_STORE)) as index:
        search = Search(store, index)
        indexed = search.catch_up()
        return indexed, [hit.entry.key for hit in search.find("mouse author:roe", Filters(), 10)]


def test_an_embedded_index_of_format_1_is_rebuilt_once(store, tmp_path):
    path = Path(tmp_path, "old.db")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(FORMAT_1)
    mark_as_indexed(store, "old")
    assert found(store, f"sqlite:///{path}") == (1, ["a"])
    assert found(store, f"sqlite:///{path}") == (0, ["a"])


def test_a_table_of_format_1_is_rebuilt_once_whatever_the_case_of_its_name(store, searchd):
    searchd.start()
    columns = "id, title, body, forms, entry_key, story, language, resource_id, published"
    sql(searchd, f"REPLACE INTO feed ({columns}) VALUES (7, '', 'three mice', '', 'a', '{ENTRY.story}', 'en', -1, -1)")
    mark_as_indexed(store, digest_of("127.0.0.1", searchd.port, "feed"))
    assert found(store, f"{searchd.url}/Feed") == (1, ["a"])
    assert found(store, f"{searchd.url}/Feed") == (0, ["a"])
    assert found(store, searchd.url) == (0, ["a"])


def test_a_table_that_is_emptied_under_a_running_poller_is_filled_again(store, searchd):
    with closing(ManticoreIndex(searchd.start().url)) as index:
        search = Search(store, index)
        search.catch_up()
        sql(searchd, "TRUNCATE RTINDEX feed")
        assert search.catch_up() == 1


def test_a_table_of_a_newer_format_is_left_alone(store, searchd):
    sql(searchd.start(), f"REPLACE INTO feed (id, resource_id) VALUES ({2**62}, 99)")
    with pytest.raises(SearchError, match=r"format 99.*upgrade"):
        found(store, searchd.url)


def test_another_programs_table_is_left_alone(store, searchd):
    searchd.config.write_text(searchd.config.read_text().replace("entry_key", "recipe"))
    with pytest.raises(SearchError, match="another program's table"):
        found(store, searchd.start().url)


def test_a_table_with_guessed_types_is_dropped_and_created(store, searchd, monkeypatch):
    """Sphinx has neither statement, so they are only recorded."""
    searchd.config.write_text(searchd.config.read_text().replace("rt_attr_bigint = pub", "rt_attr_uint = pub"))
    changes = []
    execute = pymysql.cursors.Cursor.execute

    def recording(cursor, statement, parameters=None):
        if statement.startswith(("DROP", "CREATE")):
            changes.append(statement.partition(" (")[0])
            statement = "SHOW TABLES"
        return execute(cursor, statement, parameters)

    monkeypatch.setattr(pymysql.cursors.Cursor, "execute", recording)
    assert found(store, searchd.start().url) == (1, ["a"])
    assert changes == ["DROP TABLE feed", "CREATE TABLE IF NOT EXISTS feed"]


def test_a_row_of_another_release_makes_the_table_be_filled_again(store, searchd):
    searchd.start()
    found(store, searchd.url)
    sql(searchd, "REPLACE INTO feed (id, body, entry_key) VALUES (7, 'three', 'as-0.1.0-wrote-it')")
    with closing(ManticoreIndex(searchd.url)) as index:
        assert [hit.entry.key for hit in Search(store, index).find("three", Filters(), 10)] == ["a"]
