"""Which of a crawl's own sites are known to work, and which pages show it."""

import asyncio
from collections import defaultdict

from spidey_project.base.net.responses import ContentType, is_success
from spidey_project.base.net.urls import origin_of
from spidey_project.crawls.runs import Run
from spidey_project.plan.jobs import place_of

# More than one, since a page may break for good in the middle of a crawl.
_KEPT = 3


class GoodPages:
    """The first few URLs of each origin that were answered, in this process or in any other."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._html: defaultdict[str, list[str]] = defaultdict(list)
        self._others: defaultdict[str, list[str]] = defaultdict(list)
        self._reading = asyncio.Lock()
        self._read_in_round: int | None = None
        self._unread_place = 0

    def add(self, url: str, status: int, *, is_html: bool) -> None:
        """Take note of an answer that is no server error."""
        by_origin = self._html if is_html and is_success(status) else self._others
        urls = by_origin[origin_of(url)]
        if len(urls) < _KEPT and url not in urls:
            urls.append(url)

    async def of(self, origin: str, *, only_html: bool) -> list[str]:
        """Give HTML pages if there are any: a proxy goes on serving files and redirects for a dead application."""
        async with self._reading:
            frontier = self._run.crawl.frontier
            if len(self._html[origin]) < _KEPT and self._read_in_round != frontier.round:
                await asyncio.to_thread(self._read_store)
                self._read_in_round = frontier.round
                # Earlier levels are finished, so they need not be read again.
                self._unread_place = place_of(frontier.level_slot)
        return self._html[origin] if only_html else self._html[origin] or self._others[origin]

    def _read_store(self) -> None:
        for job, outcome in self._run.store.jobs.pages(self._run.crawl.id, self._unread_place):
            if outcome.status and outcome.status < 500 and not job.external:
                self.add(job.url, outcome.status, is_html=ContentType(outcome.content_type or "").is_html)
