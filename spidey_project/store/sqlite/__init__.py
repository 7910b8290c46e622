"""The embedded store: one SQLite file, shared by any number of processes on one machine."""

import time
from pathlib import Path

from spidey_project.store.base import Intent
from spidey_project.store.sqlite.cache import SqliteCache
from spidey_project.store.sqlite.database import Database
from spidey_project.store.sqlite.entries import SqliteEntries
from spidey_project.store.sqlite.jobs import SqliteJobs
from spidey_project.store.sqlite.marks import SqliteMarks
from spidey_project.store.sqlite.records import SqliteCrawls, SqliteNotes, SqliteRecords, SqliteWorkers
from spidey_project.store.sqlite.schema import APPLICATION_ID, FUNCTIONS, MIGRATIONS


class SqliteStore:
    def __init__(self, path: Path | None, intent: Intent = Intent.WRITING) -> None:
        self._db = Database(path, APPLICATION_ID, MIGRATIONS, FUNCTIONS, intent)
        self.crawls = SqliteCrawls(self._db)
        self.jobs = SqliteJobs(self._db)
        self.workers = SqliteWorkers(self._db)
        self.hosts = SqliteRecords(self._db, "hosts")
        self.records = SqliteRecords(self._db, "records")
        self.cache = SqliteCache(self._db)
        self.entries = SqliteEntries(self._db)
        self.marks = SqliteMarks(self._db)
        self.notes = SqliteNotes(self._db)

    @property
    def salt(self) -> bytes:
        return self.notes.get("salt") or b""

    def now(self) -> float:
        return time.time()

    def stop_waiting(self) -> None:
        pass

    def close(self) -> None:
        self._db.close()
