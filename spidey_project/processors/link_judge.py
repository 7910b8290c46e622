"""The verdict on each link of a crawl, by way of redirects and down to its anchor."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from spidey_project.base.errors import Cause
from spidey_project.base.memo import Memo
from spidey_project.base.net.responses import is_success
from spidey_project.base.net.routes import anchor_in_route, as_written, is_route, page_of_link
from spidey_project.base.net.urls import authority_of, host_of, is_file, is_private_host, without_fragment
from spidey_project.base.quirks import SOURCE_LINES, USER_CONTENT
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import BARE_FOLDER, Folders, is_markdown
from spidey_project.plan.jobs import MAX_HOPS, STRAYS, WITH_COOKIES, State, place_of
from spidey_project.plan.outcomes import destination
from spidey_project.plan.scope import Scope
from spidey_project.processors import findings
from spidey_project.processors.findings import Verdict, is_accepted
from spidey_project.processors.page_links import PageLinks
from spidey_project.store.view import CrawlView

# If this many external hosts were tried and none answered, the fault is more likely ours than theirs.
FEWEST_HOSTS_FOR_NETWORK_DOWN = 5
_NO_ANSWER = frozenset({Cause.DNS, Cause.REFUSED, Cause.CONNECTION, Cause.TIMEOUT})
_SOFT_404 = Verdict(findings.BROKEN, "soft-404", 200)
_NOT_FOUND = Verdict(findings.BROKEN, "not-found", 404)

# By page, the anchors to look for there, each with the link that depends on it.
Wanted = dict[str, list[tuple[str, str]]]


class Fault(NamedTuple):
    # What the link is reported under.
    url: str
    verdict: Verdict


class Judge:
    """Holds only what is wrong or redirected."""

    def __init__(self, config: SpideyConfig, view: CrawlView) -> None:
        self._view = view
        self._renders = config.render
        self._redirects = view.redirects()
        self._verdicts = _verdicts(config, view)
        self._verdicts |= {
            url: findings.OUTSIDE_BASE for url, is_meant in unchecked_strays(config, view).items() if is_meant
        }
        self._with_cookies = _verdicts_with_cookies(config, view)
        self._bare_folders = _bare_folders(view) if config.path else set()
        self._scope = Scope(config, view.crawl.frontier)
        self._unresponsive = set(view.crawl.frontier.unresponsive)
        # The links whose anchors are missing.
        self._missing: set[str] = set()

    def target(self, url: str) -> Verdict | None:
        """The verdict on a URL without a fragment."""
        if (final := destination(url, self._redirects)) is None:
            return findings.REDIRECT_LOOP
        if self._scope.is_out_of_reach(final) and not self._scope.excludes(final):
            return findings.PRIVATE_ADDRESS
        hop = url
        while self._with_cookies and hop != final:
            if hop in self._with_cookies:
                return self._with_cookies[hop]
            hop = without_fragment(self._redirects[hop])
        if is_file(final) and not is_file(url):
            return findings.INVALID_URL
        if final in self._verdicts or not self._unresponsive:
            return self._verdicts.get(final)
        skipped = (
            authority_of(final) in self._unresponsive
            and not (final in self._scope or self._scope.forbids(final))
            and not self._view.store.jobs.page(self._view.crawl.id, final)
        )
        return findings.HOST_UNRESPONSIVE if skipped else None

    def faults_among(self, links: Iterable[str], *, in_markdown: bool) -> dict[str, Fault]:
        # Many links differ only in their fragments.
        verdicts = Memo(partial(self._of_page, in_markdown=in_markdown))
        faults = {}
        for link in links:
            url = link.partition("#")[0]
            if verdict := verdicts[url]:
                faults[link] = Fault(url, verdict)
            elif self._renders and is_route(link) and (verdict := self.target(page_of_link(link))):
                faults[link] = Fault(page_of_link(link), verdict)
            elif link in self._missing:
                faults[link] = Fault(as_written(link), findings.MISSING_ANCHOR)
        return faults

    def _of_page(self, url: str, *, in_markdown: bool) -> Verdict | None:
        return self.target(url) or (_NOT_FOUND if is_file(url) and not self._is_served(url, in_markdown) else None)

    def find_soft_404s(self, pages: Iterable[PageLinks]) -> None:
        self._verdicts |= {page.url: _SOFT_404 for page in pages if page.is_soft_404}

    def _is_served(self, url: str, in_markdown: bool) -> bool:
        """GitHub shows any folder, but does not add `.html` to a name as a static host does."""
        if in_markdown:
            return self._redirects.get(url) != f"{url}.html"
        return url not in self._bare_folders

    def find_missing_anchors(self, links: Iterable[str], pages: Callable[[], Iterable[PageLinks]]) -> None:
        """`pages` streams the crawl's pages anew at each call."""
        wanted = self._by_page((link, link) for link in links if "#" in link)
        for _ in range(MAX_HOPS):
            if wanted:
                wanted = self._by_page(self._look_for(wanted, pages()))

    def _look_for(self, wanted: Wanted, pages: Iterable[PageLinks]) -> Iterator[tuple[str, str]]:
        """Note the links whose anchors are missing. Yield those to look for where a meta refresh leads."""
        for page in pages:
            if page.anchors is None or page.url not in wanted:
                continue
            present = set(page.anchors)
            for name, link in wanted[page.url]:
                if name in present or _has_anchor(page, present, name):
                    continue
                if without_fragment(page.refresh_to) in ("", page.url):
                    self._missing.add(link)
                elif "#" not in page.refresh_to:
                    yield f"{page.refresh_to}#{name}", link

    def _by_page(self, links: Iterable[tuple[str, str]]) -> Wanted:
        """Each is where to look, and the link that depends on it."""
        wanted: Wanted = defaultdict(list)
        ends = Memo(self._end_for_anchors)
        for target, link in links:
            url, _, fragment = target.partition("#")
            if self._renders and is_route(target):
                url, fragment = page_of_link(target), anchor_in_route(target)
            # What follows `:~:` is a text directive, and `#!` and `#/` are routes for a script.
            name = fragment.partition(":~:")[0]
            if name and name[0] not in "!/" and (end := ends[url]):
                wanted[end].append((name, link))
        return wanted

    def _end_for_anchors(self, url: str) -> str | None:
        """Give the page that a link ends up on, unless a redirect replaces the link's fragment."""
        final = destination(url, self._redirects)
        while final and url != final:
            url, own_fragment, _ = self._redirects[url].partition("#")
            if own_fragment:
                return None
        return final


