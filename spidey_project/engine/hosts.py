"""Agreeing with the other workers, through the store, on who may contact each host."""

from collections.abc import Mapping

from spidey_project.crawls.status import live_workers
from spidey_project.download.lanes import Demand, Grant, share
from spidey_project.store.base import Store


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
