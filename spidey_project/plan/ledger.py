"""What the planner reads and writes."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

from spidey_project.plan.jobs import Cookie, Job, Page, State


class Mention(NamedTuple):
    url: str
    parent: int | None
    depth: int
    cookies: tuple[Cookie, ...] = ()


class Omission(NamedTuple):
    """A link that was left out, and why. It may yet become a job by another way. It is stored by position."""

    url: str
    # A Skip, or None where the link is a finding.
    reason: str | None
    # The URL whose answer spoke against it, if one did.
    action: str | None = None


class Ledger(Protocol):
    """One crawl's jobs. They come in crawl order, from the place `start` up to the place `end`."""

    def pages(self, start: int, end: int, state: State | None = None) -> Iterator[Page]: ...

    def lines(self, name: str, start: int, end: int) -> Iterator[tuple[int, list[str]]]:
        """The place and lines of each page that has any under `name`."""

    def known(self, urls: Sequence[str], round: int, place: int) -> Collection[str]:
        """Those of `urls` that are jobs of a round before `round`, or of that round and before `place`.

        Later jobs are the half-written work of another closer, and must not count.
        """

    def add(self, jobs: Sequence[Job]) -> None:
        """Add the jobs that are not there yet."""

    def leave_out(self, number: int, omissions: Sequence[Omission]) -> None:
        """Keep the crawl's list of this number."""


def page_at(ledger: Ledger, place: int) -> Page:
    return next(ledger.pages(place, place + 1))
