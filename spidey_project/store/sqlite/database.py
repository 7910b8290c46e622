"""One SQLite connection: versions, transactions and errors."""

import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from spidey_project.base.errors import SpideyError, StoreError
from spidey_project.store.base import Intent

_BUSY_SECONDS = 30
# With less than this to spare, the write-ahead log may have no room even for a deletion.
_FULL_DISK_BYTES = 4_000_000
_RESERVE_BYTES = 16_000_000
_PAGE_BYTES = 8192
# Every batch size makes another statement, and a cached one keeps its last rows in memory.
_CACHED_STATEMENTS = 16
_MAX_PARAMETERS = 4000
_STREAM_ROWS = 1000
_STREAM_BYTES = 1_000_000

Row = tuple[Any, ...]


class Database:
    def __init__(
        self,
        path: Path | None,
        application_id: int,
        migrations: Sequence[str],
        functions: Sequence[Callable[[Any], str]] = (),
        intent: Intent = Intent.WRITING,
    ) -> None:
        """With no path, the database is temporary, and spills from memory to an unnamed file."""
        self._name = str(path or "in memory")
        self._lock = threading.RLock()
        self._closing = ExitStack()
        with self._guard():
            if path and intent is Intent.READING and not _is_writable(path):
                path = _copy_into(Path(self._closing.enter_context(tempfile.TemporaryDirectory())), path)
            self._path = path
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path or "",
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=_CACHED_STATEMENTS,
            )
            self._closing.callback(self._connection.close)
            for function in functions:
                self._connection.create_function(function.__name__, 1, function)
        try:
            if path and intent is Intent.FREEING and shutil.disk_usage(path.parent).free < _FULL_DISK_BYTES:
                self._write_in_place()
            else:
                self._version(application_id, len(migrations))
                self._use_wal()
            self._migrate(application_id, migrations)
        except BaseException:
            self.close()
            raise

    def _migrate(self, application_id: int, migrations: Sequence[str]) -> None:
        if self._version(application_id, len(migrations)) < len(migrations):
            with self.transaction():
                # Again, since another process may have got here first.
                for script in migrations[self._version(application_id, len(migrations)) :]:
                    for statement in script.split(";\n"):
                        self.run(statement)
                self.run(f"PRAGMA application_id = {application_id}")
                self.run(f"PRAGMA user_version = {len(migrations)}")
        # With WAL this survives any crash of the process. A power cut may lose the last commits, no more.
        self.run("PRAGMA synchronous = NORMAL")
        # A row that moves leaves no copy behind, and deleting costs no further writes.
        self.run("PRAGMA secure_delete = FAST")

    def _version(self, application_id: int, newest: int) -> int:
        [(owner, version, tables)] = self.run(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if owner != application_id and (owner or version or tables):
            raise self.failure(f"the store {self._name} is another program's database, or of another kind")
        if version > newest:
            raise StoreError(
                f"the store {self._name} has format {version}, newer than this Spidey's {newest}; upgrade Spidey"
            )
        return int(version)

    def _write_in_place(self) -> None:
        """Do without any further file. A kill in the middle of a commit could then damage this one."""
        for pragma in ("locking_mode = EXCLUSIVE", "journal_mode = MEMORY", "cache_spill = OFF"):
            self.run(f"PRAGMA {pragma}")

    def _use_wal(self) -> None:
        if self.run("PRAGMA journal_mode") == [("wal",)]:
            return
        # These two shape a new file.
        self.run(f"PRAGMA page_size = {_PAGE_BYTES}")
        self.run("PRAGMA auto_vacuum = INCREMENTAL")
        # SQLite does not wait for this lock when two processes create the file together.
        give_up = time.monotonic() + _BUSY_SECONDS
        with self._guard():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                        raise
                    time.sleep(0.01)

    def failure(self, message: str) -> SpideyError:
        return StoreError(message)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self.failure(f"the store {self._name} is damaged: {error}") from error
            reason = getattr(error, "strerror", None) or error
            hint = "; is the disk full?" if code == sqlite3.SQLITE_IOERR else ""
            raise self.failure(f"cannot use the store {self._name}: {reason}{hint}") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._guard():
            if self._path:
                self._connection.execute(f"PRAGMA max_page_count = {_most_pages(self._path)}")
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._connection.commit()
            except BaseException:
                self._connection.rollback()
                raise

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """A transaction after which what it deletes is in neither the file nor its log."""
        with self._guard():
            self.run("PRAGMA secure_delete = ON")
            try:
                with self.transaction():
                    yield
            finally:
                self.run("PRAGMA secure_delete = FAST")
            self.shrink()
            self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def run(self, sql: str, *parameters: object) -> list[Row]:
        with self._guard():
            return self._connection.execute(sql, parameters).fetchall()

    def run_rows(self, sql: str, rows: Sequence[Row], *parameters: object) -> list[Row]:
        """Run `sql` with a list of row values in place of `{rows}`, which follows any other parameter.

        `executemany` would give up the GIL for every row, and wait for the busy event loop to return it.
        """
        results: list[Row] = []
        if rows:
            marks = f"({','.join('?' * len(rows[0]))})"
            size = _MAX_PARAMETERS // len(rows[0])
            for start in range(0, len(rows), size):
                part = rows[start : start + size]
                statement = sql.replace("{rows}", ",".join([marks] * len(part)))
                results += self.run(statement, *parameters, *chain.from_iterable(part))
        return results

    def stream(self, sql: str, after: object, *parameters: object) -> Iterator[Row]:
        """Rows in short reads, so that no lock is held between them.

        `sql` selects and orders by a key first, and its first parameter is the key to start after.
        """
        while True:
            rows, size = [], 0
            with self._guard():
                cursor = self._connection.execute(sql, (after, *parameters))
                for row in cursor:
                    rows.append(row)
                    size += len(row[-1]) if isinstance(row[-1], bytes | str) else 0
                    if len(rows) == _STREAM_ROWS or size > _STREAM_BYTES:
                        break
                cursor.close()
            yield from rows
            if len(rows) < _STREAM_ROWS and size <= _STREAM_BYTES:
                return
            after = rows[-1][0]

    def shrink(self) -> None:
        with self._guard():
            self._connection.executescript("PRAGMA incremental_vacuum")

    def close(self) -> None:
        with self._guard():
            self._closing.close()


def _most_pages(path: Path) -> int:
    """Stop short of a full disk, where the log could not be emptied and so nothing could be deleted."""
    disk = shutil.disk_usage(path.parent)
    room = max(0, disk.free - min(_RESERVE_BYTES, disk.total // 3))
    # A new page stands in the log and in the file at once.
    return max(1, (path.stat().st_size + room // 2) // _PAGE_BYTES)


def _is_writable(path: Path) -> bool:
    return all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists())


def _copy_into(folder: Path, path: Path) -> Path:
    for ending in ("", "-wal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path}{ending}", folder / f"{path.name}{ending}")
    return folder / path.name
