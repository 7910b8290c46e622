"""Feeds, entries and the indexes' queues in MongoDB. An entry lists the indexes that it waits for."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pymongo import DeleteMany, ReplaceOne, UpdateOne

from spidey_project.store.base import Change, Failures, Mark
from spidey_project.store.entries import CRAWLED, Entry, address_of
from spidey_project.store.mongo.chunks import ChangingField, Kept, is_large
from spidey_project.store.mongo.database import Database, Document


class MongoEntries:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._entries = db.db.entries
        self._data = ChangingField(db, "entries", "data", "entry/")

    def _find(self, collection: str, query: Document, fields: Document | None = None, limit: int = 0) -> list[Document]:
        return self._db.call(
            lambda session: list(self._db.db[collection].find(query, fields, limit=limit, session=session))
        )

    def _write(self, collection: str, writes: Sequence[Any]) -> None:
        if writes:
            self._db.call(lambda session: self._db.db[collection].bulk_write(writes, session=session))

    def _read(self, documents: Iterable[Document]) -> Iterator[Entry]:
        return (Entry.unpacked(data) for data in map(self._data.read, documents) if data)

    def feeds(self) -> Mapping[str, Any]:
        return self._records("feeds")

    def put_feeds(self, records: Mapping[str, Any]) -> None:
        self._put_records("feeds", records)

    def delete_feeds(self, urls: Sequence[str]) -> None:
        self._delete("feeds", urls)

    def subscriptions(self) -> Mapping[str, Any]:
        return self._records("subscriptions")

    def put_subscriptions(self, records: Mapping[str, Any]) -> None:
        self._put_records("subscriptions", records)

    def delete_subscriptions(self, urls: Sequence[str]) -> None:
        self._delete("subscriptions", urls)

    def _records(self, collection: str) -> Mapping[str, Any]:
        return {each["_id"]: each["record"] for each in self._find(collection, {})}

    def _put_records(self, collection: str, records: Mapping[str, Any]) -> None:
        self._write(collection, [ReplaceOne({"_id": url}, {"record": each}, True) for url, each in records.items()])

    def _delete(self, collection: str, ids: Sequence[str]) -> None:
        self._write(collection, [DeleteMany({"_id": {"$in": ids}})])

    def put(self, entries: Sequence[Entry]) -> None:
        indexes = self._indexes()
        keys = [entry.key for entry in entries]
        chunked = self._data.chunked(keys)
        copies = self._find("entries", {"story": {"$in": [entry.story for entry in entries]}}, {"data": 0})
        marks = {each["story"]: Mark(each["is_read"], each["is_starred"]) for each in copies}
        writes = []
        for entry in entries:
            data, update = entry.packed(), partial(_update, entry, marks.get(entry.story, Mark()), indexes)
            if is_large(data) or entry.key in chunked:
                self._data.write(entry.key, data, update)
            else:
                writes.append(UpdateOne({"_id": entry.key}, update(data), upsert=True))
        self._write("entries", writes)
        # An index that subscribed just now may have queued everything before these arrived.
        for index in set(self._indexes()) - set(indexes):
            self._queue(index, {"_id": {"$in": keys}})

    def _indexes(self) -> list[str]:
        return [index["_id"] for index in self._find("indexes", {})]

    def _queue(self, index: str, query: Document) -> None:
        self._db.call(
            lambda session: self._entries.update_many(query, {"$addToSet": {"waits_for": index}}, session=session)
        )

    def get(self, keys: Sequence[str]) -> Mapping[str, Entry]:
        return {entry.key: entry for entry in self._read(self._find("entries", {"_id": {"$in": keys}}))}

    def present(self, keys: Sequence[str]) -> list[str]:
        return [each["_id"] for each in self._find("entries", {"_id": {"$in": keys}}, {"_id": 1})]

    def delete(self, keys: Sequence[str]) -> None:
        chunked = self._data.chunked(list(keys))
        for key in chunked:
            self._data.delete(key)
        self._delete("entries", [key for key in keys if key not in chunked])

    def keys(self, feed: str) -> list[str]:
        return [each["_id"] for each in self._find("entries", {"feed": feed}, {"_id": 1})]

    def linking(self, feed: str, urls: Sequence[str], guids: Sequence[str] = ()) -> list[Entry]:
        query = {"$or": [{"feed": feed, "url": _any_address(urls)}, {"feed": feed, "guid": _any_address(guids)}]}
        return list(self._read(self._find("entries", query)))

    def dated(self, feed: str, dates: Sequence[str]) -> list[Entry]:
        return list(self._read(self._find("entries", {"feed": feed, "published": {"$in": dates}})))

    def at(self, urls: Sequence[str], but: Collection[str] = ()) -> list[Entry]:
        return list(self._read(self._find("entries", {"url": _any_address(urls), "_id": {"$nin": list(but)}})))

    def all(self) -> Iterator[Entry]:
        return self._read(self._db.stream("entries", {}, {"data": 1}, "", "\U0010ffff"))

    def counts(self) -> Mapping[str, int]:
        pipeline: list[Document] = [{"$group": {"_id": "$feed", "count": {"$sum": 1}}}]
        groups = self._db.call(lambda session: list(self._entries.aggregate(pipeline, hint="by_link", session=session)))
        return {group["_id"]: group["count"] for group in groups}

    def due(self, now: float, feed: str | None = None) -> list[tuple[str, str]]:
        query: Document = {"due": {"$lte": now}} if feed is None else {"due": {"$lte": now}, "feed": feed}
        return [(each["feed"], each["_id"]) for each in self._find("entries", query, {"feed": 1})]

    def failures(self, since: float) -> Mapping[str, Failures]:
        pipeline: list[Document] = [
            {"$match": {"failed": {"$gte": since}}},
            {"$sort": {"failed": 1}},
            {"$group": {"_id": "$feed", "count": {"$sum": 1}, "key": {"$last": "$_id"}}},
        ]
        groups = self._db.call(lambda session: list(self._entries.aggregate(pipeline, session=session)))
        return {group["_id"]: Failures(group["count"], group["key"]) for group in groups}

    def subscribe(self, index: str, *, anew: bool = False) -> None:
        if anew or not self._find("indexes", {"_id": index, "queued": True}):
            self._write("indexes", [ReplaceOne({"_id": index}, {"queued": False}, upsert=True)])
            self._queue(index, {})
            self._write("indexes", [ReplaceOne({"_id": index}, {"queued": True})])

    def changes(self, index: str, limit: int) -> list[Change]:
        waiting = self._find("entries", {"waits_for": index}, None, limit)
        versions = {each["_id"]: each["version"] for each in waiting}
        return [Change(entry, versions[entry.key]) for entry in self._read(waiting)]

    def indexed(self, index: str, changes: Sequence[Change]) -> None:
        writes = []
        for entry, version in changes:
            writes.append(UpdateOne({"_id": entry.key, "version": version}, {"$pull": {"waits_for": index}}))
            writes.append(
                UpdateOne({"_id": entry.key, "version": {"$ne": version}}, {"$addToSet": {"waits_for": index}})
            )
        self._write("entries", writes)


def _update(entry: Entry, mark: Mark, indexes: list[str], data: Kept) -> Document:
    fields = {
        "feed": entry.feed,
        "url": address_of(entry.url),
        "guid": address_of(entry.guid),
        "published": entry.published or "",
        "due": entry.due_at,
        "failed": entry.failed_at,
        "data": data,
    }
    update: Document = {"$set": fields, "$inc": {"version": 1}, "$addToSet": {"waits_for": {"$each": indexes}}}
    if entry.feed != CRAWLED:
        fields |= {"story": entry.story, "time": entry.time or ""}
        update["$setOnInsert"] = {"added": time.time(), **mark._asdict()}
    return update


def _any_address(links: Sequence[str]) -> Document:
    return {"$in": list(set(map(address_of, links)))}
