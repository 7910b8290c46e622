"""Lists of stories with their marks. A story that several feeds carry is listed once."""

from typing import NamedTuple

from spidey_project.news.search.base import Match
from spidey_project.news.search.hits import Hit, hit_of
from spidey_project.news.search.query import Query
from spidey_project.news.search.stories import copies_of
from spidey_project.store.base import Mark, Selection, Store
from spidey_project.store.entries import Entry

_MOST_COPIES = 10


class Listed(NamedTuple):
    # Of the entry that is in the list. The hit may show another feed's correction.
    key: str
    hit: Hit
    mark: Mark


def list_stories(store: Store, selection: Selection, limit: int, offset: int, after: str | None) -> list[Listed]:
    """`after` is the key at which the list begins."""
    keys = _first_of_each_story(store, selection, offset + limit, after)[offset:]
    entries, marks = store.entries.get(keys), store.marks.get(keys)
    copies = copies_of(entries.values(), store.entries)
    listed = []
    for entry in (entries[key] for key in keys if key in entries):
        hit = hit_of(Match(entry.key, False, entry.story, "", 0), entry, copies[entry.story], Query([], []))
        listed.append(Listed(entry.key, hit, marks.get(entry.key, Mark())))
    return listed


def _first_of_each_story(store: Store, selection: Selection, count: int, after: str | None) -> list[str]:
    shown = {entry.story for entry in store.entries.get([after]).values()} if after else set()
    asked = 2 * count
    while True:
        rows = store.marks.listed(selection, asked, after)
        first: dict[str, str] = {}
        for key, story in rows:
            if story not in shown:
                first.setdefault(story, key)
        if len(first) >= count or len(rows) < asked:
            return list(first.values())[:count]
        asked *= 4


def neighbour(store: Store, selection: Selection, entry: Entry, *, backwards: bool) -> str | None:
    """Give the key of the next story in the list, or of the one before."""
    rows = store.marks.listed(selection, _MOST_COPIES, entry.key, backwards=backwards)
    return next((key for key, story in rows if story != entry.story), None)
