"""The contract of a store. A back end keeps records and makes writes atomic; it decides nothing.

Every method blocks, may be called from any thread, and raises StoreError if the store can't be used.
Times are in seconds, on the store's own clock.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple, Protocol

from spidey_project.plan.jobs import Crawl, Frontier, Job, Lease, Page, Result, State, Status
from spidey_project.store.entries import Entry

END = 2**62
# A job that has lost this many workers is a suspect, and is claimed only on its own.
SUSPECT = 2
OPEN = "open"
LEASED = "leased"


class Intent(Enum):
    """What a file is opened for. It matters where the file can't be written in the usual way."""

    WRITING = auto()
    # A read-only file is read through a temporary copy, which can be migrated and indexed.
    READING = auto()
    # On a full disk, the file is changed in place.
    FREEING = auto()


class Crawls(Protocol):
    def create(self, crawl: Crawl) -> Crawl:
        """Add the crawl unless its id is taken. Either way, return the stored one."""

    def get(self, crawl_id: str) -> Crawl | None: ...

    def all(self, status: Status | None = None) -> list[Crawl]:
        """Oldest first."""

    def update(self, crawl_id: str, only_if: Status | None = None, **fields: Any) -> None:
        """Set fields of the Crawl, its frontier aside."""

    def advance(self, crawl_id: str, frontier: Frontier, **fields: Any) -> None:
        """Publish a round, if the crawl is still at the one before."""

    def delete(self, crawl_id: str) -> None:
        """Drop a crawl with its jobs and values."""


class Backlog(NamedTuple):
    """What a round still has. It is done when it has none of these."""

    open: bool
    suspects: bool
    leased: bool


class Committed(NamedTuple):
    page: Page
    values: dict[str, bytes]


class Jobs(Protocol):
    def add(self, crawl_id: str, jobs: Sequence[Job]) -> None:
        """Add jobs as open. Adding one twice does nothing."""

    def known(self, crawl_id: str, urls: Sequence[str], round: int, place: int) -> Collection[str]:
        """Those of `urls` that are jobs before (round, place)."""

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
        """Lease open jobs by turn, each with a new token: either suspects or the others.

        It passes over those whose URLs begin with one of `but`.
        """

    def commit(self, results: Sequence[Result]) -> None:
        """Write each result whole if its token is current, and otherwise not at all."""

    def renew(self, worker: str, seconds: float) -> None: ...

    def release(self, worker: str, crawl_id: str | None = None) -> None:
        """Reopen a worker's jobs at no cost to them."""

    def reopen_expired(self, crawl_id: str) -> None:
        """Reopen the jobs whose leases have ended, and count a lost worker against each."""

    def reopen_failed(self, crawl_id: str, round: int) -> None:
        """Make the failed jobs open ones of this round, with no outcome and no values."""

    def erase(self, crawl_id: str, names: Sequence[str]) -> None:
        """Erase these values, and the `request` of every job that did not fail. They may hold secrets."""

    def backlog(self, crawl_id: str, round: int) -> Backlog: ...

    def pages(self, crawl_id: str, start: int = 0, end: int = END, state: State | None = None) -> Iterator[Page]:
        """Stream jobs in crawl order. An unfinished one has the outcome `ready`."""

    def page(self, crawl_id: str, key: str) -> Page | None: ...

    def values(self, crawl_id: str, name: str, start: int = 0, end: int = END) -> Iterator[tuple[int, bytes]]:
        """Stream the places and values committed under `name`, in crawl order."""

    def committed(self, crawl_id: str, urls: Sequence[str], names: Sequence[str]) -> Mapping[str, Committed]:
        """By key, the finished jobs that have these URLs, each whole with those of the values `names` that it has."""

    def tally(self, crawl_id: str) -> Mapping[tuple[int, bool, str], int]:
        """Job counts by depth, whether external, and OPEN, LEASED or the outcome's state."""


class Role(StrEnum):
    """What a live process does for a store."""

    # It runs the one crawl that it was started for.
    CRAWL = "crawl"
    # It takes every crawl, or says why not.
    WORKER = "worker"
    POLLER = "poller"
    # The poller of `spidey serve`, which gives way to any other.
    STAND_IN_POLLER = "stand-in poller"


@dataclass(frozen=True)
class Worker:
    id: str
    machine: str
    pid: int
    # Tells the process from a later one with the same pid.
    birth: str
    # Pages a second, lately.
    rate: float = 0
    in_progress: int = 0
    # The crawls that it works on.
    crawls: Sequence[str] = ()
    # Why it leaves some crawls alone, by crawl id.
    skipped: Mapping[str, str] = field(default_factory=dict)
    role: str = Role.CRAWL
    # What it waits for in the crawls that it works on, by crawl id.
    waits: Mapping[str, str] = field(default_factory=dict)


class Workers(Protocol):
    def announce(self, worker: Worker, seconds: float) -> None:
        """Record a worker as live for this long."""

    def all(self, *, live: bool) -> list[Worker]:
        """The live workers, or those that fell silent."""

    def remove(self, worker: str) -> None: ...


class Records(Protocol):
    """Small JSON records by key, which several processes may change at once."""

    def get(self, keys: Sequence[str]) -> Mapping[str, tuple[str, Any]]:
        """The version and record of those that have one."""

    def all(self, prefix: str) -> Mapping[str, Any]:
        """The records whose keys begin so, in the order of their keys."""

    def swap(self, key: str, version: str | None, record: Any) -> bool:
        """Replace the record if it is still at `version`. None stands for having no record."""


def change(records: Records, key: str, changed: Callable[[Any], Any]) -> Any:
    """Replace a record by what `changed` makes of it, and return that. None stands for having no record."""
    while True:
        version, old = records.get([key]).get(key, (None, None))
        new = changed(old)
        if new == old or records.swap(key, version, new):
            return new


