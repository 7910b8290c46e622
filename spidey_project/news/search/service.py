"""Keeping an index in step with its store, and answering queries."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from spidey_project.base.errors import UsageError, require
from spidey_project.base.net.urls import hide_password
from spidey_project.news.search.analysis import Tag
from spidey_project.news.search.base import ForeignRowError, Index, Match, Sort
from spidey_project.news.search.fts5 import Fts5Index
from spidey_project.news.search.hits import Hit, hit_of
from spidey_project.news.search.query import Clause, Filters, Query, parse_query
from spidey_project.news.search.rows import rows_of, tagged
from spidey_project.news.search.stories import Story, copies_of
from spidey_project.store import TEMPORARY_STORE, is_server, sqlite_path
from spidey_project.store.base import Intent, Store
from spidey_project.store.entries import CRAWLED, Entry

_BATCH = 200
_FIRST_ASKED = 1000
_MOST_FEEDS_OF_A_STORY = 100
# As a limit, this is none.
EVERY = 2**62


def open_index(url: str | None, store: Store, store_url: str, intent: Intent = Intent.WRITING) -> Index:
    """Open the index at `url`, or else the embedded one: beside a SQLite store, or in .spidey for a server's."""
    if url and url.startswith("manticore://"):
        require("pymysql", extra="manticore", purpose="a manticore:// index")
        from spidey_project.news.search.manticore import ManticoreIndex

        return ManticoreIndex(url)
    if url:
        if not url.startswith("sqlite:///"):
            raise UsageError(f"index: expected manticore://HOST:PORT or sqlite:///PATH, not {hide_password(url)!r}")
        return Fts5Index(sqlite_path(url), intent)
    if is_server(store_url):
        return Fts5Index(Path(".spidey", f"{store.salt.hex()[:12]}.index.db"), intent)
    path = None if store_url == TEMPORARY_STORE else sqlite_path(store_url)
    if path and path.exists():
        return Fts5Index(path.with_suffix(f".index{path.suffix}"), intent)
    return Fts5Index(None, intent)


