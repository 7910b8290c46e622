"""A crawl as one worker sees it: how to fetch for it, and what it holds of it."""

from collections import Counter, deque
from time import monotonic

from spidey_project.crawls.pruning import cache_user
from spidey_project.crawls.runs import Run, header_digest
from spidey_project.download.page_cache import PageCache
from spidey_project.download.visit import FetchPolicy
from spidey_project.net.responses import ContentType
from spidey_project.net.urls import host_of
from spidey_project.plan.jobs import Lease
from spidey_project.plan.scope import Scope
from spidey_project.processors.base import BuiltinProcessor
from spidey_project.readers.documents import Part

# A fast crawl holds this much work ahead, so that it claims in large batches.
_SECONDS_AHEAD = 0.2


class Assignment:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.policy = FetchPolicy(run.config, _page_cache(run))
        self.scope = Scope(run.config, run.crawl.frontier.hosts)
        self.parts = Part.NONE
        for processor in run.processors.values():
            if isinstance(processor, BuiltinProcessor):
                self.parts |= processor.parts
        self.held: set[Lease] = set()
        # Set when a claim got less than it asked for: the round has no more open jobs.
        self.is_drained = False
        self._hosts: Counter[str] = Counter()
        self._finishes: deque[float] = deque()

    def wants_body(self, content_type: ContentType) -> bool:
        return content_type.is_html or any(each.wants_body(content_type) for each in self.run.processors.values())

    def hold(self, lease: Lease) -> None:
        self.held.add(lease)
        self._hosts[host_of(lease.job.url)] += 1

    def let_go(self, lease: Lease) -> None:
        self.held.remove(lease)
        host = host_of(lease.job.url)
        self._hosts[host] -= 1
        if not self._hosts[host]:
            del self._hosts[host]
        self._finishes.append(monotonic())

    def window(self, most_requests: int) -> int:
        """How many jobs to hold: enough to keep every lane busy, and few enough to leave others their share."""
        while self._finishes and self._finishes[0] < monotonic() - _SECONDS_AHEAD:
            self._finishes.popleft()
        lanes = min(most_requests, self.run.config.concurrency * max(1, len(self._hosts)))
        return 2 * lanes + len(self._finishes)


def _page_cache(run: Run) -> PageCache | None:
    if run.cache is None:
        return None
    digest = header_digest(run.cache, run.config.header)
    return PageCache(run.cache.cache, cache_user(run.crawl), run.config.user_agent, digest)
