"""Leaving a correction with the other feeds that carry a story, when its own entry moves or goes."""

from collections.abc import Sequence
from dataclasses import replace

from spidey_project.news.search.stories import Story, copies_of
from spidey_project.store.base import Entries
from spidey_project.store.entries import Entry

_OF_THE_TEXT = ("title", "content", "html", "chunks", "seen", "canonical")


def corrected_copies(leaving: Sequence[Entry], stored: Entries) -> list[Entry]:
    """Return the entries that show the text of one of these, with that text as their own.

    An entry that has moved is given at its old link, with the new one as its `canonical`.
    """
    corrections = {entry.key: entry for entry in leaving if entry.revisions}
    at_old_links = [replace(entry, canonical="") for entry in corrections.values()]
    corrected = []
    for copies in copies_of(at_old_links, stored).values():
        for copy in copies:
            story = Story.of(copy, copies)
            new = corrections.get(story.current.key)
            if new and copy.key not in corrections:
                text = {name: getattr(new, name) for name in _OF_THE_TEXT}
                corrected.append(replace(copy, **text, summary=story.summary, revisions=story.earlier))
    return corrected
