"""The saved searches as folders. Their stories are looked up in the background, so that no list waits for them all."""

import time
from collections.abc import Sequence

from spidey_project.news.reading.saved_searches import SavedSearch, saved_searches, tell_new_stories
from spidey_project.news.search.service import Search
from spidey_project.notify import outbox
from spidey_project.notify.targets import Target
from spidey_project.store.base import Store

MOST_STORIES = 1000
# Looking takes at most one part in this many of the server's time.
_REST = 50
_LEAST_REST_SECONDS = 2


class SearchFolders:
    """Every method blocks."""

    def __init__(self, store: Store, search: Search, targets: Sequence[Target]) -> None:
        self._store = store
        self._search = search
        self._targets = targets
        self._keys: dict[str, list[str]] = {}
        self._due = 0.0

    def known_keys(self, name: str) -> list[str] | None:
        return self._keys.get(name)

    def look_up(self, saved: SavedSearch) -> list[str]:
        """Give the keys of its newest stories."""
        keys = self._keys[saved.name] = [match.key for match in self._search.newest(*saved.query, MOST_STORIES)]
        return keys

    def tend(self) -> None:
        began = time.monotonic()
        if began < self._due:
            return
        try:
            for saved in saved_searches(self._store).values():
                self.look_up(saved)
                # With no target of its own, a server leaves the news to one that has.
                if saved.notifies and self._targets:
                    targets = {each.key: each for each in (*outbox.announced(self._store), *self._targets)}
                    tell_new_stories(self._store, self._search, saved, list(targets.values()))
        finally:
            self._due = time.monotonic() + max(_LEAST_REST_SECONDS, _REST * (time.monotonic() - began))
