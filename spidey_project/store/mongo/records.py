"""Crawls, workers, records and notes in MongoDB."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from pymongo.client_session import ClientSession
from pymongo.errors import DuplicateKeyError

from spidey_project.plan.jobs import Crawl, Frontier, Status
from spidey_project.store.base import Worker
from spidey_project.store.mongo.chunks import ChangingField, Chunks
from spidey_project.store.mongo.database import Database, Document, in_seconds, literals
from spidey_project.store.packing import decode, encode

# A crawl is hidden first and removed last, so that a crash leaves no crawl with half its jobs.
_VISIBLE = {"deleting": {"$ne": True}}
# These grow with the start URLs, so a large one is kept in chunks, which the key "kept" names.
_LARGE_FIELDS = ("options", "frontier")


class MongoCrawls:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._crawls = db.db.crawls
        self._chunks = Chunks(db)

    def create(self, crawl: Crawl) -> Crawl:
        if self._db.call(lambda session: self._crawls.find_one({"_id": crawl.id, "deleting": True}, session=session)):
            self.delete(crawl.id)
        new = {"$setOnInsert": self._stored(crawl.id, asdict(crawl))}
        self._db.call(lambda session: self._crawls.update_one({"_id": crawl.id}, new, upsert=True, session=session))
        return self.get(crawl.id) or crawl

    def get(self, crawl_id: str) -> Crawl | None:
        return next(iter(self._find({"_id": crawl_id})), None)

    def all(self, status: Status | None = None) -> list[Crawl]:
        return sorted(self._find({"status": status} if status else {}), key=lambda crawl: crawl.created)

    def _find(self, query: Document) -> list[Crawl]:
        found = self._db.call(lambda session: list(self._crawls.find(query | _VISIBLE, {"_id": 0}, session=session)))
        return [crawl for crawl in map(self._crawl, found) if crawl]

    def _crawl(self, document: Document) -> Crawl | None:
        """Give None if it is being deleted."""
        for name in _LARGE_FIELDS:
            if "kept" in document[name]:
                data = self._chunks.fetch(document[name]["kept"])
                if data is None:
                    return None
                document[name] = decode(data)
        return Crawl.from_stored(document)

    def _stored(self, crawl_id: str, fields: Document) -> Document:
        stored = dict(fields)
        for name in fields.keys() & _LARGE_FIELDS:
            kept = self._chunks.keep(f"crawl/{crawl_id}", encode(fields[name]))
            if isinstance(kept, dict):
                # `advance` goes by the round.
                stored[name] = {"kept": kept, "round": fields[name].get("round")}
        return stored

    def update(self, crawl_id: str, only_if: Status | None = None, **fields: Any) -> None:
        self._set({"_id": crawl_id} | ({"status": only_if} if only_if else {}), fields)

    def advance(self, crawl_id: str, frontier: Frontier, **fields: Any) -> None:
        self._set({"_id": crawl_id, "frontier.round": frontier.round - 1}, fields | {"frontier": asdict(frontier)})

    def _set(self, query: Mapping[str, Any], fields: Document) -> None:
        update = {"$set": self._stored(query["_id"], fields)}
        self._db.call(lambda session: self._crawls.update_one(query, update, session=session))

    def delete(self, crawl_id: str) -> None:
        self._set({"_id": crawl_id}, {"deleting": True})
        self._db.call(lambda session: self._db.db.jobs.delete_many({"crawl": crawl_id}, session=session))
        self._chunks.drop([f"crawl/{crawl_id}"])
        self._db.call(lambda session: self._crawls.delete_one({"_id": crawl_id, "deleting": True}, session=session))


class MongoWorkers:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._workers = db.db.workers

    def announce(self, worker: Worker, seconds: float) -> None:
        update = [{"$set": literals({"record": json.dumps(asdict(worker))}) | {"live_until": in_seconds(seconds)}}]
        self._db.call(lambda session: self._workers.update_one({"_id": worker.id}, update, True, session=session))

    def all(self, *, live: bool) -> list[Worker]:
        query = {"$expr": {"$gt" if live else "$lte": ["$live_until", in_seconds()]}}
        found = self._db.call(lambda session: list(self._workers.find(query, session=session).sort("_id")))
        return [Worker(**json.loads(document["record"])) for document in found]

    def remove(self, worker: str) -> None:
        self._db.call(lambda session: self._workers.delete_one({"_id": worker}, session=session))


class MongoRecords:
    def __init__(self, db: Database, collection: str) -> None:
        self._db = db
        self._records = db.db[collection]

    def get(self, keys: Sequence[str]) -> Mapping[str, tuple[str, Any]]:
        return {each["_id"]: (each["version"], each["record"]) for each in self._find({"$in": keys})}

    def all(self, prefix: str) -> Mapping[str, Any]:
        return {each["_id"]: each["record"] for each in self._find({"$gte": prefix, "$lt": f"{prefix}\U0010ffff"})}

    def _find(self, keys: Document) -> list[Document]:
        return self._db.call(lambda session: list(self._records.find({"_id": keys}, session=session).sort("_id")))

    def swap(self, key: str, version: str | None, record: Any) -> bool:
        old, new = {"_id": key, "version": version}, {"_id": key, "version": uuid4().hex, "record": record}

        def swap(session: ClientSession) -> bool:
            if record is None:
                return self._records.delete_one(old, session=session).deleted_count > 0
            try:
                result = self._records.replace_one(old, new, upsert=version is None, session=session)
            except DuplicateKeyError:
                return False
            return result.matched_count > 0 or result.upserted_id is not None

        return self._db.call(swap)


class MongoNotes:
    def __init__(self, db: Database) -> None:
        self._values = ChangingField(db, "notes", "value", "note/")

    def get(self, key: str) -> bytes | None:
        found = self._values.find(key)
        return self._values.read(found) if found else None

    def put(self, key: str, value: bytes) -> None:
        self._values.write(key, value, lambda kept: {"$set": {"value": kept}})

    def delete(self, key: str) -> None:
        self._values.delete(key)
