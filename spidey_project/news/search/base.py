"""The contract of an index. Every method blocks, and raises SearchError if the index can't be used."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Protocol

from spidey_project.base.errors import SearchError
from spidey_project.news.search.query import Filters, Query
from spidey_project.news.search.rows import Row

TITLE_WEIGHT = 5
# Rows with no time come after all others.
_NEVER = -(2**62)


class ForeignRowError(SearchError):
    """The index has a row that another release wrote."""


class Sort(StrEnum):
    RELEVANCE = "relevance"
    DATE = "date"


class Match(NamedTuple):
    key: str
    is_earlier: bool
    story: str
    lemmas: str
    score: float


class Index(Protocol):
    def identity(self) -> str:
        """Return the name under which the store queues changes for it."""

    def is_ready(self) -> bool:
        """Say whether it exists in today's format. If not, `clear` makes it so."""

    def replace(self, keys: Sequence[str], rows: Sequence[Row]) -> None:
        """Make `rows` the only rows of the entries with these keys."""

    def clear(self) -> None: ...

    def languages(self) -> list[str]: ...

    def search(self, query: Query, filters: Filters, sort: Sort, limit: int) -> list[Match]:
        """Return the first matches. `query` requires at least one clause. Sorted by date, they have no score."""

    def size(self, query: Query, filters: Filters) -> int:
        """Return how many rows match."""

    def close(self) -> None: ...


def time_of(row: Row) -> int:
    """Return the number that a row is sorted and filtered by."""
    return int(datetime.fromisoformat(row.time).timestamp()) if row.time else _NEVER


def conditions(filters: Filters) -> dict[str, object]:
    """Return the SQL comparisons that both back ends understand, each with its value."""
    wanted = {
        "language =": filters.language,
        "resource_id =": filters.resource_id,
        "published >=": filters.since and int(filters.since.timestamp()),
        "published <=": filters.until and int(filters.until.timestamp()),
    }
    return {comparison: value for comparison, value in wanted.items() if value is not None}


def narrowing(comparisons: Iterable[str], placeholder: str) -> str:
    """Return the SQL that adds these comparisons to a WHERE clause."""
    return "".join(f" AND {comparison} {placeholder}" for comparison in comparisons)
