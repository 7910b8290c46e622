"""Values that are too large for a MongoDB document. They are written first, and the document then names them."""

import hashlib
import time
from collections.abc import Callable, Iterable
from functools import partial
from uuid import uuid4

from pymongo.client_session import ClientSession

from spidey_project.base.errors import StoreError
from spidey_project.store.mongo.database import Database, Document

# A value's bytes, or where its chunks are.
Kept = bytes | Document
_INLINE_BYTES = 512 * 1024
_CHUNK_BYTES = 8 * 1024 * 1024
# Chunks this old that no document names were left by a writer that died.
_ORPHAN_SECONDS = 86400


def is_large(data: bytes) -> bool:
    return len(data) > _INLINE_BYTES


class Chunks:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._chunks = db.db.chunks

    def keep(self, owner: str, data: bytes, name: str = "") -> Kept:
        """Give what to put in a document for `data`. Without a `name`, equal values share their chunks."""
        if not is_large(data):
            return data
        name, starts = name or hashlib.sha256(data).hexdigest(), range(0, len(data), _CHUNK_BYTES)
        for number, start in enumerate(starts):
            chunk = {"owner": owner, "name": name, "written": time.time(), "data": data[start : start + _CHUNK_BYTES]}
            self._db.call(partial(self._put, f"{owner}/{name}/{number}", chunk))
        return {"owner": owner, "name": name, "chunks": len(starts)}

    def _put(self, chunk_id: str, chunk: Document, session: ClientSession) -> None:
        self._chunks.replace_one({"_id": chunk_id}, chunk, upsert=True, session=session)

    def fetch(self, kept: Kept) -> bytes | None:
        """Give None if its chunks are gone. Chunks never change, so any member may answer."""
        if isinstance(kept, bytes):
            return kept
        ids = [f"{kept['owner']}/{kept['name']}/{number}" for number in range(kept["chunks"])]
        chunks = self._db.anywhere("chunks")
        found = self._db.call(lambda _: {each["_id"]: each["data"] for each in chunks.find({"_id": {"$in": ids}})})
        return b"".join(found[each] for each in ids) if len(found) == len(ids) else None

    def fetch_whole(self, kept: Kept) -> bytes:
        if (data := self.fetch(kept)) is None:
            raise StoreError(f"the store {self._db.name} is damaged: part of a large value is missing")
        return data

    def erase(self, values: list[Document]) -> None:
        for kept in values:
            self._db.call(partial(self._erase, {"owner": kept["owner"], "name": kept["name"]}))

    def _erase(self, query: Document, session: ClientSession) -> None:
        self._chunks.delete_many(query, session=session)

    def drop(self, owners: list[str], but: Iterable[Kept | None] = ()) -> None:
        spared = [kept["name"] for kept in but if isinstance(kept, dict)]
        query = {"owner": {"$in": owners}, "name": {"$nin": spared}}
        self._db.call(lambda session: self._chunks.delete_many(query, session=session))


class ChangingField:
    """A field of any size that several writers may replace at once.

    Each write has chunks of its own, and drops only those of the value that it displaced. So the last one wins.
    """

    def __init__(self, db: Database, collection: str, field: str, owner_prefix: str) -> None:
        self._db = db
        self._chunks = Chunks(db)
        self._collection = db.db[collection]
        self._field = field
        self._prefix = owner_prefix

    def write(self, key: str, data: bytes, update: Callable[[Kept], Document]) -> None:
        def write(session: ClientSession) -> Document | None:
            # A write that is repeated may have been displaced meanwhile, so it begins with new chunks.
            kept = self._chunks.keep(self._prefix + key, data, uuid4().hex)
            change = update(kept)
            return self._collection.find_one_and_update(
                {"_id": key}, change, [self._field], upsert=True, session=session
            )

        self._drop_displaced(self._db.call(write))

    def delete(self, key: str) -> None:
        old = self._db.call(lambda s: self._collection.find_one_and_delete({"_id": key}, [self._field], session=s))
        self._drop_displaced(old)

    def _drop_displaced(self, old: Document | None) -> None:
        kept = old and old[self._field]
        if isinstance(kept, dict):
            is_unused = [{"name": kept["name"]}, {"written": {"$lt": time.time() - _ORPHAN_SECONDS}}]
            query = {"owner": kept["owner"], "$or": is_unused}
            self._db.call(lambda session: self._db.db.chunks.delete_many(query, session=session))

    def chunked(self, keys: list[str]) -> set[str]:
        query = {"_id": {"$in": keys}, self._field: {"$type": "object"}}
        return self._db.call(lambda s: {each["_id"] for each in self._collection.find(query, ["_id"], session=s)})

    def read(self, document: Document) -> bytes | None:
        """Give the document's value, or a later one that has displaced it. Give None if it was deleted meanwhile."""
        while (data := self._chunks.fetch(document[self._field])) is None:
            later = self.find(document["_id"])
            if later is None:
                return None
            if later[self._field] == document[self._field]:
                return self._chunks.fetch_whole(later[self._field])
            document = later
        return data

    def find(self, key: str) -> Document | None:
        return self._db.call(lambda session: self._collection.find_one({"_id": key}, [self._field], session=session))
