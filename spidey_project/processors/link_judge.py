"""The verdict on each link of a crawl, by way of redirects and down to its anchor."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import unquote

from spidey_project.base.errors import Cause
from spidey_project.base.net.file_urls import is_file
from spidey_project.base.net.routes import anchor_in_route, as_written, is_route, page_of_link
from spidey_project.base.net.urls import authority_of, host_of, is_private_host, without_fragment
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import BARE_FOLDER, is_markdown
from spidey_project.plan.jobs import MAX_HOPS, WITH_COOKIES, State, place_of
from spidey_project.plan.redirects import destination
from spidey_project.plan.scope import Scope
from spidey_project.processors import findings
from spidey_project.processors.accepting import is_accepted
from spidey_project.processors.findings import Verdict
from spidey_project.processors.strays import unchecked_strays
from spidey_project.readers.documents import References
from spidey_project.store.view import CrawlView

# If this many external hosts were tried and none answered, the fault is more likely ours than theirs.
FEWEST_HOSTS_FOR_NETWORK_DOWN = 5
_NO_ANSWER = frozenset({Cause.DNS, Cause.REFUSED, Cause.CONNECTION, Cause.TIMEOUT})
_MISSING_ANCHOR = Verdict(findings.BROKEN, "missing-anchor", 200)
_SOFT_404 = Verdict(findings.BROKEN, "soft-404", 200)
_NOT_FOUND = Verdict(findings.BROKEN, "not-found", 404)
# What GitHub and its like put before the anchors of users' content, and take off again with a script.
_USER_CONTENT = "user-content-"
_SOURCE_LINES = re.compile(r"L\d+(C\d+)?(-L?\d+(C\d+)?)?")


class PageLinks(NamedTuple):
    """What the link checker stores of a page. It is stored by position, so a new field goes last."""

    url: str
    references: References
    # None if links into the page can't be checked.
    anchors: list[str] | None
    refresh_to: str = ""
    is_soft_404: bool = False
    is_external: bool = False

    def to_stored(self) -> list[Any]:
        references = self.references
        columns = {"urls": _joined(references.urls), "texts": _joined(references.texts), "lines": references.lines}
        if references.invalid:
            columns["invalid"] = references.invalid
        return [self.url, columns, *self[2:]]

    @classmethod
    def from_stored(cls, stored: Sequence[Any]) -> "PageLinks":
        url, references, *rest = stored
        if not isinstance(references, dict):
            # Store format 2 has a row for each reference.
            return cls(url, References.of(references), *rest)
        urls, texts = _split(references["urls"]), _split(references["texts"])
        return cls(url, References(urls, texts, references["lines"], references.get("invalid", [])), *rest)


def _joined(texts: list[str]) -> Any:
    """One text is far quicker to store and read back than many. They stay a list if it would not split into them."""
    joined = "\n".join(texts)
    return joined if joined.count("\n") + 1 == len(texts) else texts


def _split(stored: str | list[str]) -> list[str]:
    return stored.split("\n") if isinstance(stored, str) else stored


class Anchor(NamedTuple):
    page: str
    name: str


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
        self._missing: set[Anchor] = set()
        # Many links differ only in their fragments.
        self._target = lru_cache(maxsize=4096)(self.target)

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
        judged = ((link, *self._link(link, in_markdown)) for link in links)
        return {link: Fault(url, verdict) for link, url, verdict in judged if verdict}

    def _link(self, link: str, in_markdown: bool) -> tuple[str, Verdict | None]:
        url = without_fragment(link)
        verdict = self._target(url)
        if verdict:
            return url, verdict
        if is_file(url) and not self._is_served(url, in_markdown):
            return url, _NOT_FOUND
        if self._is_rendered_route(link) and (verdict := self.target(page_of_link(link))):
            return page_of_link(link), verdict
        if self._missing and self._anchor(link) in self._missing:
            return as_written(link), _MISSING_ANCHOR
        return url, None

    def find_soft_404s(self, pages: Iterable[PageLinks]) -> None:
        self._verdicts |= {page.url: _SOFT_404 for page in pages if page.is_soft_404}

    def _is_served(self, url: str, in_markdown: bool) -> bool:
        """GitHub shows any folder, but does not add `.html` to a name as a static host does."""
        if in_markdown:
            return self._redirects.get(url) != f"{url}.html"
        return url not in self._bare_folders

    def find_missing_anchors(self, links: Iterable[str], pages: Callable[[], Iterable[PageLinks]]) -> None:
        """`pages` streams the crawl's pages anew at each call."""
        with_fragments = (link for link in links if "#" in link)
        # Each anchor that is still looked for, with the linked ones that depend on it.
        wanted = {anchor: [anchor] for anchor in map(self._anchor, with_fragments) if anchor}
        for _ in range(MAX_HOPS):
            if wanted:
                wanted = self._look_for(wanted, pages())

    def _look_for(self, wanted: dict[Anchor, list[Anchor]], pages: Iterable[PageLinks]) -> dict[Anchor, list[Anchor]]:
        """Note the anchors that are missing, and give those to look for where a meta refresh leads."""
        names: defaultdict[str, list[str]] = defaultdict(list)
        for anchor in wanted:
            names[anchor.page].append(anchor.name)
        further: defaultdict[Anchor, list[Anchor]] = defaultdict(list)
        for page in pages:
            if page.anchors is None or page.url not in names:
                continue
            present = set(page.anchors)
            for name in names[page.url]:
                if _has_anchor(page, present, name):
                    continue
                linked = wanted[Anchor(page.url, name)]
                if without_fragment(page.refresh_to) in ("", page.url):
                    self._missing.update(linked)
                elif "#" not in page.refresh_to and (moved := self._anchor(f"{page.refresh_to}#{name}")):
                    further[moved] += linked
        return further

    def _is_rendered_route(self, link: str) -> bool:
        return self._renders and is_route(link)

    def _anchor(self, link: str) -> Anchor | None:
        """The page that a link ends up on and the anchor that it needs there, if it needs one."""
        url, _, fragment = link.partition("#")
        if self._is_rendered_route(link):
            url, fragment = page_of_link(link), anchor_in_route(link)
        # What follows `:~:` is a text directive, and `#!` and `#/` are routes for a script.
        fragment = fragment.partition(":~:")[0]
        if not fragment or fragment.startswith(("!", "/")) or unquote(fragment).lower() == "top":
            return None
        if (final := destination(url, self._redirects)) is None:
            return None
        while url != final:
            url, own_fragment, _ = self._redirects[url].partition("#")
            if own_fragment:
                # The redirect's fragment replaces the link's.
                return None
        return Anchor(final, fragment)


def _has_anchor(page: PageLinks, present: set[str], name: str) -> bool:
    name_as_text = unquote(name)
    if name in present or name_as_text in present or _USER_CONTENT + name_as_text in present:
        return True
    if is_markdown(page.url):
        plain = name_as_text.lower().removeprefix(_USER_CONTENT)
        return plain in present or plain == "readme" or _SOURCE_LINES.fullmatch(name) is not None
    return page.is_external and _SOURCE_LINES.fullmatch(name) is not None


def _bare_folders(view: CrawlView) -> set[str]:
    return {job.url for job, outcome in view.visits() if outcome.content_type == BARE_FOLDER}


def _verdicts_with_cookies(config: SpideyConfig, view: CrawlView) -> dict[str, Verdict | None]:
    """By the URL that redirects, the verdict on a target that was asked for again with that redirect's cookies."""
    frontier = view.crawl.frontier
    last_level = view.pages(place_of(frontier.level_slot), place_of(frontier.next_slot))
    looks = (page for page in last_level if page.job.mark.startswith(WITH_COOKIES))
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
