"""Which text is a story's current one, and which are behind it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from spidey_project.store.base import Entries
from spidey_project.store.entries import Entry, Revision, newest_of


class Story(NamedTuple):
    """A story as one feed carries it."""

    # The feed's own entry, which gives the source that filters see.
    carrier: Entry
    # The entry with the current text. It is another feed's if only that one got a correction.
    current: Entry

    @classmethod
    def of(cls, carrier: Entry, copies: Sequence[Entry]) -> "Story":
        """`copies` are the story's entries in every feed."""
        corrections = [each for each in copies if each.key != carrier.key and _corrects(each, carrier)]
        return cls(carrier, newest_of([carrier, *corrections]))

    @property
    def is_borrowed(self) -> bool:
        return self.current.key != self.carrier.key

    @property
    def published(self) -> str | None:
        return self.carrier.published or self.current.published

    @property
    def time(self) -> str | None:
        if self.carrier.published == self.published:
            return self.carrier.time
        return replace(self.carrier, published=self.published).time

    @property
    def summary(self) -> str:
        """A summary counts unless it quotes the text, or quotes an earlier text that a correction took back."""
        entry = self.current
        quoted = entry.teaser.rstrip(" .…[]")
        # Before its article came, an entry's text was its summary.
        earlier = [each for each in entry.revisions if not (entry.has_article and each.content == entry.summary)]
        if quoted in entry.content or any(quoted in each.content for each in earlier):
            return ""
        return entry.teaser

    @property
    def earlier(self) -> list[Revision]:
        """The carrier's texts that are out of date, oldest first."""
        entry = self.carrier
        if not self.is_borrowed:
            return entry.revisions
        return [*entry.revisions, Revision(entry.title, entry.content, entry.seen, entry.summary)]


def story_of(entry: Entry, stored: Entries) -> Story:
    return Story.of(entry, copies_of([entry], stored)[entry.story])


def copies_of(entries: Collection[Entry], stored: Entries) -> defaultdict[str, list[Entry]]:
    """Return, by story, these entries and the others that are stored at their URLs."""
    urls = {url for entry in entries for url in (entry.url, entry.canonical) if url}
    others = stored.at(sorted(urls), but={entry.key for entry in entries})
    copies = defaultdict(list)
    for entry in (*entries, *others):
        copies[entry.story].append(entry)
    return copies


def _corrects(other: Entry, entry: Entry) -> bool:
    """Feeds word a story differently, so only a text that has changed outdates another feed's."""
    if not (other.revisions and (entry.title or entry.content)):
        return False
    longest = max(len(other.content), *(len(each.content) for each in other.revisions))
    if 2 * longest >= len(entry.content):
        return True
    # A teaser takes the place of a whole article only if the article has what the teaser took back.
    return any(each.content in entry.content and each.content not in other.content for each in other.revisions)
