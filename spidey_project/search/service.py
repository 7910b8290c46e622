"""Keeping an index in step with its store, and answering queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spidey_project.errors import UsageError, require
from spidey_project.net.urls import hide_password
from spidey_project.search.analysis import Indexed
from spidey_project.search.base import Index, Match
from spidey_project.search.fts5 import Fts5Index
from spidey_project.search.query import Filters, Query, parse_query
from spidey_project.search.snippets import Snippet, snippet_of
from spidey_project.store import TEMPORARY_STORE, is_server, sqlite_path
from spidey_project.store.base import Store
from spidey_project.store.entries import Entry

_BATCH = 200


@dataclass(frozen=True)
class Hit:
    entry: Entry
    snippet: Snippet
    score: float

    def to_json(self) -> dict[str, Any]:
        entry = self.entry
        return {
            "url": entry.url,
            "title": entry.title,
            "snippet": self.snippet.html,
            "language": entry.language,
            "published": entry.published,
            "chunk": self.snippet.chunk,
            "score": float(f"{self.score:.6g}"),
        }


def open_index(url: str | None, store: Store, store_url: str) -> Index:
    """Open the index at `url`, or else the embedded one: beside a SQLite store, or in .spidey for a server's."""
    if url and url.startswith("manticore://"):
        require("pymysql", extra="manticore", purpose="a manticore:// index")
        from spidey_project.search.manticore import ManticoreIndex

        return ManticoreIndex(url)
    if url:
        if not url.startswith("sqlite:///"):
            raise UsageError(f"index: expected manticore://HOST:PORT or sqlite:///PATH, not {hide_password(url)!r}")
        return Fts5Index(sqlite_path(url))
    if is_server(store_url):
        return Fts5Index(Path(".spidey", f"{store.salt.hex()[:12]}.index.db"))
    path = None if store_url == TEMPORARY_STORE else sqlite_path(store_url)
    if path and path.exists():
        return Fts5Index(path.with_suffix(f".index{path.suffix}"))
    return Fts5Index(None)


class Search:
    """The index only finds and ranks. What a hit shows comes from the store."""

    def __init__(self, store: Store, index: Index) -> None:
        self._entries = store.entries
        self.index = index
        self._may_be_emptied = True

    def catch_up(self, most: float = float("inf")) -> int:
        """Index the entries that changed, up to about `most`, and return how many. If the index is down, they wait."""
        name = self.index.identity()
        # A server that is new to us, or was down, may have lost its table.
        is_emptied = self._may_be_emptied and not self.index.languages()
        # This stays set if the index fails below.
        self._may_be_emptied = True
        self._entries.subscribe(name, anew=is_emptied)
        count = 0
        while count < most:
            changes = self._entries.changes(name, _BATCH)
            if not changes:
                break
            self.index.replace([Indexed.of(entry) for entry, _ in changes])
            self._entries.indexed(name, changes)
            count += len(changes)
        self._may_be_emptied = False
        return count

    def rebuild(self) -> int:
        # Queued before, in case of a crash, and after, in case a poller emptied the queue in between.
        self._entries.subscribe(self.index.identity(), anew=True)
        self.index.clear()
        self._entries.subscribe(self.index.identity(), anew=True)
        return self.catch_up()

    def forget(self, keys: Sequence[str]) -> None:
        """Take entries that were deleted from the store out of the index."""
        for start in range(0, len(keys), _BATCH):
            self.index.replace([Indexed.of(Entry(key=key)) for key in keys[start : start + _BATCH]])

    def find(self, text: str, filters: Filters, limit: int, offset: int = 0) -> list[Hit]:
        """A query with nothing to look for, such as exclusions alone, has no hits."""
        languages = [filters.language] if filters.language else self.index.languages()
        query = parse_query(text, languages)
        if not query.required or not limit:
            return []
        matches = self._stories(query, filters, offset + limit)[offset:]
        entries = self._entries.get([match.key for match in matches])
        return [
            Hit(entries[key], snippet_of(entries[key], query), score) for key, _, score in matches if key in entries
        ]

    def _stories(self, query: Query, filters: Filters, count: int) -> list[Match]:
        """Return the best entry of each of the first `count` stories."""
        asked = min(count * 2, 1000)
        while True:
            matches = self.index.search(query, filters, asked)
            best: dict[str, Match] = {}
            for match in matches:
                best.setdefault(match.story, match)
            if len(best) >= count or len(matches) < asked:
                return list(best.values())[:count]
            asked *= 4
