"""How many jobs a worker holds of one crawl, and how they are shared among its origins."""

from collections import Counter, deque
from time import monotonic
from typing import NamedTuple

from spidey_project.base.net.urls import top_of
from spidey_project.plan.jobs import Frontier, Lease, Stage

# A fast crawl holds this much work ahead, so that it claims in large batches.
_SECONDS_AHEAD = 0.2
# With more full origins than this, they share one window again.
_MOST_PASSED_OVER = 64
# Nothing else bounds the small bodies that wait for a parser.
_MOST_HELD = 1024


class Room(NamedTuple):
    """What to claim."""

    jobs: int
    # The starts of the URLs to pass over.
    but: tuple[str, ...] = ()


class Window:
    """Holds enough to keep every lane busy, and few enough to leave other workers their share.

    An origin that has its fill is left out of the count and of the claims, so a slow one holds up no other.
    """

    def __init__(self, concurrency: int, *, is_on_disk: bool = False) -> None:
        self.held: set[Lease] = set()
        self._concurrency = concurrency
        self._is_on_disk = is_on_disk
        self._held_of: Counter[str] = Counter()
        self._finishes: deque[tuple[float, str]] = deque()
        self._finishes_of: Counter[str] = Counter()
        # The round and the origins of the last claim that found too few jobs elsewhere.
        self._drained: tuple[int, set[str]] | None = None

    def hold(self, lease: Lease) -> None:
        self.held.add(lease)
        self._held_of[top_of(lease.job.url)] += 1

    def let_go(self, lease: Lease) -> None:
        self.held.remove(lease)
        origin = top_of(lease.job.url)
        _take_one(self._held_of, origin)
        self._finishes.append((monotonic(), origin))
        self._finishes_of[origin] += 1

    def size(self, most_requests: int, origins: int | None = None) -> int:
        while self._finishes and self._finishes[0][0] < monotonic() - _SECONDS_AHEAD:
            _take_one(self._finishes_of, self._finishes.popleft()[1])
        lanes = min(most_requests, self._concurrency * max(1, len(self._held_of) if origins is None else origins))
        return 2 * lanes + len(self._finishes)

    def room(self, most_requests: int, frontier: Frontier) -> Room:
        # A disk has no lanes, and the parsers must not wait for a claim.
        if self._is_on_disk and frontier.stage is Stage.PAGES:
            return Room(_MOST_HELD - len(self.held))
        shared = Room(self.size(most_requests) - len(self.held))
        if frontier.origins < 2:
            return shared
        fill = 2 * self._concurrency
        full = {origin for origin, held in self._held_of.items() if held >= fill + self._finishes_of[origin]}
        if not 0 < len(full) < min(frontier.origins, _MOST_PASSED_OVER) or len(self.held) >= _MOST_HELD:
            return shared
        if self._drained and self._drained[0] == frontier.round and self._drained[1] <= full:
            # Looking past their jobs again would take long, and find nothing.
            return Room(0)
        others = [held for origin, held in self._held_of.items() if origin not in full]
        return Room(min(self.size(most_requests, len(others)) - sum(others), _MOST_HELD - len(self.held)), tuple(full))

    def note_drained(self, room: Room, round: int) -> None:
        """Say that a claim in this round got less than `room`."""
        if room.but:
            self._drained = (round, set(room.but))


def _take_one(counts: Counter[str], key: str) -> None:
    counts[key] -= 1
    if not counts[key]:
        del counts[key]