def _has_anchor(page: PageLinks, present: set[str], name: str) -> bool:
    name_as_text = unquote(name)
    if name_as_text.lower() == "top" or name_as_text in present or USER_CONTENT + name_as_text in present:
        return True
    if is_markdown(page.url):
        plain = name_as_text.lower().removeprefix(USER_CONTENT)
        return plain in present or plain == "readme" or SOURCE_LINES.fullmatch(name) is not None
    return page.is_external and SOURCE_LINES.fullmatch(name) is not None


def _bare_folders(view: CrawlView) -> set[str]:
    return {job.url for job, outcome in view.visits() if outcome.content_type == BARE_FOLDER}


def _verdicts_with_cookies(config: SpideyConfig, view: CrawlView) -> dict[str, Verdict | None]:
    """By the URL that redirects, the verdict on a target that was asked for again with that redirect's cookies."""
    frontier = view.crawl.frontier
    last_level = view.pages(place_of(frontier.level_slot), place_of(frontier.next_slot))
    looks = (
        page for page in takewhile(lambda page: page.job.mark, last_level) if page.job.mark.startswith(WITH_COOKIES)
    )
    verdicts = {}
    for _, pages in groupby(looks, key=lambda page: page.job.slot):
        chain = list(pages)
        source, (job, outcome) = view.at(chain[0].job.parent), chain[-1]
        if source and outcome.state is State.FETCHED:
            verdict = findings.judge(outcome)
            verdicts[source.job.url] = None if verdict and is_accepted(job.address, verdict, config) else verdict
    return verdicts


def _verdicts(config: SpideyConfig, view: CrawlView) -> dict[str, Verdict]:
    """The verdict on each URL that was tried and is not fine."""
    verdicts = {}
    unanswered = []
    has_answer = False
    for job, outcome in view.visits():
        verdict = findings.judge(outcome)
        if outcome.error == Cause.PRIVATE and is_private_host(host_of(job.url)) and job.parent is not None:
            # The site is public, so no visitor could follow it either.
            verdicts[job.url] = findings.PRIVATE_ADDRESS._replace(error=outcome.error)
        elif verdict and not is_accepted(job.url, verdict, config):
            verdicts[job.url] = verdict
        if job.external and outcome.error in _NO_ANSWER:
            unanswered.append(job.url)
        elif job.external and outcome.state not in (State.BLOCKED, State.READY):
            has_answer = True
    if not has_answer and len(set(map(authority_of, unanswered))) >= FEWEST_HOSTS_FOR_NETWORK_DOWN:
        for url in unanswered:
            verdicts[url] = verdicts[url]._replace(verdict=findings.UNVERIFIED, kind="network-down")
    return verdicts


def unchecked_strays(config: SpideyConfig, view: CrawlView) -> dict[str, bool]:
    """Tell of each whether the folder has the page that it seems to mean."""
    if config.check_external or not config.base_url:
        return {}
    folders, scope, redirects = Folders(config), Scope(config, view.crawl.frontier), view.redirects()
    strays = {}
    for url in dict.fromkeys(url for _, urls in view.lines(STRAYS) for url in urls):
        if not scope.excludes(url):
            page = view.visit(destination(folders.meant_by(url), redirects) or "")
            strays[url] = bool(page and is_success(page.outcome.status) and page.outcome.content_type != BARE_FOLDER)
    return strays
