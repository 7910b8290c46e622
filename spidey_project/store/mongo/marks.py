"""The reader's marks in MongoDB. They are fields of the entries, and an index has all that lists and counts need."""

from collections.abc import Iterable, Mapping, Sequence

from pymongo import UpdateMany

from spidey_project.store.base import END, Mark, Selection
from spidey_project.store.mongo.database import Database, Document

_BATCH = 5000


def _query(selection: Selection) -> Document:
    # Crawled pages have no mark.
    query: Document = {"time": {"$gte": ""}}
    for field, wanted in zip(("feed", "_id", "is_read", "is_starred"), selection, strict=True):
        if wanted is not None:
            query[field] = wanted if isinstance(wanted, bool) else {"$in": wanted}
    return query


class MongoMarks:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._entries = db.db.entries

    def get(self, keys: Sequence[str]) -> Mapping[str, Mark]:
        query = _query(Selection(keys=keys))
        found = self._db.call(lambda session: list(self._entries.find(query, Mark._fields, session=session)))
        return {each["_id"]: Mark(each["is_read"], each["is_starred"]) for each in found}

    def set(self, selection: Selection, before: float = END, **fields: bool) -> None:
        query = _query(selection) | {"added": {"$lte": before}}
        found = self._db.call(lambda session: list(self._entries.find(query, ["story"], session=session)))
        stories = [each["story"] for each in found]
        batches = (stories[start : start + _BATCH] for start in range(0, len(stories), _BATCH))
        writes = [UpdateMany({"story": {"$in": batch}}, {"$set": fields}) for batch in batches]
        if writes:
            self._db.call(lambda session: self._entries.bulk_write(writes, session=session))

    def unread(self) -> Mapping[str, int]:
        steps: list[Document] = [{"$match": {"is_read": False}}, {"$group": {"_id": "$feed", "count": {"$sum": 1}}}]
        groups = self._db.call(lambda session: list(self._entries.aggregate(steps, hint="unread", session=session)))
        return {group["_id"]: group["count"] for group in groups}

    def unread_copies(self) -> Iterable[Sequence[str]]:
        steps: list[Document] = [
            {"$match": {"is_read": False}},
            {"$group": {"_id": "$story", "feeds": {"$push": "$feed"}}},
            {"$match": {"feeds.1": {"$exists": True}}},
        ]
        groups = self._db.call(lambda session: list(self._entries.aggregate(steps, hint="unread", session=session)))
        return [group["feeds"] for group in groups]

    def listed(
        self, selection: Selection, limit: int, after: str | None = None, *, backwards: bool = False
    ) -> list[tuple[str, str]]:
        query = _query(selection)
        beyond, direction = ("$gt", 1) if backwards else ("$lt", -1)
        if after is not None:
            start = self._db.call(lambda session: self._entries.find_one({"_id": after}, ["time"], session=session))
            if not (start and "time" in start):
                return []
            query["time"] = {f"{beyond}e": start["time"]}
            query["$or"] = [{"time": {beyond: start["time"]}}, {"_id": {beyond: after}}]
        order, hint = [("time", direction), ("_id", direction)], "by_time" if selection.keys is None else "_id_"
        found = self._db.call(
            lambda session: list(
                self._entries.find(query, ["story"], sort=order, limit=limit, hint=hint, session=session)
            )
        )
        return [(each["_id"], each["story"]) for each in found]
