"""The planner's last stage: a spider's own Requests, level by level."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from spidey_project.plan.jobs import AS_REQUEST, REQUESTS, START, STAYS_OPEN, SUCCESSOR, Frontier, Job, Stage, place_of
from spidey_project.plan.ledger import Ledger

_BATCH = 2000


class Wish(NamedTuple):
    """A Request as the job that made it keeps it."""

    fingerprint: str
    # Any text, if it is never a duplicate.
    is_unfiltered: str
    host: str
    # Its URL, if a page of that URL makes it a duplicate too.
    link: str
    request: str

    @property
    def line(self) -> str:
        return "\t".join(self)


def plan_requests(last: Frontier, ledger: Ledger, *, sends_idle: bool) -> Frontier:
    """Add the jobs that follow the finished round of `last`, and return the frontier that opens them."""
    if not last.request_slots:
        return _with_hook(last, ledger, START, depth_slot=0, slot=last.next_slot)
    depth_slot, level_slot, end = last.request_slots
    # A redirect's target is of the same depth, so it comes before any link to it from this one.
    if added := _add_new(last, ledger, SUCCESSOR, level_slot, last.depth):
        return _next(last, [depth_slot, end, end + added])
    depth = last.depth + (level_slot > 0)
    if added := _add_new(last, ledger, REQUESTS, depth_slot, depth):
        return replace(_next(last, [end, end, end + added]), depth=depth)
    if sends_idle and (not last.is_idle or any(ledger.lines(STAYS_OPEN, place_of(end - 1), place_of(end)))):
        return replace(_with_hook(last, ledger, f"{AS_REQUEST}idle-{end}", depth_slot=end, slot=end), is_idle=True)
    return replace(last, round=last.round + 1, stage=Stage.DONE)


def reopened(done: Frontier) -> Frontier:
    """Give the round in which jobs of any level run again."""
    return replace(_next(done, [0, 0, done.request_slots[-1]]), is_idle=True)


def _next(last: Frontier, slots: list[int]) -> Frontier:
    return replace(last, round=last.round + 1, stage=Stage.REQUESTS, request_slots=slots, is_idle=False, origins=0)


def _with_hook(last: Frontier, ledger: Ledger, key: str, *, depth_slot: int, slot: int) -> Frontier:
    ledger.add([Job(place_of(slot), key, last.depth, last.round + 1, external=True)])
    return _next(last, [depth_slot, slot, slot + 1])


def _add_new(last: Frontier, ledger: Ledger, name: str, first_slot: int, depth: int) -> int:
    """Of duplicates, the first in crawl order wins. Give how many jobs were added."""
    number, end = last.round + 1, last.request_slots[-1]
    wishes, slot = _wishes(ledger, name, first_slot, end), end
    turns: Counter[str] = Counter()
    while batch := list(islice(wishes, _BATCH)):
        firsts: dict[str, tuple[int, Wish]] = {}
        for key, parent, wish in batch:
            firsts.setdefault(key, (parent, wish))
        links = [wish.link for _, wish in firsts.values() if wish.link]
        known = ledger.known([*firsts, *links], number, place_of(slot))
        jobs = []
        for key, (parent, wish) in firsts.items():
            if key not in known and wish.link not in known:
                jobs.append(Job(place_of(slot), key, depth, number, turns[wish.host], parent, request=wish.request))
                turns[wish.host] += 1
                slot += 1
        if jobs:
            ledger.add(jobs)
    return slot - end


def _wishes(ledger: Ledger, name: str, first_slot: int, end: int) -> Iterator[tuple[str, int, Wish]]:
    for place, lines in ledger.lines(name, place_of(first_slot), place_of(end)):
        repeats: Counter[str] = Counter()
        for wish in (Wish(*line.split("\t")) for line in lines):
            key = AS_REQUEST + wish.fingerprint
            if wish.is_unfiltered:
                # A job that is tried again gives the same keys for the same Requests.
                repeats[key] += 1
                key += f"-{place}-{repeats[key]}"
            yield key, place, wish
