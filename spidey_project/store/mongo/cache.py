"""The page cache in MongoDB. Any member can serve it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import pymongo
from pymongo import UpdateOne, WriteConcern
from pymongo.errors import PyMongoError

from spidey_project.store.base import CachedPage
from spidey_project.store.mongo.chunks import Chunks
from spidey_project.store.mongo.database import Database, Document, in_seconds, literals


def _owner(key: bytes) -> str:
    return f"cache/{key.hex()}"


def _with_user(user: str) -> Document:
    return {"users": {"$setUnion": [{"$ifNull": ["$users", []]}, {"$literal": [user]}]}}


class MongoCache:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._chunks = Chunks(db)
        self._cache = db.db.cache

    def get(self, keys: Sequence[bytes], *, bodies: bool) -> Mapping[bytes, CachedPage]:
        fields: Document = {"status": 1, "headers": 1, "has_body": 1, "age": {"$subtract": [in_seconds(), "$stored"]}}
        fields |= {"body": 1} if bodies else {}
        pages = {}
        for page in self._db.call(lambda _: list(self._db.anywhere("cache").find({"_id": {"$in": keys}}, fields))):
            body = self._chunks.fetch(page["body"]) if page.get("body") else None
            # A page whose chunks are gone is being replaced or pruned.
            if body or not page.get("body"):
                headers = [(name, value) for name, value in page["headers"]]
                pages[page["_id"]] = CachedPage(page["status"], headers, page["has_body"], body, page["age"])
        return pages

    def put(self, user: str, pages: Mapping[bytes, CachedPage]) -> None:
        bodies = {key: page.body and self._chunks.keep(_owner(key), page.body) for key, page in pages.items()}
        writes = []
        for key, (status, headers, has_body, _, _) in pages.items():
            page = literals({"status": status, "headers": headers, "has_body": has_body, "body": bodies[key]})
            writes.append(UpdateOne({"_id": key}, [{"$set": page | _with_user(user) | {"stored": in_seconds()}}], True))
        self._db.call(lambda session: self._cache.bulk_write(writes, ordered=False, session=session))
        self._chunks.drop(list(map(_owner, pages)), but=bodies.values())

    def use(self, user: str, keys: Sequence[bytes], *, revalidated: bool) -> None:
        """Never waits: losing this costs a later download at most, and the cache must serve without a majority."""
        update = _with_user(user) | ({"stored": in_seconds()} if revalidated else {})
        if self._db.has_primary:
            with suppress(PyMongoError), pymongo.timeout(2):
                self._cache.with_options(write_concern=WriteConcern(1)).update_many(
                    {"_id": {"$in": keys}}, [{"$set": update}]
                )

    def drop(self, keys: Sequence[bytes]) -> None:
        self._db.call(lambda session: self._cache.delete_many({"_id": {"$in": keys}}, session=session))
        self._chunks.drop(list(map(_owner, keys)))

    def forget(self, user: str) -> None:
        if not self._db.has_primary:
            return
        only_theirs = {"users": [user]}
        large = self._db.call(lambda s: self._cache.distinct("_id", {**only_theirs, "body.name": {"$exists": True}}, s))
        self._db.call(lambda session: self._cache.delete_many(only_theirs, session=session))
        self._chunks.drop(list(map(_owner, large)))
        self._db.call(lambda s: self._cache.update_many({"users": user}, {"$pull": {"users": user}}, session=s))
