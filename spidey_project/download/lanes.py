"""How workers share a host, so that its limits hold across all of them.

A lane is the right to have one request in flight. Workers hold lanes for as long as they need them, so
a request costs no trip to the store. A host with a delay is held by one worker at a time.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from spidey_project.crawls.status import live_workers
from spidey_project.store.base import Store

# Where lanes can't be split evenly, the odd ones pass to the next worker this often.
TURN_SECONDS = 1.0


class Demand(NamedTuple):
    """One worker's use of one host."""

    wants: bool
    # The lanes that it may be using. They are not given to another until it reports fewer.
    holds: int
    limit: int
    delay: float
    seconds_since_contact: float = math.inf
    seconds_paused: float = 0


class Grant(NamedTuple):
    lanes: int = 0
    is_exclusive: bool = False
    # The longest delay that any worker knows for the host.
    delay: float = 0
    seconds_since_contact: float = math.inf
    seconds_paused: float = 0


def share(
    record: Mapping[str, Any] | None, worker: str, demand: Demand, live: Collection[str], now: float
) -> tuple[dict[str, Any] | None, Grant]:
    """The host's new record, None if it needs none, and the grant that holds once that is stored."""
    record = record or {"workers": [], "last_contact": 0, "paused_until": 0}
    others = [entry for entry in record["workers"] if entry["id"] != worker and entry["id"] in live]
    before = sum(entry["holds"] for entry in record["workers"] if entry["id"] == worker)
    last_contact, paused_until = record["last_contact"], record["paused_until"]
    if any(entry["id"] != worker and entry["id"] not in live for entry in record["workers"]):
        last_contact = now
    elif demand.holds < before:
        last_contact = max(last_contact, now - demand.seconds_since_contact)
    if demand.seconds_paused > 0:
        paused_until = max(paused_until, now + demand.seconds_paused)

    delay = max([demand.delay, *(entry["delay"] for entry in others)])
    taken = sum(entry["holds"] for entry in others)
    lanes = 0
    if demand.wants:
        queue = sorted([worker, *(entry["id"] for entry in others if entry["wants"])])
        rank = (queue.index(worker) + int(now / TURN_SECONDS)) % len(queue)
        if delay:
            lanes = demand.limit if rank == 0 and not taken else 0
        else:
            fair = demand.limit // len(queue) + (rank < demand.limit % len(queue))
            lanes = max(0, min(fair, demand.limit - taken))

    own = {"id": worker, "wants": demand.wants, "holds": max(lanes, demand.holds), "delay": demand.delay}
    workers = sorted([*others, own] if demand.wants or demand.holds else others, key=lambda entry: entry["id"])
    grant = Grant(lanes, bool(delay and lanes), delay, now - last_contact, paused_until - now)
    if not workers and not delay and paused_until <= now:
        return None, grant
    return {"workers": workers, "last_contact": last_contact, "paused_until": paused_until}, grant


def negotiate(store: Store, worker: str, demands: Mapping[str, Demand]) -> dict[str, Grant]:
    grants: dict[str, Grant] = {}
    while pending := [host for host in demands if host not in grants]:
        found, now = store.hosts.get(pending), store.now()
        is_shared = any(entry["id"] != worker for _, record in found.values() for entry in record["workers"])
        live = {each.id for each in live_workers(store)} if is_shared else set()
        for host in pending:
            version, record = found.get(host, (None, None))
            new, grant = share(record, worker, demands[host], live, now)
            if new == record or store.hosts.swap(host, version, new):
                grants[host] = grant
    return grants
