"""The levels that come once the linked pages are done: sitemaps, and the URLs that are asked for their status."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from spidey_project.base.errors import Cause
from spidey_project.base.net.urls import WEB_SCHEMES, authority_of, is_file
from spidey_project.plan import sitemaps
from spidey_project.plan.folders import Folders
from spidey_project.plan.jobs import (
    AS_SITEMAP,
    LINKS,
    MAX_HOPS,
    SITEMAPS,
    STRAYS,
    WITH_COOKIES,
    Job,
    Page,
    Stage,
    State,
    place_of,
    slot_of,
)
from spidey_project.plan.ledger import Ledger, Mention
from spidey_project.plan.outcomes import destination
from spidey_project.plan.rounds import Round
from spidey_project.plan.sitemaps import MOST_SITEMAP_LEVELS

SCOUTS_PER_HOST = 5


def read_sitemaps(round: Round) -> bool:
    """Open the next level of sitemaps: first those that the crawl was given, then those that they name."""
    is_first = round.last.stage is Stage.PAGES and not round.last.sitemap_levels
    if not (is_first or round.last.stage is Stage.SITEMAPS) or round.last.sitemap_levels >= MOST_SITEMAP_LEVELS:
        return False
    parents: dict[str, int | None] = dict.fromkeys(sitemaps.first_sitemaps(round.config) if is_first else ())
    # Before that, only a start URL can have been a sitemap.
    places = (0, place_of(min(len(round.config.url), round.last.next_slot))) if is_first else round.level
    naming_slots = set()
    for place, urls in round.ledger.lines(SITEMAPS, *places):
        naming_slots.add(slot_of(place))
        for url in urls:
            if sitemaps.may_read(url, round.config, round.scope):
                parents.setdefault(url, place)
    if not is_first:
        level = (job for job, _ in round.ledger.pages(*round.level))
        for url, robots_txt in sitemaps.usual_sitemaps(level, naming_slots):
            parents.setdefault(url, robots_txt.place)
    mentions = [Mention(url + AS_SITEMAP, parent, 0) for url, parent in parents.items()]
    if not (mentions and round.open_level([round.new(mentions)], Stage.SITEMAPS)):
        return False
    slots = round.last.sitemap_slots + round.next.next_slot - round.last.next_slot
    round.next = replace(round.next, sitemap_levels=round.last.sitemap_levels + 1, sitemap_slots=slots)
    return True


def add_listed_pages(round: Round) -> bool:
    """Admit the pages that only sitemaps name. Each is one link away from its sitemap."""
    if round.last.stage is not Stage.SITEMAPS:
        return False
    first = place_of(round.last.next_slot - round.last.sitemap_slots)
    listed = ((urls, place, 0) for place, urls in round.ledger.lines(LINKS, first, round.level[1]))
    return round.open_level(round.unseen(listed, round.admits), Stage.PAGES)


def scout(round: Round) -> bool:
    if round.last.stage not in (Stage.PAGES, Stage.SITEMAPS) or not round.config.check_external:
        return False
    met: Counter[str] = Counter()

    def is_scout(mention: Mention) -> bool:
        host = authority_of(mention.url)
        met[host] += 1
        return met[host] <= SCOUTS_PER_HOST

    return round.open_level((list(filter(is_scout, batch)) for batch in _externals(round)), Stage.SCOUTS)


def check_externals(round: Round) -> bool:
    if round.last.stage is not Stage.SCOUTS:
        return False
    timeouts = Counter(
        authority_of(job.url)
        for job, outcome in round.ledger.pages(*round.level, State.FAILED)
        if job.round == round.last.level_round and outcome.error == Cause.TIMEOUT
    )
    silent = {host for host, count in timeouts.items() if count == SCOUTS_PER_HOST}
    round.next = replace(round.next, unresponsive=sorted(silent))
    rest = ([each for each in batch if authority_of(each.url) not in silent] for batch in _externals(round))
    return round.open_level(rest, Stage.EXTERNALS)


def check_expected_redirects(round: Round) -> bool:
    """Request the old URLs that no link has led to, and go on where the scope has cut one's redirects short.

    They come last and for their status alone, so they add no page to the site.
    """
    if not round.config.expect_redirect:
        return False
    redirected = round.ledger.pages(0, round.level[1], State.REDIRECTED)
    redirects = {job.url: outcome.redirect_to for job, outcome in redirected}
    ends = (destination(url, redirects) for url in round.config.expected_redirects)
    urls = (([url], None, 0) for url in ends if url and url.startswith(WEB_SCHEMES))
    return round.open_level(round.unseen(urls, round.may_check), Stage.EXTERNALS)


def look_for_strays(round: Round) -> bool:
    """Ask the folder for the pages that its links have left `base_url` for, if no server is asked."""
    if round.config.check_external or not round.config.base_url:
        return False
    folders = Folders(round.config)
    strays = round.ledger.lines(STRAYS, 0, round.level[1])
    files = ((list(dict.fromkeys(map(folders.meant_by, urls))), place, 0) for place, urls in strays)
    return round.open_level(round.unseen(files, round.may_check), Stage.EXTERNALS)


def look_with_cookies(round: Round) -> bool:
    looks = list(cookie_looks(round.ledger, round.level[1])) if round.config.checks_every_link else []
    return bool(looks) and round.open_level([round.new(looks)], Stage.EXTERNALS)


def _externals(round: Round) -> Iterator[list[Mention]]:
    """Links and redirects that leave the scope.

    They wait until every page is done. Then no slow host holds up a level, and no URL is first
    checked as an external one and later needed as a page.
    """

    def is_external(url: str) -> bool:
        return url.startswith(WEB_SCHEMES) and url not in round.scope and not round.scope.forbids(url)

    def is_followed(job: Job) -> bool:
        """A lone start URL that leaves the scope fails the crawl, and nothing is gained by following it."""
        return job.depth > 0 or is_file(job.url) or round.config.max_depth == 0 or len(round.config.url) > 1

    def pages() -> Iterator[tuple[list[str], int, int]]:
        links = round.ledger.lines(LINKS, 0, round.level[1])
        linking = next(links, None)
        for job, outcome in round.ledger.pages(0, round.level[1]):
            if linking and linking[0] == job.place:
                if job.depth < round.config.max_depth:
                    yield linking[1], job.place, job.depth
                linking = next(links, None)
            elif outcome.location and not job.external and job.hop < MAX_HOPS and is_followed(job):
                yield [outcome.redirect_to], job.place, job.depth

    return round.unseen(pages(), is_external)


def cookie_looks(ledger: Ledger, end: int) -> Iterator[Mention]:
    """Give a failing URL again for each redirect that leads there with cookies which it was fetched without."""
    sources = [page for page in ledger.pages(0, end, State.REDIRECTED) if _brings_cookies(page)]
    if not sources:
        return
    targets = {outcome.redirect_to for _, outcome in sources}
    parents: dict[str, int | None] = {}
    redirects: dict[str, str] = {}
    failing = set()
    for job, outcome in ledger.pages(0, end):
        if job.url in targets:
            parents[job.url] = job.parent
        # A loop's second walk takes the place of its first.
        redirects.pop(job.url, None)
        if outcome.location:
            redirects[job.url] = outcome.location
        elif (outcome.status or 0) >= 400:
            failing.add(job.url)
    for job, outcome in sources:
        target = outcome.redirect_to
        if parents.get(target, job.place) != job.place and destination(target, redirects) in failing:
            yield Mention(f"{target}{WITH_COOKIES}{job.place}", job.place, job.depth, job.cookies + outcome.cookies)


def _brings_cookies(page: Page) -> bool:
    return bool(page.job.cookies or page.outcome.cookies) and not (page.job.mark or page.job.again)
