"""The planner: from the finished rounds of a crawl to its next one.

It depends on nothing but those rounds, so workers that race to close a round plan the same jobs.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import NamedTuple, Protocol

from spidey_project.errors import Cause
from spidey_project.net.file_urls import is_file
from spidey_project.net.urls import WEB_SCHEMES, authority_of, host_of, top_of
from spidey_project.options.config import SpideyConfig
from spidey_project.plan import sitemaps
from spidey_project.plan.jobs import (
    AS_SITEMAP,
    ASSETS,
    LINKS,
    MAX_HOPS,
    SITEMAPS,
    Frontier,
    Job,
    Page,
    Stage,
    State,
    place_of,
    slot_of,
)
from spidey_project.plan.redirects import destination, loops
from spidey_project.plan.scope import Scope
from spidey_project.plan.sitemaps import MOST_SITEMAP_LEVELS
from spidey_project.plan.traps import TrapGuard

SCOUTS_PER_HOST = 5

# A style sheet, one that it imports, its images, and one level to spare.
_ASSET_LEVELS = 4
_BATCH = 2000
_REMEMBERED_URLS = 100_000


class Mention(NamedTuple):
    url: str
    parent: int | None
    depth: int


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


def plan_round(config: SpideyConfig, frontier: Frontier, ledger: Ledger, files: Sequence[str] = ()) -> Frontier:
    """Add the jobs that follow the finished round of `frontier`, and return the frontier that opens them.

    The first round needs the `files` that lie under the crawl's paths.
    """
    planner = _Planner(config, frontier, ledger)
    return replace(planner.plan(files), origins=len(planner.turns))


class _Planner:
    def __init__(self, config: SpideyConfig, frontier: Frontier, ledger: Ledger) -> None:
        self.config = config
        self.last = frontier
        self.ledger = ledger
        self.round = frontier.round + 1
        self.scope = Scope(config, frontier)
        self.next = replace(frontier, round=self.round, has_credentials=self.scope.has_credentials)
        self.turns: Counter[str] = Counter()
        # A slow closer must not see what others have done since, so every read ends with this level.
        self.level = place_of(frontier.level_slot), place_of(frontier.next_slot)

    def plan(self, files: Sequence[str]) -> Frontier:
        if self.round == 0:
            self._open_level([[Mention(url, None, 0) for url in (*self.config.url, *files)]], Stage.PAGES)
            return self.next
        level = self.ledger.pages(*self.level, State.REDIRECTED)
        redirects = [page for page in level if page.job.round < self.round]
        if not (
            self._follow(redirects)
            or self._walk_cookie_loops(redirects)
            or self._descend()
            or self._read_sitemaps()
            or self._add_listed_pages()
            or self._scout()
            or self._check_externals()
            or self._check_expected_redirects()
        ):
            self.next = replace(self.next, stage=Stage.DONE)
        return self.next

    def _follow(self, redirects: list[Page]) -> bool:
        """Admit the new targets of the last round's redirects."""
        sources: dict[str, Job] = {}
        for job, outcome in redirects:
            if job.round == self.last.round and job.hop < MAX_HOPS and self._follows(job, outcome.redirect_to):
                # Each chain is a visitor of its own, with the cookies that it has been given so far.
                target = outcome.redirect_to + AS_SITEMAP if job.is_sitemap else outcome.redirect_to
                sources.setdefault(target, job._replace(cookies=job.cookies + outcome.cookies))
        known = self.ledger.known(list(sources), self.round, 0)
        scope = self.scope
        self.next = replace(
            self.next, hosts=sorted(scope.hosts), ports=sorted(scope.ports), start_moves=scope.start_moves
        )
        return self._add(
            self._successor(job, job.hop + 1)._replace(url=url, parent=job.place, again=False)
            for url, job in sources.items()
            if url not in known
        )

    def _follows(self, job: Job, target: str) -> bool:
        if not (target.startswith(WEB_SCHEMES) or is_file(job.url)):
            return False
        if job.is_sitemap:
            return sitemaps.may_read(target, self.config, self.scope) or host_of(target) == host_of(job.url)
        if job.external:
            return self._may_check(target) and authority_of(target) not in self.last.unresponsive
        if job.depth == 0:
            return self.scope.follow_start_redirect(job.url, target)
        if not self.scope.includes(job.url):
            # Only a part of a page is there without being included.
            return self.config.checks_assets and self.scope.takes_asset(target)
        return target in self.scope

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
        return self._add(sorted(walks))

    def _successor(self, job: Job, hop: int) -> Job:
        return job._replace(place=place_of(job.slot, hop, self.round - self.last.level_round), round=self.round)

    def _descend(self) -> bool:
        if self.last.stage is not Stage.PAGES:
            return False
        assets = self._assets()
        new = self._unseen(self._level_links(), lambda url: url in self.scope or url in assets)
        if self.last.depth >= self.config.max_depth:
            return self._stop_at_limit(new, assets)
        if not self.config.trap_guard:
            return self._open_level(new, Stage.PAGES)
        guard = TrapGuard(self.last)
        is_open = self._open_level(self._without_traps(new, guard), Stage.PAGES)
        self.next = guard.record_in(self.next)
        return is_open

    def _level_links(self) -> Iterator[tuple[list[str], int, int]]:
        return ((urls, place, self.last.depth) for place, urls in self.ledger.lines(LINKS, *self.level))

    def _stop_at_limit(self, new: Iterable[list[Mention]], assets: set[str]) -> bool:
        """Count what `max_depth` cuts off. A mirror still takes the parts of its deepest pages."""
        goes_on = self.config.completes_deepest_pages and self.last.depth < self.config.max_depth + _ASSET_LEVELS
        taken = assets if goes_on else set()
        cut_off = len({hash(each.url) for batch in new for each in batch if each.url not in taken})
        self.next = replace(self.next, cut_off=self.last.cut_off + cut_off)
        return bool(taken) and self._open_level(self._unseen(self._level_links(), taken.__contains__), Stage.PAGES)

    def _assets(self) -> set[str]:
        if not self.config.checks_assets:
            return set()
        urls = {url for _, urls in self.ledger.lines(ASSETS, *self.level) for url in urls}
        return set(filter(self.scope.takes_asset, urls))

    def _without_traps(self, batches: Iterable[list[Mention]], guard: TrapGuard) -> Iterator[list[Mention]]:
        # Mentions come in the order of their pages, so one pass over the level finds each page.
        level = self.ledger.pages(*self.level)
        page = None
        for batch in batches:
            admitted = []
            for mention in batch:
                while page is None or page.job.place != mention.parent:
                    page = next(level)
                    is_copy = cache(partial(self._is_copy, page))
                # A disk has an end.
                if is_file(mention.url) or guard.admits(mention.url, page.job.url, mention.depth, is_copy):
                    admitted.append(mention)
            yield admitted

    def _is_copy(self, page: Page) -> bool:
        """Whether a page has the same body as the one that linked to it."""
        parent = page
        while parent.job.parent is not None:
            parent = next(self.ledger.pages(parent.job.parent, parent.job.parent + 1))
            if parent.outcome.state is State.FETCHED:
                return parent.outcome.digest == page.outcome.digest
        return False

    def _read_sitemaps(self) -> bool:
        """Open the next level of sitemaps: first those that the crawl was given, then those that they name."""
        is_first = self.last.stage is Stage.PAGES and not self.last.sitemap_levels
        if not (is_first or self.last.stage is Stage.SITEMAPS) or self.last.sitemap_levels >= MOST_SITEMAP_LEVELS:
            return False
        parents: dict[str, int | None] = dict.fromkeys(sitemaps.first_sitemaps(self.config) if is_first else ())
        # Before that, only a start URL can have been a sitemap.
        places = (0, place_of(min(len(self.config.url), self.last.next_slot))) if is_first else self.level
        naming_slots = set()
        for place, urls in self.ledger.lines(SITEMAPS, *places):
            naming_slots.add(slot_of(place))
            for url in urls:
                if sitemaps.may_read(url, self.config, self.scope):
                    parents.setdefault(url, place)
        if not is_first:
            level = (job for job, _ in self.ledger.pages(*self.level))
            for url, robots_txt in sitemaps.usual_sitemaps(level, naming_slots):
                parents.setdefault(url, robots_txt.place)
        mentions = [Mention(url + AS_SITEMAP, parent, 0) for url, parent in parents.items()]
        if not (mentions and self._open_level([self._new(mentions)], Stage.SITEMAPS)):
            return False
        slots = self.last.sitemap_slots + self.next.next_slot - self.last.next_slot
        self.next = replace(self.next, sitemap_levels=self.last.sitemap_levels + 1, sitemap_slots=slots)
        return True

    def _add_listed_pages(self) -> bool:
        """Admit the pages that only sitemaps name. Each is one link away from its sitemap."""
        if self.last.stage is not Stage.SITEMAPS:
            return False
        first = place_of(self.last.next_slot - self.last.sitemap_slots)
        listed = ((urls, place, 0) for place, urls in self.ledger.lines(LINKS, first, self.level[1]))
        return self._open_level(self._unseen(listed, self.scope.__contains__), Stage.PAGES)

    def _scout(self) -> bool:
        if self.last.stage not in (Stage.PAGES, Stage.SITEMAPS) or not self.config.check_external:
            return False
        met: Counter[str] = Counter()

        def is_scout(mention: Mention) -> bool:
            host = authority_of(mention.url)
            met[host] += 1
            return met[host] <= SCOUTS_PER_HOST

        return self._open_level((list(filter(is_scout, batch)) for batch in self._externals()), Stage.SCOUTS)

    def _check_externals(self) -> bool:
        if self.last.stage is not Stage.SCOUTS:
            return False
        timeouts = Counter(
            authority_of(job.url)
            for job, outcome in self.ledger.pages(*self.level, State.FAILED)
            if job.round == self.last.level_round and outcome.error == Cause.TIMEOUT
        )
        silent = {host for host, count in timeouts.items() if count == SCOUTS_PER_HOST}
        self.next = replace(self.next, unresponsive=sorted(silent))
        rest = ([each for each in batch if authority_of(each.url) not in silent] for batch in self._externals())
        return self._open_level(rest, Stage.EXTERNALS)

    def _check_expected_redirects(self) -> bool:
        """Request the old URLs that no link has led to, and go on where the scope has cut one's redirects short.

        They come last and for their status alone, so they add no page to the site.
        """
        if not self.config.expect_redirect:
            return False
        redirected = self.ledger.pages(0, self.level[1], State.REDIRECTED)
        redirects = {job.url: outcome.redirect_to for job, outcome in redirected}
        ends = (destination(url, redirects) for url in self.config.expected_redirects)
        urls = (([url], None, 0) for url in ends if url and url.startswith(WEB_SCHEMES))
        return self._open_level(self._unseen(urls, self._may_check), Stage.EXTERNALS)

    def _may_check(self, url: str) -> bool:
        """Whether a URL may be requested for its status."""
        if self.scope.forbids(url):
            return False
        return self.config.check_external or self.scope.has_site(url) or host_of(url) in self._expected_hosts

    @cached_property
    def _expected_hosts(self) -> set[str]:
        return {host_of(url) for pair in self.config.expected_redirects.items() for url in pair}

    def _externals(self) -> Iterator[list[Mention]]:
        """Links and redirects that leave the scope.

        They wait until every page is done. Then no slow host holds up a level, and no URL is first
        checked as an external one and later needed as a page.
        """

        def is_external(url: str) -> bool:
            return url.startswith(WEB_SCHEMES) and url not in self.scope and not self.scope.forbids(url)

        # A lone start URL that leaves the scope fails the crawl, and nothing is gained by following it.
        is_list = self.config.max_depth == 0 or len(self.config.url) > 1

        def pages() -> Iterator[tuple[list[str], int, int]]:
            links = self.ledger.lines(LINKS, 0, self.level[1])
            linking = next(links, None)
            for job, outcome in self.ledger.pages(0, self.level[1]):
                if linking and linking[0] == job.place:
                    if job.depth < self.config.max_depth:
                        yield linking[1], job.place, job.depth
                    linking = next(links, None)
                elif outcome.location and not job.external and job.hop < MAX_HOPS and (job.depth > 0 or is_list):
                    yield [outcome.redirect_to], job.place, job.depth

        return self._unseen(pages(), is_external)

    def _unseen(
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
                yield self._new(batch)
                batch = []
                if len(met) > _REMEMBERED_URLS:
                    met.clear()
        yield self._new(batch)

    def _new(self, batch: list[Mention]) -> list[Mention]:
        known = self.ledger.known([each.url for each in batch], self.round, place_of(self.next.next_slot))
        return [each for each in batch if each.url not in known]

    def _open_level(self, batches: Iterable[list[Mention]], stage: Stage) -> bool:
        external = stage is not Stage.PAGES
        limit = None
        if self.config.max_pages and not external:
            limit = self.config.max_pages + self.last.sitemap_slots
        for batch in batches:
            slot = self.next.next_slot
            jobs = [
                Job(place_of(slot + index), url, depth, self.round, parent=parent, external=external)
                for index, (url, parent, depth) in enumerate(batch if limit is None else batch[: limit - slot])
            ]
            if self._add(jobs):
                self.next = replace(
                    self.next,
                    stage=stage,
                    depth=self.last.depth if external else jobs[0].depth,
                    level_round=self.round,
                    level_slot=self.last.next_slot,
                    next_slot=slot + len(jobs),
                    walked=False,
                )
            if self.next.next_slot == limit:
                break
        return self.next.next_slot > self.last.next_slot

    def _add(self, jobs: Iterable[Job]) -> bool:
        ranked = []
        for job in jobs:
            origin = top_of(job.url)
            ranked.append(job._replace(turn=self.turns[origin]))
            self.turns[origin] += 1
        if ranked:
            self.ledger.add(ranked)
        return bool(ranked)
