"""What is remembered of a site's broken links from run to run, whatever the options of each."""

import hashlib
import os
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from spidey_project.base.net.urls import authority_of, is_file, path_of, without_fragment
from spidey_project.plan.jobs import AS_SITEMAP, Outcome, State
from spidey_project.plan.outcomes import destination, is_page
from spidey_project.processors.findings import NOT_READ, Finding, judge
from spidey_project.processors.registry import BUILTIN
from spidey_project.reports.model import Report

# A link that stays out of sight for this many runs, in which every page answers, is forgotten.
MOST_UNSEEN_RUNS = 30
# A run that differs in one of these may not see a link, or a fault, that another did.
_SIGHT_OPTIONS = (
    "base_url",
    "broken_if_text",
    "check_anchors",
    "check_external_anchors",
    "expect_redirect",
    "follow_error_pages",
    "ignore_param",
    "links",
    "remap",
    "render",
    "user_agent",
    "verify_tls",
)
# Any run that requests the link sees these.
_PLAIN_KINDS = ("not-found", "client-error", "server-error", "redirect-loop")


class Watch(IntEnum):
    """What the runs with `fail_on` `new` know of a link."""

    NOTHING = 0
    SEEN = 1
    TOLD = 2


class KnownLink(NamedTuple):
    """It is stored by name. Release 0.2.0 stored the first two."""

    streak: int
    referrers: list[str]
    watch: int = Watch.NOTHING
    kind: str = ""
    # Of the last run that found it broken.
    series: str = ""
    sight: str = ""
    unseen_runs: int = 0
    # Whether a baseline has accepted it since.
    is_accepted: bool = False


Links = dict[str, KnownLink]


def is_conclusive(outcome: Outcome) -> bool:
    """Whether it shows what a URL holds now, or that it holds nothing. An outage shows neither."""
    return is_page(outcome) or outcome.state is State.REDIRECTED or outcome.status in (404, 410)


class LinkHistory:
    """One run's step of it."""

    def __init__(
        self, report: Report, stored: dict[str, dict[str, Any]], *, is_trusted: bool, has_shrunk: bool
    ) -> None:
        self._report = report
        self._has_shrunk = has_shrunk
        self._view = report.view
        self._is_watching = report.config.fail_on == "new"
        known = {url: self._known(fields) for url, fields in stored.items()}
        # To a run with a baseline, a new link to an accepted URL is news. To any other, it stays told.
        self.before = {url: link for url, link in known.items() if not (link.is_accepted and report.config.baseline)}
        self.broken = {finding.url: self._found_broken(finding) for finding in report.broken}
        accepted = known.keys() & report.acceptance.urls
        self._accepted = {url: known[url]._replace(is_accepted=True) for url in accepted}
        missing = {url: link for url, link in self.before.items() if url not in self.broken and url not in accepted}
        self.fixed = self._fixed(missing) if is_trusted and missing else []
        # A link that could not be checked stays as it was, so that it is not news again tomorrow.
        fixed = set(self.fixed)
        self._unseen = {url: link for url, link in missing.items() if url not in fixed}

    @property
    def new(self) -> list[str]:
        """To a run that is to tell of news, a link is new even if a check by hand has found it."""
        known = {url for url, link in self.before.items() if link.watch or not self._is_watching}
        return [url for url in self.broken if url not in known]

    @property
    def told(self) -> list[str]:
        return [url for url, link in self.before.items() if link.watch == Watch.TOLD and url in self.broken]

    @property
    def unseen(self) -> int:
        return sum(map(self._is_own, self._unseen.values()))

    def to_stored(self) -> dict[str, dict[str, Any]]:
        links = self._accepted | self.broken
        for url, link in self._unseen.items():
            unseen_runs = link.unseen_runs + (self._is_own(link) and self.saw_everything)
            if unseen_runs < MOST_UNSEEN_RUNS:
                links[url] = link._replace(unseen_runs=unseen_runs)
        return {url: link._asdict() for url, link in links.items()}

    @cached_property
    def saw_everything(self) -> bool:
        return all(is_conclusive(outcome) for _, outcome in self._view.own_pages())

    def _known(self, fields: dict[str, Any]) -> KnownLink:
        # Release 0.2.0 told of a link as its streak reached `fail_after`.
        watch = Watch.TOLD if fields["streak"] >= self._report.config.fail_after else Watch.SEEN
        return KnownLink(**{"watch": watch, **fields})

    def _found_broken(self, finding: Finding) -> KnownLink:
        before = self.before.get(finding.url, KnownLink(0, []))
        streak, watch = before.streak + 1, before.watch
        if self._is_watching:
            watch = max(watch, Watch.TOLD if streak >= self._report.config.fail_after else Watch.SEEN)
        pages = list(dict.fromkeys(referrer.page for referrer in finding.referrers))
        return KnownLink(streak, pages, watch, finding.verdict.kind, self._report.crawl.series, self._sight)

    def _is_own(self, link: KnownLink) -> bool:
        return link.series in ("", self._report.crawl.series)

    @cached_property
    def _sight(self) -> str:
        config = self._report.config
        custom = sorted(set(config.processor_names) - BUILTIN.keys())
        options = [getattr(config, name) for name in _SIGHT_OPTIONS]
        return hashlib.sha256(repr([*options, custom]).encode(errors="replace")).hexdigest()[:12]

    def _fixed(self, links: Links) -> list[str]:
        """Fixed means seen to work, or seen to be gone from every page that had it."""
        linked = {url for url in self._all_links() if url in links}

        def is_fixed(url: str, link: KnownLink) -> bool:
            has_same_sight = link.sight in ("", self._sight)
            # A missing anchor is only looked for while something links to it.
            is_judged = (url in linked or "#" not in url) and (has_same_sight or link.kind in _PLAIN_KINDS)
            if is_judged and self._is_fine(url):
                return True
            # A site that shrank may be showing a stand-in, such as its server's welcome page.
            if url in linked or self._has_shrunk or not (has_same_sight and link.referrers):
                return False
            return all(map(self._was_seen, link.referrers))

        return [url for url, link in links.items() if is_fixed(url, link)]

    def _all_links(self) -> Iterable[str]:
        yield from self._view.all_links()
        yield from self._report.results.links()
        if not self._report.config.checks_every_link:
            # Without the link checker, a finding names the end of the redirects.
            yield from map(without_fragment, self._redirects.values())

    @cached_property
    def _redirects(self) -> dict[str, str]:
        return self._view.redirects()

    def _is_fine(self, url: str) -> bool:
        linked = without_fragment(url)
        final = destination(linked, self._redirects)
        if final is None:
            return False
        page = self._view.visit(final)
        if page is None:
            # It now redirects to somewhere that is not checked.
            return final != linked and authority_of(final) not in self._report.crawl.frontier.unresponsive
        if url != linked and not is_page(page.outcome):
            return False
        # A page that answered but could not be read shows that it exists.
        verdict = judge(page.outcome)
        return page.outcome.status is not None and (verdict is None or verdict.kind == NOT_READ.kind)

    def _was_seen(self, url: str) -> bool:
        """Whether this run has read the page, or knows that it is gone. That nothing links to it shows neither."""
        page = self._view.visit(destination(url, self._redirects) or url) or self._view.visit(url + AS_SITEMAP)
        if page is None:
            return is_file(url) and not os.path.lexists(path_of(url))
        was_read = is_page(page.outcome) and (page.job.is_sitemap or not page.job.external)
        return was_read or page.outcome.status in (404, 410)
