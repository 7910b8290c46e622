"""An alert: a name under which a search remembers the stories that it has shown."""

from collections.abc import Iterable, Iterator

from spidey_project.base.errors import StoreError
from spidey_project.news.search.base import Match
from spidey_project.news.search.hits import Hit
from spidey_project.store.base import Notes
from spidey_project.store.entries import digest_of
from spidey_project.store.packing import pack, unpack

_FORMAT = 1


class Alert:
    def __init__(self, notes: Notes, name: str) -> None:
        self._notes = notes
        self._name = name
        self._note = f"alert/{digest_of(name)}"
        # Both keys and stories: an entry keeps its key when its link moves, and its story when another feed has it.
        self._shown = self._stored()
        self._added: set[str] = set()

    def has_shown(self, match: Match) -> bool:
        return match.key in self._shown or match.story in self._shown

    def noting(self, hits: Iterable[Hit]) -> Iterator[Hit]:
        """Pass the hits on, and note each for `save`."""
        for hit in hits:
            self.note(hit.entry.key, hit.entry.story)
            yield hit

    def note(self, key: str, story: str) -> None:
        self._added |= {key, story}

    def forget(self) -> None:
        self._notes.delete(self._note)

    def save(self) -> None:
        """Call it once the hits have reached their reader, so that a failure repeats news and loses none."""
        if self._added:
            shown = sorted(self._stored() | self._added)
            self._notes.put(self._note, pack({"format": _FORMAT, "name": self._name, "shown": shown}))

    def _stored(self) -> set[str]:
        data = self._notes.get(self._note)
        if data is None:
            return set()
        record = unpack(data)
        if record["format"] > _FORMAT:
            raise StoreError(f"the alert {self._name!r} was saved by a newer Spidey; upgrade Spidey")
        return set(record["shown"])
