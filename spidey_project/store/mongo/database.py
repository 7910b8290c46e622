"""One MongoDB connection: waiting out elections, and ordering reads."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import pymongo
from pymongo import MongoClient, ReadPreference, errors
from pymongo.client_session import ClientSession
from pymongo.collection import Collection
from pymongo.read_concern import ReadConcern

from spidey_project.base.errors import ForbiddenError, StoreError, UsageError
from spidey_project.base.net.urls import hide_password

logger = logging.getLogger(__name__)

T = TypeVar("T")
Document = dict[str, Any]

DUPLICATE_KEY = 11000

_STREAM_DOCUMENTS = 500
# Interrupted by a shutdown or a change of primary, or no majority yet.
_TRANSIENT_CODES = frozenset({6, 7, 50, 64, 89, 91, 134, 175, 189, 237, 262, 9001, 10107, 11600, 11602, 13435, 13436})
_UNAUTHORIZED, _LOGIN_FAILED = 13, 18
_NOW_SECONDS = {"$divide": [{"$toLong": "$$NOW"}, 1000]}


def in_seconds(seconds: float = 0) -> Document:
    """An expression for a time on the server's clock."""
    return {"$add": [_NOW_SECONDS, seconds]}


def literals(fields: Mapping[str, Any]) -> Document:
    """Values for an update pipeline, which would read `$x` as a field."""
    return {name: {"$literal": value} for name, value in fields.items()}


class Database:
    def __init__(self, url: str) -> None:
        self.name = hide_password(url)
        self._is_patient = True
        self._is_waiting = False
        self._lock = threading.Lock()
        self._latest: tuple[Any, Any] | None = None
        try:
            # Majorities are not the user's to weaken: an election could undo what a round was planned on.
            self.client: MongoClient[Document] = MongoClient(
                url,
                w="majority",
                readConcernLevel="majority",
                readPreference="primary",
                wTimeoutMS=4000,
                serverSelectionTimeoutMS=4000,
                connectTimeoutMS=3000,
                socketTimeoutMS=60_000,
                appname="Spidey",
            )
            self.db = self.client.get_default_database("spidey")
        except (errors.PyMongoError, ValueError, OSError) as error:
            # The driver's message may quote a piece of a password that was not escaped.
            reason = "escape : / ? # [ ] @ % in the password, and check the options" if "@" in url else error
            raise UsageError(f"store: cannot use {self.name}: {reason}") from None
        try:
            with pymongo.timeout(5):
                self.db.command("ping", read_preference=ReadPreference.PRIMARY_PREFERRED)
        except errors.PyMongoError as error:
            self.client.close()
            raise StoreError(self._explain(error)) from None

    def call(self, operation: Callable[[ClientSession], T]) -> T:
        """Run `operation`, and again for as long as there is no primary. So it must be safe to repeat.

        It sees all that earlier calls saw or wrote, even on a new primary.
        """
        while True:
            try:
                with self.client.start_session(causal_consistency=True) as session:
                    if latest := self._latest:
                        session.advance_operation_time(latest[0])
                        session.advance_cluster_time(latest[1])
                    result = operation(session)
                    self._saw(session)
                    return result
            except errors.PyMongoError as error:
                if isinstance(error, errors.OperationFailure) and error.code == _UNAUTHORIZED:
                    raise ForbiddenError(f"the store {self.name} refused: check the user and its roles") from None
                if not (_is_transient(error) and self._is_patient):
                    raise StoreError(self._explain(error)) from None
                self._wait()
            except errors.DocumentTooLarge:
                raise StoreError(f"cannot use the store {self.name}: a record is over its limit of 16 MB") from None

    def stop_waiting(self) -> None:
        self._is_patient = False

    def _saw(self, session: ClientSession) -> None:
        with self._lock:
            if session.operation_time and (not self._latest or session.operation_time > self._latest[0]):
                self._latest = (session.operation_time, session.cluster_time) if session.cluster_time else None
            if self._is_waiting and session.operation_time:
                self._is_waiting = False
                logger.warning("The store %s is back.", self.name)

    def _wait(self) -> None:
        with self._lock:
            if not self._is_waiting:
                self._is_waiting = True
                logger.warning("Waiting for the store %s: it needs a primary and a majority of its members.", self.name)
        time.sleep(0.2)

    def _explain(self, error: errors.PyMongoError) -> str:
        if isinstance(error, errors.OperationFailure) and error.code == _LOGIN_FAILED:
            return f"the store {self.name} refused the login: check the user, the password and authSource"
        text = str(error)
        if "RSGhost" in text or "replica set name" in text or "No replica set members available" in text:
            return (
                f"the server at {self.name} is not in that replica set; leave replicaSet out of the URL, "
                "or start it with `mongod --replSet rs0` and run `rs.initiate()` once in mongosh"
            )
        reason = text.partition(" (configured timeouts")[0].partition(", Timeout:")[0].partition(", full error")[0]
        return f"cannot {'reach' if _is_transient(error) else 'use'} the store {self.name}: {reason}"

    def stream(
        self, collection: str, query: Document, projection: Document, after: str, end: str
    ) -> Iterator[Document]:
        """Documents by `_id`, in short reads that each outlast an election."""

        def read(session: ClientSession) -> list[Document]:
            find = {
                "filter": {"_id": {"$gt": after, "$lt": end}, **query},
                "projection": projection,
                "sort": {"_id": 1},
            }
            # One batch, which the server keeps under 16 MB.
            options = {"hint": "_id_", "limit": _STREAM_DOCUMENTS, "batchSize": _STREAM_DOCUMENTS, "singleBatch": True}
            command = {"find": collection, **find, **options, "readConcern": _majority(session)}
            return list(self.db.command(command, session=session)["cursor"]["firstBatch"])

        while documents := self.call(read):
            yield from documents
            after = documents[-1]["_id"]

    def anywhere(self, collection: str) -> Collection[Document]:
        """For reads that a lone surviving member may answer. They take no session."""
        return self.db.get_collection(
            collection, read_preference=ReadPreference.PRIMARY_PREFERRED, read_concern=ReadConcern("local")
        )

    @property
    def has_primary(self) -> bool:
        return self.client.topology_description.has_writable_server()


def _majority(session: ClientSession) -> Document:
    after: Document = {"afterClusterTime": session.operation_time} if session.operation_time else {}
    return {"level": "majority", **after}


def _is_transient(error: errors.PyMongoError) -> bool:
    if isinstance(error, errors.BulkWriteError):
        return all(each["code"] in _TRANSIENT_CODES | {DUPLICATE_KEY} for each in error.details["writeErrors"])
    if isinstance(error, errors.OperationFailure):
        return error.code in _TRANSIENT_CODES
    return isinstance(error, errors.ConnectionFailure)
