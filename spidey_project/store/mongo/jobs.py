"""The job queue in MongoDB. A job and all that it commits are one document, so no transaction is needed."""

import re
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from uuid import uuid4

from pymongo import UpdateOne
from pymongo.client_session import ClientSession
from pymongo.errors import BulkWriteError

from spidey_project.plan.jobs import Cookie, Job, Lease, Outcome, Page, Result, State
from spidey_project.store.base import END, LEASED, OPEN, SUSPECT, Backlog, Committed
from spidey_project.store.mongo.chunks import Chunks
from spidey_project.store.mongo.database import DUPLICATE_KEY, Database, Document, in_seconds, literals

# Workers that claim at once pick the same jobs, and the losers look again.
_CLAIM_ATTEMPTS = 4
_URLS_PER_QUERY = 1000
_LEASE_FIELDS = ["worker", "claim", "lease_end"]
_NO_VALUES = {"values": 0}


def _id(crawl_id: str, place: int) -> str:
    """Sorts in crawl order. No crawl id has a slash."""
    return f"{crawl_id}/{place:016x}"


def _field(name: str) -> str:
    """A processor's name may hold what a field's can't."""
    return name.encode().hex()


class MongoJobs:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._chunks = Chunks(db)
        self._jobs = db.db.jobs

    def add(self, crawl_id: str, jobs: Sequence[Job]) -> None:
        new = {"state": OPEN, "unfinished": True, "token": 0, "lost": 0, "suspect": False, "created": time.time()}
        documents = [
            {"_id": _id(crawl_id, job.place), "crawl": crawl_id, "key": job.key, **job._asdict(), **new} for job in jobs
        ]

        def insert(session: ClientSession) -> None:
            try:
                self._jobs.insert_many(documents, ordered=False, session=session)
            except BulkWriteError as error:
                codes = {each["code"] for each in error.details["writeErrors"]}
                if codes != {DUPLICATE_KEY} or error.details["writeConcernErrors"]:
                    raise

        self._db.call(insert)

    def known(self, crawl_id: str, urls: Sequence[str], round: int, place: int) -> Collection[str]:
        # In parts, since one page's links may outgrow a query.
        parts = (urls[start : start + _URLS_PER_QUERY] for start in range(0, len(urls), _URLS_PER_QUERY))
        fields = {"key": 1, "round": 1, "place": 1}
        found = (
            job for part in parts for job in self._find({"crawl": crawl_id, "key": {"$in": part}}, fields, "by_key")
        )
        return {job["key"] for job in found if (job["round"], job["place"]) < (round, place)}

    def _find(self, query: Document, projection: Document, index: str, limit: int = 0) -> list[Document]:
        return self._db.call(lambda s: list(self._jobs.find(query, projection, limit=limit, hint=index, session=s)))

    def claim(
        self,
        crawl_id: str,
        round: int,
        worker: str,
        limit: int,
        seconds: float,
        *,
        suspects: bool = False,
        but: Sequence[str] = (),
    ) -> list[Lease]:
        claimable = {"state": OPEN, "crawl": crawl_id, "round": round, "suspect": suspects}
        if but:
            claimable["url"] = {"$not": {"$regex": "|".join(f"^{re.escape(prefix)}" for prefix in but)}}
        ours = {"state": LEASED, "worker": worker, "claim": uuid4().hex}
        lease = literals(ours) | {"token": {"$add": ["$token", 1]}, "lease_end": in_seconds(seconds)}
        has_written = False

        def claim(session: ClientSession) -> list[Document]:
            nonlocal has_written
            wanted = limit
            for _ in range(_CLAIM_ATTEMPTS):
                head = self._db.anywhere("jobs").find(
                    claimable, {"_id": 1}, sort=[("turn", 1)], limit=wanted, hint="open"
                )
                ids = [job["_id"] for job in head]
                # After a write whose answer was lost, even an empty one makes its jobs visible below.
                if ids or has_written:
                    has_written = True
                    query = {"_id": {"$in": ids}, **claimable}
                    won = self._jobs.update_many(query, [{"$set": lease}], hint="_id_", session=session).modified_count
                    wanted -= won
                if not ids or won == len(ids):
                    break
            return (
                list(self._jobs.find(ours, sort=[("turn", 1)], hint="leased", session=session)) if has_written else []
            )

        return [Lease(crawl_id, _job(job), job["token"], job["lost"]) for job in self._db.call(claim)]

    def commit(self, results: Sequence[Result]) -> None:
        writes = []
        for (crawl_id, job, token, _), outcome, values in results:
            kept = {_field(name): self._chunks.keep(f"crawl/{crawl_id}", data) for name, data in values.items()}
            update = {
                "$set": {"state": outcome.state, "outcome": outcome[1:], "values": kept},
                "$unset": dict.fromkeys(["unfinished", *_LEASE_FIELDS], True),
            }
            writes.append(
                UpdateOne({"_id": _id(crawl_id, job.place), "state": LEASED, "token": token}, update, hint="_id_")
            )
        self._db.call(lambda session: self._jobs.bulk_write(writes, ordered=False, session=session))

    def _update_leased(self, query: Document, *stages: Document) -> None:
        leased = {"state": LEASED, **query}
        self._db.call(lambda session: self._jobs.update_many(leased, list(stages), hint="leased", session=session))

    def renew(self, worker: str, seconds: float) -> None:
        self._update_leased({"worker": worker}, {"$set": {"lease_end": in_seconds(seconds)}})

    def release(self, worker: str, crawl_id: str | None = None) -> None:
        query = {"worker": worker} | ({"crawl": crawl_id} if crawl_id else {})
        self._update_leased(query, {"$set": {"state": OPEN}}, {"$unset": _LEASE_FIELDS})

    def reopen_expired(self, crawl_id: str) -> None:
        self._update_leased(
            {"crawl": crawl_id, "$expr": {"$lt": ["$lease_end", in_seconds()]}},
            {"$set": {"state": OPEN, "lost": {"$add": ["$lost", 1]}}},
            {"$set": {"suspect": {"$gte": ["$lost", SUSPECT]}}},
            {"$unset": _LEASE_FIELDS},
        )

    def _update(self, query: Document, update: Document) -> None:
        self._db.call(lambda session: self._jobs.update_many(query, update, hint="tally", session=session))

    def reopen_failed(self, crawl_id: str, round: int) -> None:
        reopened = {"state": OPEN, "unfinished": True, "round": round, "lost": 0, "suspect": False}
        self._update(
            {"crawl": crawl_id, "state": State.FAILED}, {"$set": reopened, "$unset": {"outcome": True, "values": True}}
        )

    def erase(self, crawl_id: str, names: Sequence[str]) -> None:
        for path in (f"values.{_field(name)}" for name in names):
            large = self._find({"crawl": crawl_id, path: {"$type": "object"}}, {path: 1}, "tally")
            self._update({"crawl": crawl_id, path: {"$exists": True}}, {"$unset": {path: True}})
            self._chunks.erase([kept for job in large for kept in job["values"].values()])
        self._update({"crawl": crawl_id, "state": {"$ne": State.FAILED}}, {"$unset": {"request": True}})

    def backlog(self, crawl_id: str, round: int) -> Backlog:
        def has(index: str, **query: object) -> bool:
            return bool(self._find({"crawl": crawl_id, "round": round, **query}, {"_id": 1}, index, limit=1))

        if not has("unfinished", unfinished=True):
            return Backlog(open=False, suspects=False, leased=False)
        is_open, suspects = has("open", state=OPEN, suspect=False), has("open", state=OPEN, suspect=True)
        return Backlog(is_open, suspects, leased=not (is_open or suspects) or has("leased", state=LEASED))

    def _stream(self, crawl_id: str, start: int, end: int, query: Document, projection: Document) -> Iterator[Document]:
        after = _id(crawl_id, start - 1) if start else f"{crawl_id}/"
        return self._db.stream("jobs", query, projection, after, _id(crawl_id, end))

    def pages(self, crawl_id: str, start: int = 0, end: int = END, state: State | None = None) -> Iterator[Page]:
        return map(_page, self._stream(crawl_id, start, end, {"state": state} if state else {}, _NO_VALUES))

    def page(self, crawl_id: str, key: str) -> Page | None:
        return next(map(_page, self._find({"crawl": crawl_id, "key": key}, _NO_VALUES, "by_key", limit=1)), None)

    def values(self, crawl_id: str, name: str, start: int = 0, end: int = END) -> Iterator[tuple[int, bytes]]:
        path = f"values.{_field(name)}"
        for job in self._stream(crawl_id, start, end, {path: {"$exists": True}}, {"place": 1, path: 1}):
            yield job["place"], self._chunks.fetch_whole(job["values"][_field(name)])

    def committed(self, crawl_id: str, urls: Sequence[str], names: Sequence[str]) -> Mapping[str, Committed]:
        found = {}
        for start in range(0, len(urls), _URLS_PER_QUERY // 2):
            keys = [key for url in urls[start : start + _URLS_PER_QUERY // 2] for key in (url, f"again {url}")]
            query = {"crawl": crawl_id, "key": {"$in": keys}, "outcome": {"$exists": True}}
            for job in self._find(query, {"created": 0}, "by_key"):
                kept = {name: job["values"][_field(name)] for name in names if _field(name) in job["values"]}
                values = {name: self._chunks.fetch_whole(each) for name, each in kept.items()}
                found[job["key"]] = Committed(_page(job), values)
        return found

    def tally(self, crawl_id: str) -> Mapping[tuple[int, bool, str], int]:
        group = {"_id": {"depth": "$depth", "external": "$external", "state": "$state"}, "count": {"$sum": 1}}
        pipeline: list[Document] = [{"$match": {"crawl": crawl_id}}, {"$group": group}]
        groups = self._db.call(lambda session: list(self._jobs.aggregate(pipeline, hint="tally", session=session)))
        return {(each["_id"]["depth"], each["_id"]["external"], each["_id"]["state"]): each["count"] for each in groups}


def _job(document: Document) -> Job:
    cookies = tuple(Cookie(*each) for each in document["cookies"])
    return Job(**{name: document[name] for name in Job._fields if name in document})._replace(cookies=cookies)


def _page(document: Document) -> Page:
    outcome = Outcome.from_stored(document["state"], document["outcome"]) if "outcome" in document else Outcome()
    return Page(_job(document), outcome)
