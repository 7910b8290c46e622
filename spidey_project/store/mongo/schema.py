"""The format. Its version is the number of migrations applied, so never edit a released one.

Two processes may run a migration at once, and a crash may cut one short, so each must be safe to repeat.
"""

from itertools import islice

from pymongo import IndexModel, UpdateOne
from pymongo.client_session import ClientSession
from pymongo.database import Database

from spidey_project.store.entries import CRAWLED, address_of, date_in, guid_in, story_in, time_in
from spidey_project.store.mongo.database import Document


def _partial(name: str, only: Document, *keys: str) -> IndexModel:
    return IndexModel(list(keys), name=name, partialFilterExpression=only)


def _create_crawl_indexes(db: Database[Document], session: ClientSession) -> None:
    jobs = [
        IndexModel(["crawl", "key"], name="by_key", unique=True),
        IndexModel(["crawl", "depth", "external", "state"], name="tally"),
        _partial("open", {"state": "open"}, "crawl", "round", "suspect", "turn"),
        _partial("leased", {"state": "leased"}, "worker", "crawl"),
        # A job stays put in this one as it goes from open to leased and back, so no scan can miss it.
        _partial("unfinished", {"unfinished": True}, "crawl", "round"),
    ]
    db.jobs.create_indexes(jobs, session=session)
    db.crawls.create_index("status", session=session)
    db.cache.create_index("users", session=session)
    db.chunks.create_index("owner", session=session)


def _create_entry_indexes(db: Database[Document], session: ClientSession) -> None:
    entries = [IndexModel(["feed", "url"], name="by_link"), IndexModel("due"), IndexModel("waits_for")]
    db.entries.create_indexes(entries, session=session)


def _index_guids(db: Database[Document], session: ClientSession) -> None:
    """Crawls also have an owner, and cookies their attributes, which format 2's readers would miss."""
    # An entry so large that it is kept in chunks is known by its link, until a poll writes it again.
    query = {"feed": {"$ne": CRAWLED}, "guid": {"$exists": False}, "data": {"$type": "binData"}}
    old = db.entries.find(query, {"data": 1}, session=session)
    while batch := list(islice(old, 500)):
        writes = [UpdateOne({"_id": each["_id"]}, {"$set": {"guid": guid_in(each["data"])}}) for each in batch]
        db.entries.bulk_write(writes, session=session)
    entries = [IndexModel(["feed", "guid"], name="by_guid"), IndexModel("url"), IndexModel("failed")]
    db.entries.create_indexes(entries, session=session)


def _index_addresses_and_dates(db: Database[Document], session: ClientSession) -> None:
    """Crawls, outcomes and subscriptions also have fields that format 3's readers would miss."""

    def update(entry: Document) -> UpdateOne:
        published = date_in(entry["data"]) if isinstance(entry["data"], bytes) else ""
        fields = {"url": address_of(entry["url"]), "guid": address_of(entry.get("guid", "")), "published": published}
        return UpdateOne({"_id": entry["_id"]}, {"$set": fields})

    old = db.entries.find({"published": {"$exists": False}}, session=session)
    while batch := list(islice(old, 500)):
        db.entries.bulk_write(list(map(update, batch)), session=session)
    db.entries.create_index(["feed", "published"], name="by_date", session=session)


def _add_marks(db: Database[Document], session: ClientSession) -> None:
    """A job may also have a Request, and the store has records, which format 4's readers would miss."""

    def update(entry: Document) -> UpdateOne:
        data = entry["data"]
        story, time = (story_in(data), time_in(data)) if isinstance(data, bytes) else (entry["_id"], entry["published"])
        fields = {"story": story, "time": time, "added": 0, "is_read": False, "is_starred": False}
        return UpdateOne({"_id": entry["_id"], "time": {"$exists": False}}, {"$set": fields})

    old = db.entries.find({"feed": {"$ne": CRAWLED}, "time": {"$exists": False}}, session=session)
    while batch := list(islice(old, 500)):
        db.entries.bulk_write(list(map(update, batch)), session=session)
    entries = [
        IndexModel(["time", "_id", "feed", "is_read", "is_starred", "story"], name="by_time"),
        IndexModel(["is_read", "feed", "story"], name="unread"),
        IndexModel("story"),
    ]
    db.entries.create_indexes(entries, session=session)


MIGRATIONS = (_create_crawl_indexes, _create_entry_indexes, _index_guids, _index_addresses_and_dates, _add_marks)
