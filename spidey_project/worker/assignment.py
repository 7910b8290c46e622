"""A crawl as one worker sees it: how to fetch for it, and what it holds of it."""

from collections import Counter, deque
from time import monotonic

from spidey_project.crawls.pruning import cache_user
from spidey_project.crawls.runs import Run, header_digest
from spidey_project.download.good_pages import GoodPages
from spidey_project.download.login.state import Login
from spidey_project.download.page_cache import PageCache
from spidey_project.download.policy import FetchPolicy
from spidey_project.net.responses import ContentType, is_success
from spidey_project.net.urls import host_of
from spidey_project.plan.jobs import Lease
from spidey_project.plan.scope import Scope
from spidey_project.readers.documents import Part
from spidey_project.readers.registry import readable_parts

# A fast crawl holds this much work ahead, so that it claims in large batches.
_SECONDS_AHEAD = 0.2


class Assignment:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.scope = Scope(run.config, run.crawl.frontier)
        self.policy = FetchPolicy(run.config, self.scope, _page_cache(run), GoodPages(run), _login(run, self.scope))
        self.processors = sorted(run.processors.items(), key=lambda pair: pair[1].has_side_effects)
        self._parts = Part.LINKS | Part.UNSAFE_LINKS if self.scope.avoids_unsafe else Part.LINKS
        if run.config.render:
            self._parts |= Part.ROUTES
        for processor in run.processors.values():
            self._parts |= processor.document_parts
        self.held: set[Lease] = set()
        # Set when a claim got less than it asked for: the round has no more open jobs.
        self.is_drained = False
        # Set once its pause is in the store. If the crawl is running after that, it was resumed.
        self.has_paused = False
        self._hosts: Counter[str] = Counter()
        self._finishes: deque[float] = deque()

    def wants_body(self, content_type: ContentType) -> bool:
        if self.run.wants_bodies is not None:
            return self.run.wants_bodies
        if readable_parts(content_type) & self._parts:
            return True
        return any(processor.wants_body(content_type) for _, processor in self.processors)

    def parts_of(self, status: int, depth: int) -> Part:
        """What to read from a response with this status, at this depth."""
        if is_success(status):
            return self._parts if depth else self._parts | Part.SIGNS
        if status >= 400 and self.run.config.follow_error_pages:
            return self._parts & (Part.LINKS | Part.REFERENCES | Part.UNSAFE_LINKS)
        return Part.NONE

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


def _login(run: Run, scope: Scope) -> Login | None:
    if run.config.signs_in or run.config.require_text:
        return Login(run.config, scope, run.credentials)
    return None


def _page_cache(run: Run) -> PageCache | None:
    if run.cache is None:
        return None
    digest = header_digest(run.cache, run.config.header)
    return PageCache(run.cache.cache, cache_user(run.crawl), run.config.user_agent, digest)
