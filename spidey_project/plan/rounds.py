"""A round that is being planned: what it follows, and the jobs that it has so far."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from spidey_project.base.net.urls import host_of, top_of
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.caution import Caution
from spidey_project.plan.jobs import (
    Frontier,
    Job,
    Stage,
    place_of,
)
from spidey_project.plan.ledger import Ledger, Mention, Omission
from spidey_project.plan.novelty import Novelty
from spidey_project.plan.scope import Scope, Skip

_BATCH = 2000
_REMEMBERED_URLS = 100_000


@dataclass
class Hindsight:
    """What the finished levels show. A closer that keeps it need not read them all again for every round."""

    caution: Caution = field(default_factory=Caution)
    novelty: Novelty = field(default_factory=Novelty)


class Round:
    def __init__(self, config: SpideyConfig, frontier: Frontier, ledger: Ledger, hindsight: Hindsight) -> None:
        self.config = config
        self.hindsight = hindsight
        self.last = frontier
        self.ledger = ledger
        self.number = frontier.round + 1
        self.scope = Scope(config, frontier, hindsight.caution)
        self.next = replace(frontier, round=self.number, has_credentials=self.scope.has_credentials)
        if self.number == 0:
            self.next = replace(self.next, omissions=0)
        self._omissions: list[Omission] = []
        self.turns: Counter[str] = Counter()
        # A slow closer must not see what others have done since, so every read ends with this level.
        self.level = place_of(frontier.level_slot), place_of(frontier.next_slot)

    def may_check(self, url: str) -> bool:
        """Whether a URL may be requested for its status."""
        if self.scope.forbids(url):
            return False
        return self.config.check_external or self.scope.has_site(url) or host_of(url) in self._expected_hosts

    @cached_property
    def _expected_hosts(self) -> set[str]:
        return {host_of(url) for pair in self.config.expected_redirects.items() for url in pair}

    def admits(self, url: str, *, is_too_deep: bool = False) -> bool:
        """Whether a link is in the scope. If it is not, the reason is recorded."""
        if url in self.scope:
            return True
        reason = self.scope.reason_against(url)
        if is_too_deep and self.config.check_external and reason in (Skip.EXTERNAL, Skip.NOT_INCLUDED):
            reason = Skip.DEPTH
        self.leave_out([url], reason)
        return False

    def leave_out(self, urls: Iterable[str], reason: Skip | None) -> None:
        action_like = self.hindsight.caution.action_like
        self._omissions += (
            Omission(url, reason, action_like(url) if reason is Skip.NOFOLLOW else None) for url in urls
        )
        if len(self._omissions) >= _BATCH:
            self.save_omissions()

    def save_omissions(self) -> None:
        if self._omissions and self.next.omissions is not None:
            self.ledger.leave_out(self.next.omissions, self._omissions)
            self.next = replace(self.next, omissions=self.next.omissions + 1)
        self._omissions = []

    def unseen(
        self, pages: Iterable[tuple[list[str], int | None, int]], wanted: Callable[[str], bool]
    ) -> Iterator[list[Mention]]:
        """The first mention of each wanted URL that is no job yet. Add each batch before taking the next."""
        # This only saves questions to the ledger, so it may forget, and memory stays flat.
        met: set[str] = set()
        batch: list[Mention] = []
        for urls, place, depth in pages:
            if not met.issuperset(urls):
                batch += (Mention(url, place, depth + 1) for url in urls if url not in met and wanted(url))
                met.update(urls)
            if len(batch) >= _BATCH or len(met) > _REMEMBERED_URLS:
                yield self.new(batch)
                batch = []
                if len(met) > _REMEMBERED_URLS:
                    met.clear()
        yield self.new(batch)

    def new(self, batch: list[Mention]) -> list[Mention]:
        known = self.ledger.known([each.url for each in batch], self.number, place_of(self.next.next_slot))
        return [each for each in batch if each.url not in known]

    def open_level(self, batches: Iterable[list[Mention]], stage: Stage) -> bool:
        external = stage is not Stage.PAGES
        limit = None
        if self.config.max_pages and not external:
            limit = self.config.max_pages + self.last.sitemap_slots
        for batch in batches:
            slot = self.next.next_slot
            jobs = [
                Job(place_of(slot + index), url, depth, self.number, parent=parent, external=external, cookies=cookies)
                for index, (url, parent, depth, cookies) in enumerate(batch if limit is None else batch[: limit - slot])
            ]
            if self.add(jobs):
                self.next = replace(
                    self.next,
                    stage=stage,
                    depth=self.last.depth if external else jobs[0].depth,
                    level_round=self.number,
                    level_slot=self.last.next_slot,
                    next_slot=slot + len(jobs),
                    walked=False,
                )
            self.leave_out((mention.url for mention in batch[len(jobs) :]), Skip.PAGE_LIMIT)
        return self.next.next_slot > self.last.next_slot

    def add(self, jobs: Iterable[Job]) -> bool:
        ranked = []
        for job in jobs:
            origin = top_of(job.url)
            ranked.append(job._replace(turn=self.turns[origin]))
            self.turns[origin] += 1
        if ranked:
            self.ledger.add(ranked)
        return bool(ranked)
