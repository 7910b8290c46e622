"""The planner: from the finished rounds of a crawl to its next one.

It depends on nothing but those rounds, so workers that race to close a round plan the same jobs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import compress, groupby
from operator import not_

from spidey_project.base.net.urls import WEB_SCHEMES, authority_of, host_of, is_file
from spidey_project.options.config import SpideyConfig
from spidey_project.plan import last_levels, sitemaps
from spidey_project.plan.caution import Probing
from spidey_project.plan.jobs import (
    ASSETS,
    LINKS,
    MAX_HOPS,
    UNSAFE_LINKS,
    Frontier,
    Job,
    Page,
    Stage,
    State,
    place_of,
    step_of,
)
from spidey_project.plan.ledger import Ledger, Mention, page_at
from spidey_project.plan.outcomes import loops
from spidey_project.plan.rounds import Hindsight, Round
from spidey_project.plan.scope import Skip
from spidey_project.plan.traps import TrapGuard

# A style sheet, one that it imports, its images, and one level to spare.
_ASSET_LEVELS = 4


def plan_round(
    config: SpideyConfig,
    frontier: Frontier,
    ledger: Ledger,
    files: Sequence[str] = (),
    hindsight: Hindsight | None = None,
) -> Frontier:
    """Add the jobs that follow the finished round of `frontier`, and return the frontier that opens them.

    The first round needs the `files` that lie under the crawl's paths. `hindsight` must come from no later round.
    """
    planner = _Planner(config, frontier, ledger, hindsight or Hindsight())
    return replace(planner.plan(files), origins=len(planner.turns))


class _Planner(Round):
    """It follows redirects and links, and leaves the rest to `last_levels`."""

    def plan(self, files: Sequence[str]) -> Frontier:
        if self.number == 0:
            self.open_level([[Mention(url, None, 0) for url in (*self.config.url, *files)]], Stage.PAGES)
            return self.next
        if self.scope.avoids_unsafe:
            self.hindsight.caution.catch_up(self.ledger, self.level[0])
        level = self.ledger.pages(*self.level, State.REDIRECTED)
        redirects = [page for page in level if page.job.round < self.number]
        if not (
            self._follow(redirects)
            or self._walk_cookie_loops(redirects)
            or self._descend()
            or last_levels.read_sitemaps(self)
            or last_levels.add_listed_pages(self)
            or last_levels.scout(self)
            or last_levels.check_externals(self)
            or last_levels.check_expected_redirects(self)
            or last_levels.look_for_strays(self)
            or last_levels.look_with_cookies(self)
        ):
            self.next = replace(self.next, stage=Stage.DONE)
        self.save_omissions()
        return self.next

    def _follow(self, redirects: list[Page]) -> bool:
        """Admit the new targets of the last round's redirects."""
        sources: dict[str, Job] = {}
        for job, outcome in redirects:
            if job.round != self.last.round:
                continue
            if job.hop >= MAX_HOPS or not self._follows(job, outcome.redirect_to):
                if outcome.redirect_to.startswith(WEB_SCHEMES) and not job.mark:
                    self.admits(outcome.redirect_to)
            else:
                # Each chain is a visitor of its own, with the cookies that it has been given so far.
                sources.setdefault(outcome.redirect_to + job.mark, job._replace(cookies=job.cookies + outcome.cookies))
        known = self.ledger.known(list(sources), self.number, 0)
        scope = self.scope
        self.next = replace(
            self.next, hosts=sorted(scope.hosts), ports=sorted(scope.ports), start_moves=scope.start_moves
        )
        return self.add(
            self._successor(job, job.hop + 1)._replace(url=url, parent=job.place, again=False)
            for url, job in sources.items()
            if url not in known
        )

    def _follows(self, job: Job, target: str) -> bool:
        if not (target.startswith(WEB_SCHEMES) or is_file(job.url)) or target in self._marked_in_level:
            return False
        if job.is_sitemap:
            return sitemaps.may_read(target, self.config, self.scope) or host_of(target) == host_of(job.url)
        if job.external:
            return self.may_check(target) and authority_of(target) not in self.last.unresponsive
        if job.depth == 0 and not is_file(job.url):
            return self.scope.follow_start_redirect(job.url, target)
        if target in self.scope:
            return True
        return self.config.checks_assets and self.scope.takes_asset(target) and self._is_asset(job)

    @cached_property
    def _marked_in_level(self) -> set[str]:
        """The links that this level's finished rounds mark as unsafe."""
        if not self.scope.avoids_unsafe:
            return set()
        last_step = self.last.round - self.last.level_round
        marks = self.ledger.lines(UNSAFE_LINKS, *self.level)
        return {url for place, urls in marks if step_of(place) <= last_step for url in urls}

    def _is_asset(self, job: Job) -> bool:
        """Whether the job's chain of redirects began with a part of a page."""
        first = page_at(self.ledger, place_of(job.slot)).job
        if first.parent is None:
            return False
        return any(first.url in urls for _, urls in self.ledger.lines(ASSETS, first.parent, first.parent + 1))

    def _walk_cookie_loops(self, redirects: list[Page]) -> bool:
        """Once a level, visit the URLs of each loop that set a cookie again, with its cookies."""
        if self.last.walked:
            return False
        pages = {page.job.url: page for page in redirects}
        walks = []
        for loop in loops({url: page.outcome.redirect_to for url, page in pages.items()}):
            cookies = tuple(cookie for url in loop for cookie in pages[url].outcome.cookies)
            if cookies:
                jobs = [pages[url].job for url in loop]
                # The loop's first URL has those that were set on the way to it.
                cookies = min(jobs).cookies + cookies
                walks += [self._successor(job, job.hop)._replace(again=True, cookies=cookies) for job in jobs]
        self.next = replace(self.next, walked=True)
        return self.add(sorted(walks))

    def _successor(self, job: Job, hop: int) -> Job:
        return job._replace(place=place_of(job.slot, hop, self.number - self.last.level_round), round=self.number)

    def _descend(self) -> bool:
        last = self.last
        if last.stage is not Stage.PAGES:
            return False
        if self.scope.avoids_unsafe:
            self.hindsight.caution.catch_up(self.ledger, self.level[1])
        self.next = replace(self.next, depth_slot=None, held_from=[])
        depth_slot = last.level_slot if last.depth_slot is None else last.depth_slot
        if last.held_from and self._open_links(last.held_from, last.depth - 1):
            self.next = replace(self.next, depth_slot=depth_slot)
            return True
        return self._open_links([depth_slot, last.next_slot], last.depth)

    def _open_links(self, slots: list[int], depth: int) -> bool:
        """Admit the new links of the pages from the first of `slots` up to the second, which have this depth."""
        start, end = map(place_of, slots)

        def links(wanted: Callable[[str], bool]) -> Iterator[list[Mention]]:
            return self.unseen(((urls, place, depth) for place, urls in self.ledger.lines(LINKS, start, end)), wanted)

        assets = self._assets(start, end)
        is_too_deep = depth >= self.config.max_depth
        new = links(lambda url: url in assets or self.admits(url, is_too_deep=is_too_deep))
        if is_too_deep:
            taken = self._stop_at_limit(new, assets)
            return bool(taken) and self.open_level(links(taken.__contains__), Stage.PAGES)
        guard, probing = TrapGuard(self.next, self.hindsight.novelty), Probing(self.hindsight.caution)
        # A disk has an end.
        if self.config.trap_guard and self.config.url:
            self.hindsight.novelty.catch_up(self.ledger, self.level[1])
            new = self._without_traps(new, guard, self.ledger.pages(start, end))
        is_open = self.open_level(probing.sift(new) if self.scope.avoids_unsafe else new, Stage.PAGES)
        self.next = replace(guard.record_in(self.next), held_from=slots if is_open and probing.has_held else [])
        return is_open

    def _stop_at_limit(self, new: Iterable[list[Mention]], assets: set[str]) -> set[str]:
        """Record what `max_depth` cuts off, and give the rest: a mirror takes the parts of its deepest pages."""
        goes_on = self.config.makes_mirror and self.last.depth < self.config.max_depth + _ASSET_LEVELS
        taken = assets if goes_on else set()
        for batch in new:
            self.leave_out([each.url for each in batch if each.url not in taken], Skip.DEPTH)
        return taken

    def _assets(self, start: int, end: int) -> set[str]:
        if not self.config.checks_assets:
            return set()
        urls = {url for _, urls in self.ledger.lines(ASSETS, start, end) for url in urls}
        return set(filter(self.scope.takes_asset, urls))

    def _without_traps(
        self, batches: Iterable[list[Mention]], guard: TrapGuard, pages: Iterator[Page]
    ) -> Iterator[list[Mention]]:
        # Mentions come in the order of their pages, so one pass over those finds each.
        for batch in batches:
            admitted = []
            for parent, group in groupby(batch, key=lambda mention: mention.parent):
                mentions = list(group)
                page = next(each for each in pages if each.job.place == parent)
                if is_file(page.job.url):
                    admitted += mentions
                else:
                    urls = [mention.url for mention in mentions]
                    verdicts = guard.admits(urls, page, cache(partial(self._is_copy, page)))
                    admitted += compress(mentions, verdicts)
                    self.leave_out(compress(urls, map(not_, verdicts)), Skip.TRAP)
            yield admitted

    def _is_copy(self, page: Page) -> bool:
        """Whether a page has the same body as the one that linked to it."""
        parent = page
        while parent.job.parent is not None:
            parent = page_at(self.ledger, parent.job.parent)
            if parent.outcome.state is State.FETCHED:
                return parent.outcome.digest == page.outcome.digest
        return False