class Search:
    """The index only finds and ranks. What a hit shows comes from the store."""

    def __init__(self, store: Store, index: Index) -> None:
        self._entries = store.entries
        self.index = index
        self._may_be_emptied = True

    @classmethod
    def temporary(cls, store: Store) -> "Search":
        """Index every entry afresh, and write nothing to the store."""
        search = cls(store, Fts5Index(None, Intent.WRITING))
        entries = store.entries.all()
        while batch := list(islice(entries, _BATCH)):
            search._write(batch)
        return search

    def catch_up(self, most: float = float("inf")) -> int:
        """Index the entries that changed, up to about `most`, and return how many. If the index is down, they wait."""
        name = self.index.identity()
        may_be_emptied = self._may_be_emptied
        # This stays set if the index fails below.
        self._may_be_emptied = True
        if not self.index.is_ready():
            self._start_over()
        # A server that is new to us, or was down, may have lost its rows.
        self._entries.subscribe(name, anew=may_be_emptied and not self.index.languages())
        count = 0
        while count < most:
            changes = self._entries.changes(name, _BATCH)
            if not changes:
                break
            entries = [entry for entry, _ in changes]
            self._write([*entries, *self._borrowers([entry.key for entry in entries if entry.revisions])])
            self._entries.indexed(name, changes)
            count += len(changes)
        self._may_be_emptied = False
        return count

    def rebuild(self) -> int:
        self._start_over()
        return self.catch_up()

    def forget(self, keys: Sequence[str]) -> None:
        """Take entries that were deleted from the store out of the index."""
        if not self.index.is_ready():
            # It will be made again without them.
            return
        for start in range(0, len(keys), _BATCH):
            batch = keys[start : start + _BATCH]
            self.index.replace(batch, [])
            self._write(self._borrowers(batch))

    def find(self, text: str, filters: Filters, limit: int, offset: int = 0, sort: Sort | None = None) -> list[Hit]:
        """Return one hit for each story. With no word to look for, the filters or a `sort` list the newest."""
        return list(self.stream(text, filters, limit, offset, sort))

    def stream(
        self,
        text: str,
        filters: Filters,
        limit: int,
        offset: int = 0,
        sort: Sort | None = None,
        is_known: Callable[[Match], bool] | None = None,
    ) -> Iterator[Hit]:
        """Yield what `find` returns, but for the stories of which any match `is_known`."""
        query = self._query(text, filters, lists_all=sort is not None)
        if query is None or not limit:
            return
        order = (sort or Sort.RELEVANCE) if query.sought else Sort.DATE
        matches = self._stories(query, filters, order, offset + limit, is_known)
        for start in range(offset, len(matches), _BATCH):
            batch = matches[start : start + _BATCH]
            entries = self._entries.get([match.key for match in batch])
            copies = copies_of(entries.values(), self._entries)
            for match in batch:
                if match.key in entries:
                    yield hit_of(match, entries[match.key], copies[match.story], query)

    def count(self, text: str, filters: Filters, is_known: Callable[[Match], bool] | None = None) -> int:
        return len(self.newest(text, filters, EVERY, is_known))

    def newest(
        self, text: str, filters: Filters, limit: int, is_known: Callable[[Match], bool] | None = None
    ) -> list[Match]:
        """Return a match for each story, without reading any."""
        query = self._query(text, filters, lists_all=True)
        return self._stories(query, filters, Sort.DATE, limit, is_known) if query else []

    def estimate(self, text: str, filters: Filters) -> int:
        """Give at least `count`, far sooner. A story counts once for each feed that carries it."""
        query = self._query(text, filters, lists_all=True)
        return self.index.size(query, filters) if query else 0

    def _matches(self, query: Query, filters: Filters, sort: Sort, limit: int) -> list[Match]:
        try:
            return self.index.search(query, filters, sort, limit)
        except ForeignRowError:
            self.rebuild()
            return self.index.search(query, filters, sort, limit)

    def _start_over(self) -> None:
        # Queued before, in case of a crash, and after, in case a poller emptied the queue in between.
        self._entries.subscribe(self.index.identity(), anew=True)
        self.index.clear()
        self._entries.subscribe(self.index.identity(), anew=True)

    def _write(self, changed: Sequence[Entry]) -> None:
        """Index these entries. A correction also changes the rows of the other feeds that carry its story."""
        copies = copies_of(changed, self._entries)
        entries = {copy.key: copy for entry in changed if entry.revisions for copy in copies[entry.story]}
        entries |= {entry.key: entry for entry in changed}
        rows = [row for entry in entries.values() for row in rows_of(Story.of(entry, copies[entry.story]))]
        self.index.replace(list(entries), rows)

    def _borrowers(self, keys: Sequence[str]) -> list[Entry]:
        """Return the entries that are indexed with the text of one of these, which may have moved or gone."""
        if not keys:
            return []
        query = Query([[Clause.of_tags(*(tagged(Tag.OWNER, key) for key in keys))]], [])
        matches = self._matches(query, Filters(), Sort.DATE, len(keys) * _MOST_FEEDS_OF_A_STORY)
        return list(self._entries.get([match.key for match in matches]).values())

    def _query(self, text: str, filters: Filters, *, lists_all: bool) -> Query | None:
        """Return the query with its filters' tags, or None if it asks for nothing, as exclusions alone do."""
        query = parse_query(text, [filters.language] if filters.language else self.index.languages())
        if query.excluded:
            is_listing = filters.is_narrowing
        else:
            is_listing = not text.strip() and (filters.is_narrowing or lists_all)
        if not (query.required or is_listing):
            return None
        if filters.feed:
            query.required.append([Clause.of_tags(tagged(Tag.FEED, filters.feed))])
        if not query.required:
            query.required.append([Clause.of_tags(Tag.CURRENT)])
        if filters.feeds_only:
            query.excluded.append(Clause.of_tags(tagged(Tag.FEED, CRAWLED)))
        if filters.since or filters.until:
            query.excluded.append(Clause.of_tags(Tag.UNDATED))
        if not filters.all_revisions:
            query.excluded.append(Clause.of_tags(Tag.EARLIER))
        return query

    def _stories(
        self, query: Query, filters: Filters, sort: Sort, count: int, is_known: Callable[[Match], bool] | None
    ) -> list[Match]:
        """Return the first match of each of the first `count` stories, among the entries that still exist."""
        # A known match anywhere in the list rules its story out, so the whole list is needed.
        needed = EVERY if is_known else count
        asked = min(needed * 2, _FIRST_ASKED)
        while True:
            matches = self._matches(query, filters, sort, asked)
            is_all = len(matches) < asked
            if is_all or len(matches) >= needed:
                present = self._present([match.key for match in matches])
                known = {match.story for match in matches if is_known and is_known(match)}
                best: dict[str, Match] = {}
                for match in matches:
                    if match.key in present and match.story not in known:
                        best.setdefault(match.story, match)
                if is_all or len(best) >= needed:
                    return list(best.values())[:count]
            asked *= 8

    def _present(self, keys: Sequence[str]) -> set[str]:
        """An index may hold entries that were deleted while it was down, or from another machine."""
        starts = range(0, len(keys), _FIRST_ASKED)
        return {key for start in starts for key in self._entries.present(keys[start : start + _FIRST_ASKED])}
