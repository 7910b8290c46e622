"""The crawls of ordinary spiders: opening one, what came of it, and trying again what failed."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.base.wording import counted
from spidey_project.crawls.runs import Run, Stores, find_crawl, new_crawl, reclaim_from_dead, submit
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import (
    COOKIES,
    ITEMS,
    REQUESTS,
    START,
    SUCCESSOR,
    Crawl,
    Owner,
    Page,
    Sharing,
    Stage,
    State,
    Status,
)
from spidey_project.plan.requests import reopened
from spidey_project.store.base import LEASED, OPEN, Store
from spidey_project.store.packing import decompress

_MOST_SHOWN = 10


def open_ordinary_run(stores: Stores, config: SpideyConfig, spider: str, arguments: Mapping[str, str]) -> Run:
    """Create, resume or join the crawl. Raises UsageError if its id is that of another spider, or other arguments."""
    store = stores.open(config.store or "")
    # scrapyd passes on `_version`, and a mended egg must be able to go on.
    given = sorted(each for each in arguments.items() if each[0] != "_version")
    # Slow to compute, since an argument may be a weak password.
    series = hashlib.pbkdf2_hmac("sha256", json.dumps([spider, given]).encode(), store.salt, 100_000)
    wanted = new_crawl(store, config, Owner(Sharing.PRIVATE, spider, is_ordinary=True))
    crawl = submit(store, replace(wanted, series=series.hex()[:32]))
    reclaim_from_dead(store)
    return Run(store, crawl, config.replace(crawl_id=crawl.id), {})


class Counts(NamedTuple):
    """Of a spider's own Requests."""

    done: int
    failed: int
    # By robots.txt, as offsite, or by another IgnoreRequest.
    ignored: int
    left: int

    @classmethod
    def of(cls, store: Store, crawl: Crawl) -> "Counts":
        tally = store.jobs.tally(crawl.id)

        def count(*states: str) -> int:
            return sum(number for (_, is_hook, state), number in tally.items() if state in states and not is_hook)

        return cls(
            count(State.FETCHED, State.REDIRECTED), count(State.FAILED), count(State.BLOCKED), count(OPEN, LEASED)
        )

    @property
    def in_words(self) -> str:
        others = {"failed": self.failed, "ignored": self.ignored, "to go": self.left}
        parts = (f"{count:,} {name}" for name, count in others.items() if count)
        return ", ".join([f"{counted(self.done, 'request')} done", *parts])


def stored_items(store: Store, crawl: Crawl) -> Iterator[bytes]:
    """Give them in crawl order, as JSON."""
    for _, data in store.jobs.values(crawl.id, ITEMS):
        yield from decompress(data).split(b"\n")


def failures(store: Store, crawl: Crawl) -> Iterator[Page]:
    return (page for page in store.jobs.pages(crawl.id, state=State.FAILED) if page.job.is_spiders_own)


def failure_lines(store: Store, crawl: Crawl, state: State) -> list[str]:
    """Tell of the first few of a spider's own jobs that are failed, or blocked."""
    own = (page for page in store.jobs.pages(crawl.id, state=state) if page.job.is_spiders_own)
    lines = [f"{state}: {page.outcome.detail}" for page in islice(own, _MOST_SHOWN)]
    rest = sum(1 for _ in own)
    return [*lines, f"and {rest:,} more"] if rest else lines


def error_of(store: Store, crawl: Crawl, counts: Counts) -> str | None:
    """Say why the crawl failed, if it was stopped by an error, or its start did, or none of its Requests went well."""
    first = next(failures(store, crawl), None) if crawl.complete else None
    if first and first.job.url == START:
        return first.outcome.detail
    if first and not counts.done:
        return f"no request went well: {first.outcome.detail}"
    return crawl.error


def end_if_only_idle(store: Store, crawl: Crawl) -> None:
    """A spider that has closed itself is not asked for more."""
    if crawl.frontier.is_idle and not (crawl.complete or Counts.of(store, crawl).left):
        done = replace(crawl.frontier, round=crawl.frontier.round + 1, stage=Stage.DONE)
        store.crawls.advance(crawl.id, done, status=Status.COMPLETE, ended=store.now())


def erase_secrets(store: Store, crawl: Crawl) -> None:
    """A complete crawl needs neither its cookies nor its Requests, whose forms may hold passwords."""
    if crawl.owner.is_ordinary and any(store.jobs.values(crawl.id, COOKIES)):
        # So that `spidey retry` can tell of them.
        frontier = replace(crawl.frontier, round=crawl.frontier.round + 1, has_credentials=True)
        store.crawls.advance(crawl.id, frontier)
    store.jobs.erase(crawl.id, [COOKIES, REQUESTS, SUCCESSOR])


def reopen_failures(store: Store, crawl_id: str) -> int:
    """Give how many jobs the next run will do again. Raises UsageError."""
    crawl = find_crawl(store, crawl_id)
    if not crawl.complete:
        raise UsageError(f"crawl {crawl_id} is not finished; first {crawl.resume_advice}")
    count = sum(1 for _ in failures(store, crawl))
    if count:
        frontier = reopened(crawl.frontier)
        # A crawl with reports has counted in its series, and must not do so twice.
        exit_code = None if crawl.owner.is_ordinary else crawl.exit_code
        store.crawls.advance(crawl_id, frontier, status=Status.PAUSED, exit_code=exit_code, error=None)
        store.jobs.reopen_failed(crawl_id, frontier.round)
    return count
