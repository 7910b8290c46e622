"""A crawl as one worker sees it: how to fetch for it, and what it holds of it."""

from collections import Counter, deque
from time import monotonic

from spidey_project.crawls.pruning import cache_user
from spidey_project.crawls.runs import Run, header_digest
from spidey_project.download.good_pages import GoodPages
from spidey_project.download.login.state import Login
from spidey_project.download.page_cache import PageCache
from spidey_project.download.policy import FetchPolicy
from spidey_project.net.urls import host_of
from spidey_project.plan.jobs import Lease
from spidey_project.plan.link_rules import LinkRules
from spidey_project.plan.scope import Scope
from spidey_project.worker.reading import Reading

# A fast crawl holds this much work ahead, so that it claims in large batches.
_SECONDS_AHEAD = 0.2


class Assignment:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.scope = Scope(run.config, run.crawl.frontier)
        self.policy = FetchPolicy(run.config, self.scope, _page_cache(run), GoodPages(run), _login(run, self.scope))
        self.processors = sorted(run.processors.items(), key=lambda pair: pair[1].has_side_effects)
        self.reading = Reading(run, self.scope)
        self.link_rules = LinkRules(run.config)
        self.held: set[Lease] = set()
        # Set when a claim got less than it asked for: the round has no more open jobs.
        self.is_drained = False
        # Set once its pause is in the store. If the crawl is running after that, it was resumed.
        self.has_paused = False
        self._hosts: Counter[str] = Counter()
        self._finishes: deque[float] = deque()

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
