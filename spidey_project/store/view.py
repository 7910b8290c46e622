"""One crawl's records, as the planner and the reports read them."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import starmap
from typing import Any

from spidey_project.plan.jobs import IGNORED_LINKS, LINKS, UNSAFE_LINKS, Crawl, Job, Page, State, place_of, slot_of
from spidey_project.plan.ledger import Omission
from spidey_project.store.base import END, Store
from spidey_project.store.packing import decompress, pack, unpack

# The reports go through a finished crawl's jobs about seven times. This many take 15 MB.
_MOST_KEPT = 20_000


def omissions_key(crawl_id: str, number: int) -> str:
    return f"omissions/{crawl_id}/{number}"


class CrawlView:
    def __init__(self, store: Store, crawl: Crawl) -> None:
        self.store = store
        self.crawl = crawl

    def pages(self, start: int = 0, end: int = END, state: State | None = None) -> Iterator[Page]:
        """A spider's own jobs are none."""
        if self.crawl.frontier.request_slots:
            end = min(end, place_of(self.crawl.frontier.next_slot))
        return self.store.jobs.pages(self.crawl.id, start, end, state)

    def links(self, start: int = 0, end: int = END) -> Iterator[tuple[int, list[str]]]:
        return self.lines(LINKS, start, end)

    def all_links(self) -> Iterator[str]:
        """Every page's links, with those that are not followed."""
        for name in (LINKS, UNSAFE_LINKS, IGNORED_LINKS):
            for _, urls in self.lines(name):
                yield from urls

    def lines(self, name: str, start: int = 0, end: int = END) -> Iterator[tuple[int, list[str]]]:
        """The place and lines of each page that has any under `name`."""
        for place, data in self.store.jobs.values(self.crawl.id, name, start, end):
            yield place, decompress(data).decode().split("\n")

    def known(self, urls: Sequence[str], round: int, place: int) -> Collection[str]:
        return self.store.jobs.known(self.crawl.id, urls, round, place)

    def add(self, jobs: Sequence[Job]) -> None:
        self.store.jobs.add(self.crawl.id, jobs)

    def leave_out(self, number: int, omissions: Sequence[Omission]) -> None:
        self.store.notes.put(omissions_key(self.crawl.id, number), pack(omissions))

    def omissions(self) -> Iterator[Omission]:
        for number in range(self.crawl.frontier.omissions or 0):
            note = self.store.notes.get(omissions_key(self.crawl.id, number))
            yield from starmap(Omission, unpack(note) if note else ())

    def values(self, name: str) -> Iterator[tuple[int, Any]]:
        """The place and JSON value of each page that has one under `name`."""
        return ((place, unpack(data)) for place, data in self.store.jobs.values(self.crawl.id, name))

    def visits(self) -> Iterator[Page]:
        """Every URL that was visited, once and in crawl order: a cookie walk replaces the redirect that led to it."""
        if self.crawl.complete and self.crawl.frontier.next_slot <= _MOST_KEPT:
            return iter(self._kept_visits)
        return self._stream_visits()

    @cached_property
    def _kept_visits(self) -> list[Page]:
        return list(self._stream_visits())

    def _stream_visits(self) -> Iterator[Page]:
        slot: dict[str, Page] = {}
        current = 0
        for page in self.pages():
            if not _is_visit(page):
                continue
            number = slot_of(page.job.place)
            if number != current:
                yield from slot.values()
                slot, current = {}, number
            slot[page.job.url] = page
        yield from slot.values()

    def own_pages(self) -> Iterator[Page]:
        """The visits that are not external."""
        return (page for page in self.visits() if not page.job.external)

    def redirects(self) -> dict[str, str]:
        """Where each redirecting URL leads, with the fragment if it names one."""
        redirected = list(self.pages(state=State.REDIRECTED))
        # Only a redirect that set cookies is walked again, and it may then have had another answer.
        pages = self.visits() if any(outcome.cookies for _, outcome in redirected) else filter(_is_visit, redirected)
        return {job.url: outcome.location for job, outcome in pages if outcome.location}

    def visit(self, url: str) -> Page | None:
        return self.store.jobs.page(self.crawl.id, f"again {url}") or self.store.jobs.page(self.crawl.id, url)

    def at(self, place: int | None) -> Page | None:
        return None if place is None else next(self.pages(place, place + 1), None)


def _is_visit(page: Page) -> bool:
    return not page.job.mark
