"""The planner: from the finished rounds of a crawl to its next one.

It depends on nothing but those rounds, so workers that race to close a round plan the same jobs.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import compress, groupby

from spidey_project.errors import Cause
from spidey_project.net.file_urls import is_file
from spidey_project.net.urls import WEB_SCHEMES, authority_of, host_of, top_of
from spidey_project.options.config import SpideyConfig
from spidey_project.plan import sitemaps
from spidey_project.plan.caution import Caution, Probing
from spidey_project.plan.folders import Folders
from spidey_project.plan.jobs import (
    AS_SITEMAP,
    ASSETS,
    LINKS,
    MAX_HOPS,
    SITEMAPS,
    STRAYS,
    UNSAFE_LINKS,
    Frontier,
    Job,
    Page,
    Stage,
    State,
    place_of,
    slot_of,
    step_of,
)
from spidey_project.plan.ledger import Ledger, Mention, page_at
from spidey_project.plan.novelty import Novelty
from spidey_project.plan.redirects import destination, loops
from spidey_project.plan.scope import Scope
from spidey_project.plan.second_looks import cookie_looks
from spidey_project.plan.sitemaps import MOST_SITEMAP_LEVELS
from spidey_project.plan.traps import TrapGuard

SCOUTS_PER_HOST = 5

# A style sheet, one that it imports, its images, and one level to spare.
_ASSET_LEVELS = 4
_BATCH = 2000
_REMEMBERED_URLS = 100_000


@dataclass
class Hindsight:
    """What the finished levels show. A closer that keeps it need not read them all again for every round."""

    caution: Caution = field(default_factory=Caution)
    novelty: Novelty = field(default_factory=Novelty)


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


class _Planner:
    def __init__(self, config: SpideyConfig, frontier: Frontier, ledger: Ledger, hindsight: Hindsight) -> None:
        self.config = config
        self.hindsight = hindsight
        self.last = frontier
        self.ledger = ledger
        self.round = frontier.round + 1
        self.scope = Scope(config, frontier, hindsight.caution)
        self.next = replace(frontier, round=self.round, has_credentials=self.scope.has_credentials)
        self.turns: Counter[str] = Counter()
        # A slow closer must not see what others have done since, so every read ends with this level.
        self.level = place_of(frontier.level_slot), place_of(frontier.next_slot)

    def plan(self, files: Sequence[str]) -> Frontier:
        if self.round == 0:
            self._open_level([[Mention(url, None, 0) for url in (*self.config.url, *files)]], Stage.PAGES)
            return self.next
        if self.scope.avoids_unsafe:
            self.hindsight.caution.catch_up(self.ledger, self.level[0])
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
            or self._look_for_strays()
            or self._look_with_cookies()
        ):
            self.next = replace(self.next, stage=Stage.DONE)
        return self.next

    def _follow(self, redirects: list[Page]) -> bool:
        """Admit the new targets of the last round's redirects."""
        sources: dict[str, Job] = {}
        for job, outcome in redirects:
            if job.round == self.last.round and job.hop < MAX_HOPS and self._follows(job, outcome.redirect_to):
                # Each chain is a visitor of its own, with the cookies that it has been given so far.
                sources.setdefault(outcome.redirect_to + job.mark, job._replace(cookies=job.cookies + outcome.cookies))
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
        if not (target.startswith(WEB_SCHEMES) or is_file(job.url)) or target in self._marked_in_level:
            return False
        if job.is_sitemap:
            return sitemaps.may_read(target, self.config, self.scope) or host_of(target) == host_of(job.url)
        if job.external:
            return self._may_check(target) and authority_of(target) not in self.last.unresponsive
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
        return self._add(sorted(walks))

    def _successor(self, job: Job, hop: int) -> Job:
        return job._replace(place=place_of(job.slot, hop, self.round - self.last.level_round), round=self.round)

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
            return self._unseen(((urls, place, depth) for place, urls in self.ledger.lines(LINKS, start, end)), wanted)

        assets = self._assets(start, end)
        new = links(lambda url: url in self.scope or url in assets)
        if depth >= self.config.max_depth:
            taken = self._stop_at_limit(new, assets)
            return bool(taken) and self._open_level(links(taken.__contains__), Stage.PAGES)
        guard, probing = TrapGuard(self.next, self.hindsight.novelty), Probing(self.hindsight.caution)
        if self.config.trap_guard:
            self.hindsight.novelty.catch_up(self.ledger, self.level[1])
            new = self._without_traps(new, guard, self.ledger.pages(start, end))
        is_open = self._open_level(probing.sift(new) if self.scope.avoids_unsafe else new, Stage.PAGES)
        self.next = replace(guard.record_in(self.next), held_from=slots if is_open and probing.has_held else [])
        return is_open

    def _stop_at_limit(self, new: Iterable[list[Mention]], assets: set[str]) -> set[str]:
        """Count what `max_depth` cuts off, and give what it does not: a mirror takes the parts of its deepest pages."""
        goes_on = self.config.makes_mirror and self.last.depth < self.config.max_depth + _ASSET_LEVELS
        taken = assets if goes_on else set()
        cut_off = len({hash(each.url) for batch in new for each in batch if each.url not in taken})
        self.next = replace(self.next, cut_off=self.last.cut_off + cut_off)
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
                # A disk has an end.
                if is_file(page.job.url):
                    admitted += mentions
                else:
                    urls = [mention.url for mention in mentions]
                    admitted += compress(mentions, guard.admits(urls, page, cache(partial(self._is_copy, page))))
            yield admitted

    def _is_copy(self, page: Page) -> bool:
        """Whether a page has the same body as the one that linked to it."""
        parent = page
        while parent.job.parent is not None:
            parent = page_at(self.ledger, parent.job.parent)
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

    def _look_for_strays(self) -> bool:
        """Ask the folder for the pages that its links have left `base_url` for, if no server is asked."""
        if self.config.check_external or not self.config.base_url:
            return False
        folders = Folders(self.config)
        strays = self.ledger.lines(STRAYS, 0, self.level[1])
        files = ((list(dict.fromkeys(map(folders.meant_by, urls))), place, 0) for place, urls in strays)
        return self._open_level(self._unseen(files, self._may_check), Stage.EXTERNALS)

    def _look_with_cookies(self) -> bool:
        looks = list(cookie_looks(self.ledger, self.level[1])) if self.config.checks_every_link else []
        return bool(looks) and self._open_level([self._new(looks)], Stage.EXTERNALS)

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

        def is_followed(job: Job) -> bool:
            """A lone start URL that leaves the scope fails the crawl, and nothing is gained by following it."""
            return job.depth > 0 or is_file(job.url) or self.config.max_depth == 0 or len(self.config.url) > 1

        def pages() -> Iterator[tuple[list[str], int, int]]:
            links = self.ledger.lines(LINKS, 0, self.level[1])
            linking = next(links, None)
            for job, outcome in self.ledger.pages(0, self.level[1]):
                if linking and linking[0] == job.place:
                    if job.depth < self.config.max_depth:
                        yield linking[1], job.place, job.depth
                    linking = next(links, None)
                elif outcome.location and not job.external and job.hop < MAX_HOPS and is_followed(job):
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
                Job(place_of(slot + index), url, depth, self.round, parent=parent, external=external, cookies=cookies)
                for index, (url, parent, depth, cookies) in enumerate(batch if limit is None else batch[: limit - slot])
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
