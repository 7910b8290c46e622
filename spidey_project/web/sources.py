"""A page's source, from the cache, in lines that are numbered as the findings are."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.responses import Answer, Headers, HttpResponse
from spidey_project.plan.jobs import Page, State
from spidey_project.plan.outcomes import cache_key, fetched
from spidey_project.readers.text import source_lines
from spidey_project.store.packing import decompress
from spidey_project.store.view import CrawlView

# A browser takes seconds to lay out more than this, so a longer source is shown in parts.
_PART_LINES = 20_000
_PART_CHARACTERS = 3_000_000


@dataclass(frozen=True)
class Source:
    lines: list[str]
    # Whether these are the very bytes that the crawl read.
    is_own: bool
    cached_at: float

    @cached_property
    def starts(self) -> list[int]:
        """The number of each part's first line."""
        starts, size = [1], 0
        for number, line in enumerate(self.lines, 1):
            if size >= _PART_CHARACTERS or number - starts[-1] >= _PART_LINES:
                starts.append(number)
                size = 0
            size += len(line)
        return starts

    def part_with(self, line: int) -> range:
        """Give the numbers of the lines that are shown together with this one."""
        bounds = [*self.starts, len(self.lines) + 1]
        part = max(1, bisect_right(self.starts, line))
        return range(bounds[part - 1], bounds[part])


def source_of(view: CrawlView, page: Page) -> Source | None:
    if view.crawl.has_credentials or page.outcome.state not in (State.FETCHED, State.FAILED):
        return None
    key = cache_key(page.job.address, view.crawl.options["user_agent"], None, with_cookies=bool(page.job.cookies))
    cached = view.store.cache.get([key], bodies=True).get(key)
    if not (cached and cached.body):
        return None
    headers, body = Headers(cached.headers), decompress(cached.body)
    response = HttpResponse(cached.status, headers, body)
    if not (response.content_type.startswith("text/") or response.content_type.endswith(("xml", "json", "script"))):
        return None
    try:
        lines = source_lines(response.text)
    except SpideyError:
        return None
    is_own = fetched(Answer(cached.status, headers, body)).digest == page.outcome.digest
    return Source(lines, is_own, view.store.now() - cached.age)