def overwrite(records: Records, key: str, record: Any) -> None:
    change(records, key, lambda old: record)


class CachedPage(NamedTuple):
    status: int
    headers: Sequence[tuple[str, str]]
    # False if the download stopped after the headers.
    has_body: bool
    # Compressed. None from a look-up that left it out, as it may a large one.
    body: bytes | None = None
    age: float = 0


class Cache(Protocol):
    def get(self, keys: Sequence[bytes], *, bodies: bool) -> Mapping[bytes, CachedPage]: ...

    def put(self, user: str, pages: Mapping[bytes, CachedPage]) -> None:
        """Store pages as new, and as used by `user`."""

    def use(self, user: str, keys: Sequence[bytes], *, revalidated: bool) -> None:
        """Record that `user` used these pages. Revalidated ones are as new again."""

    def drop(self, keys: Sequence[bytes]) -> None: ...

    def forget(self, user: str) -> None:
        """Drop the pages that only `user` used."""


class Notes(Protocol):
    """Values of any size, by key."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...

    def delete(self, key: str) -> None: ...


class Change(NamedTuple):
    entry: Entry
    version: int


class Failures(NamedTuple):
    """The articles of one feed that could not be fetched."""

    articles: int
    latest_key: str


class Entries(Protocol):
    """Feeds and their entries. Each search index has a queue of the entries that changed."""

    def feeds(self) -> Mapping[str, Any]:
        """A JSON record for each feed's URL."""

    def put_feeds(self, records: Mapping[str, Any]) -> None: ...

    def delete_feeds(self, urls: Sequence[str]) -> None:
        """Drop the records of these feeds, and none of their entries."""

    def subscriptions(self) -> Mapping[str, Any]:
        """Return a JSON record for each subscribed URL. They are apart from `feeds`, which a poller overwrites."""

    def put_subscriptions(self, records: Mapping[str, Any]) -> None: ...

    def delete_subscriptions(self, urls: Sequence[str]) -> None: ...

    def put(self, entries: Sequence[Entry]) -> None:
        """Add or replace entries by key. Each is queued for every index in the same write."""

    def get(self, keys: Sequence[str]) -> Mapping[str, Entry]: ...

    def present(self, keys: Sequence[str]) -> list[str]:
        """Return those of the keys that have an entry, without reading any."""

    def delete(self, keys: Sequence[str]) -> None:
        """Drop entries, and take them off every queue. No index learns of it."""

    def keys(self, feed: str) -> list[str]: ...

    def linking(self, feed: str, urls: Sequence[str], guids: Sequence[str] = ()) -> list[Entry]:
        """Return the feed's entries that have one of these links or guids. Here and in `at`, `address_of` counts."""

    def dated(self, feed: str, dates: Sequence[str]) -> list[Entry]:
        """Return the feed's entries that were published at one of these moments."""

    def at(self, urls: Sequence[str], but: Collection[str] = ()) -> list[Entry]:
        """Return the entries of every feed that have one of these links, but for those with these keys."""

    def all(self) -> Iterator[Entry]:
        """Stream them by key."""

    def counts(self) -> Mapping[str, int]:
        """By feed."""

    def due(self, now: float, feed: str | None = None) -> list[tuple[str, str]]:
        """The feed and key of each entry whose article is to be fetched by `now`."""

    def failures(self, since: float) -> Mapping[str, Failures]:
        """Count, by feed, the articles whose last fetch failed at or after `since`."""

    def subscribe(self, index: str, *, anew: bool = False) -> None:
        """Give an index a queue. If it is new, or `anew`, every entry is queued."""

    def changes(self, index: str, limit: int) -> list[Change]: ...

    def indexed(self, index: str, changes: Sequence[Change]) -> None:
        """Take entries off the queue. Any that has changed since is queued, even if another took it off."""


class Mark(NamedTuple):
    is_read: bool = False
    is_starred: bool = False


class Selection(NamedTuple):
    """Some of the feeds' entries. None stands for any."""

    feeds: Sequence[str] | None = None
    keys: Sequence[str] | None = None
    is_read: bool | None = None
    is_starred: bool | None = None


class Marks(Protocol):
    """What the reader has done with each entry of a feed.

    No poll changes a mark, and it goes with its entry. A new entry takes that of its story in another feed.
    """

    def get(self, keys: Sequence[str]) -> Mapping[str, Mark]: ...

    def set(self, selection: Selection, before: float = END, **fields: bool) -> None:
        """Set fields for those that had arrived by the time `before`, and for their stories' other entries."""

    def unread(self) -> Mapping[str, int]:
        """Count by feed."""

    def unread_copies(self) -> Iterable[Sequence[str]]:
        """For each unread story that has several entries, give their feeds."""

    def listed(
        self, selection: Selection, limit: int, after: str | None = None, *, backwards: bool = False
    ) -> list[tuple[str, str]]:
        """Give keys with their stories, newest first. `after` is a key, which need not be in the selection."""


class Store(Protocol):
    @property
    def crawls(self) -> Crawls: ...

    @property
    def jobs(self) -> Jobs: ...

    @property
    def workers(self) -> Workers: ...

    @property
    def hosts(self) -> Records:
        """One for each host that is in use."""

    @property
    def records(self) -> Records: ...

    @property
    def cache(self) -> Cache: ...

    @property
    def entries(self) -> Entries: ...

    @property
    def marks(self) -> Marks: ...

    @property
    def notes(self) -> Notes: ...

    @property
    def salt(self) -> bytes:
        """Random, and fixed for the life of the store."""

    def now(self) -> float: ...

    def stop_waiting(self) -> None:
        """From now on, fail where it would have waited for an unavailable server."""

    def close(self) -> None: ...
