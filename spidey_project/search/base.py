"""The contract of an index. Every method blocks, and raises SearchError if the index can't be used."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from spidey_project.search.analysis import Indexed
from spidey_project.search.query import Filters, Query

TITLE_WEIGHT = 5


class Match(NamedTuple):
    key: str
    story: str
    score: float


class Index(Protocol):
    def identity(self) -> str:
        """Return the name under which the store queues changes for it."""

    def replace(self, rows: Sequence[Indexed]) -> None:
        """Write these rows. An empty row removes its entry."""

    def clear(self) -> None: ...

    def languages(self) -> list[str]: ...

    def search(self, query: Query, filters: Filters, limit: int) -> list[Match]:
        """Return the matches, best first. `query` requires at least one clause."""

    def close(self) -> None: ...


def seconds_of(published: str | None) -> int | None:
    return int(datetime.fromisoformat(published).timestamp()) if published else None


def conditions(filters: Filters) -> list[tuple[str, object]]:
    """Return the SQL comparisons that both back ends understand, each with its value."""
    wanted = {
        "language =": filters.language,
        "resource_id =": filters.resource_id,
        "published >=": filters.since and int(filters.since.timestamp()),
        "published <=": filters.until and int(filters.until.timestamp()),
    }
    return [(comparison, value) for comparison, value in wanted.items() if value is not None]
