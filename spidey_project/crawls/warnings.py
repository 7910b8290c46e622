"""Warnings: what may make a run's verdict worth less than it seems."""

from typing import NamedTuple

from spidey_project.store.base import Store
from spidey_project.store.packing import pack, unpack

# The kind of the warning that tells why a crawl is paused. It lasts until the crawl is resumed.
OUTAGE = "outage"
_MOST_NOTED = 20


class CrawlWarning(NamedTuple):
    kind: str
    # It names the cause, and the option that helps.
    message: str
    # What tells it from others of its kind, such as a host. Unlike the message, it is the same in every run.
    subject: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind} {self.subject}"

    def to_json(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.message}


def slow_host(host: str, delay: float) -> CrawlWarning:
    minutes = 100 * delay / 60
    duration = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
    message = (
        f"robots.txt of {host} asks for {delay:g} s between requests, so every 100 URLs take {duration}; "
        "if the site is yours, run it with --no-obey-robots"
    )
    return CrawlWarning("slow-host", message, host)


def warnings_key(crawl_id: str) -> str:
    return f"warnings/{crawl_id}"


def note_warning(store: Store, crawl_id: str, warning: CrawlWarning) -> None:
    """Keep a warning that arises while fetching, for `status` and the reports. It replaces one with the same key."""
    noted = {each.key: each for each in noted_warnings(store, crawl_id)}
    if warning.key in noted or len(noted) < _MOST_NOTED or warning.kind == OUTAGE:
        noted[warning.key] = warning
        store.notes.put(warnings_key(crawl_id), pack(sorted(noted.values())))


def noted_warnings(store: Store, crawl_id: str) -> list[CrawlWarning]:
    note = store.notes.get(warnings_key(crawl_id))
    return [CrawlWarning(*each) for each in unpack(note)] if note else []


def noted_outage(store: Store, crawl_id: str) -> CrawlWarning | None:
    """Give the outage that the crawl is paused for, if it is."""
    return next((each for each in noted_warnings(store, crawl_id) if each.kind == OUTAGE), None)


def forget_outage(store: Store, crawl_id: str) -> None:
    noted = noted_warnings(store, crawl_id)
    kept = [each for each in noted if each.kind != OUTAGE]
    if kept != noted:
        store.notes.put(warnings_key(crawl_id), pack(kept))
