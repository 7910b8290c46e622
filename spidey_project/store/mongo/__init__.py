"""The shared store: a MongoDB replica set, or a single server."""

import secrets
from datetime import UTC

from pymongo import ReadPreference
from pymongo.client_session import ClientSession

from spidey_project.base.errors import StoreError
from spidey_project.store.mongo.cache import MongoCache
from spidey_project.store.mongo.database import Database, Document
from spidey_project.store.mongo.entries import MongoEntries
from spidey_project.store.mongo.jobs import MongoJobs
from spidey_project.store.mongo.marks import MongoMarks
from spidey_project.store.mongo.records import MongoCrawls, MongoNotes, MongoRecords, MongoWorkers
from spidey_project.store.mongo.schema import MIGRATIONS


class MongoStore:
    def __init__(self, url: str) -> None:
        self._db = Database(url)
        try:
            self.salt: bytes = self._migrate()["salt"]
        except BaseException:
            self.close()
            raise
        self.crawls = MongoCrawls(self._db)
        self.jobs = MongoJobs(self._db)
        self.workers = MongoWorkers(self._db)
        self.hosts = MongoRecords(self._db, "hosts")
        self.records = MongoRecords(self._db, "records")
        self.cache = MongoCache(self._db)
        self.entries = MongoEntries(self._db)
        self.marks = MongoMarks(self._db)
        self.notes = MongoNotes(self._db)

    def _migrate(self) -> Document:
        """An up-to-date store is only read, so that a lone member can still serve the cache."""
        meta = self._db.call(lambda _: self._db.anywhere("meta").find_one({"_id": "spidey"})) or {"format": 0}
        if meta["format"] > len(MIGRATIONS):
            raise StoreError(
                f"the store {self._db.name} has format {meta['format']}, "
                f"newer than this Spidey's {len(MIGRATIONS)}; upgrade Spidey"
            )

        def migrate(session: ClientSession) -> Document:
            for migration in MIGRATIONS[meta["format"] :]:
                migration(self._db.db, session)
            update = {"$max": {"format": len(MIGRATIONS)}, "$setOnInsert": {"salt": secrets.token_bytes(16)}}
            return (
                self._db.db.meta.find_one_and_update(
                    {"_id": "spidey"}, update, upsert=True, return_document=True, session=session
                )
                or meta
            )

        return meta if meta["format"] == len(MIGRATIONS) else self._db.call(migrate)

    def now(self) -> float:
        hello = self._db.call(lambda _: self._db.db.command("hello", read_preference=ReadPreference.PRIMARY))
        return float(hello["localTime"].replace(tzinfo=UTC).timestamp())

    def stop_waiting(self) -> None:
        self._db.stop_waiting()

    def close(self) -> None:
        self._db.client.close()
