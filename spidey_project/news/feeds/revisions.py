"""Giving an entry another text, and keeping the one that it had."""

from dataclasses import replace
from datetime import UTC, datetime

from spidey_project.news.search.chunks import split_text
from spidey_project.store.entries import Entry, Revision

# Past this many, an entry keeps each text only once. A cache may turn a feed back and forth for ever.
_MOST_WITH_REPEATS = 20

Sizes = tuple[int, int]


def with_text(entry: Entry, title: str, summary: str, content: str, sizes: Sizes) -> Entry:
    """Return the entry with this text in place of its own, which is not kept."""
    chunks = entry.chunks if content == entry.content else split_text(content, *sizes)
    return replace(entry, title=title, summary=summary, content=content, chunks=chunks)


def as_revision(old: Entry, new: Entry, now: float) -> Entry:
    """Return `new`, with the text of `old` as its last revision if the two differ."""
    earlier = current_text(old)
    if is_same_text(earlier, current_text(new)):
        return new
    revisions = old.revisions
    if len(revisions) >= _MOST_WITH_REPEATS:
        revisions = [each for each in revisions if not is_same_text(each, earlier)]
    return replace(new, revisions=[*revisions, earlier], seen=moment(now))


def current_text(entry: Entry) -> Revision:
    summary = "" if entry.summary == entry.content else entry.summary
    return Revision(entry.title, entry.content, entry.seen, summary)


def is_same_text(one: Revision, other: Revision) -> bool:
    return (one.title, one.summary, one.content) == (other.title, other.summary, other.content)


def moment(now: float) -> str:
    """Return a time of sight. Two polls may fall in one second, and their order decides which text is the newest."""
    return datetime.fromtimestamp(now, UTC).isoformat(timespec="milliseconds")


def seconds_of(date: str) -> float:
    return datetime.fromisoformat(date).timestamp()
