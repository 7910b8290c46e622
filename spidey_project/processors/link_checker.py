"""`link-checker`: every link that is broken or can't be verified, with every place that has it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Self
from urllib.parse import unquote

from spidey_project.net.responses import HttpResponse
from spidey_project.net.urls import authority_of, without_fragment
from spidey_project.options.config import LINK_CHECKER, SpideyConfig
from spidey_project.plan.redirects import destination
from spidey_project.plan.scope import Scope
from spidey_project.processors import findings
from spidey_project.processors.base import BuiltinProcessor
from spidey_project.processors.findings import Finding, Referrer, Verdict
from spidey_project.processors.monoids import list_monoid
from spidey_project.readers.documents import Part, document_of
from spidey_project.store.view import CrawlView

# An HTML page's URL, its references and, if links into it can be checked, its anchors.
PageLinks = tuple[str, list[Any], list[str] | None]


class LinkChecker(BuiltinProcessor[list[PageLinks]]):
    name = LINK_CHECKER
    monoid = list_monoid()
    parts = Part.REFERENCES

    def __init__(self, config: SpideyConfig) -> None:
        self._config = config

    @classmethod
    def from_config(cls, config: SpideyConfig) -> Self:
        return cls(config)

    async def apply(self, url: str, response: HttpResponse) -> list[PageLinks]:
        if not response.content_type.is_html:
            return []
        document = document_of(response)
        checkable = self._config.check_anchors and response.is_success
        return [(url, document.references, document.anchors if checkable else None)]

    def conclude(self, values: Iterable[list[PageLinks]], view: CrawlView) -> list[Finding]:
        judge = _Judge(self._config, view)
        if self._config.check_anchors:
            judge.find_missing_anchors()
        found = {url: Finding(url, verdict) for url in self._config.url if (verdict := judge.target(url))}
        for pages in values:
            for page, references, _ in pages:
                for link, text, line, valid in references:
                    url, verdict = judge.link(link) if valid else (link, findings.INVALID_URL)
                    if verdict:
                        finding = found.setdefault(url, Finding(url, verdict))
                        finding.referrers.append(Referrer(page, text, line))
        return list(found.values())

    def encode(self, value: Any) -> Any:
        return [each.to_json() if isinstance(each, Finding) else each for each in value]


def stored_pages(view: CrawlView) -> Iterator[PageLinks]:
    return (page for _, pages in view.values(LINK_CHECKER) for page in pages)


class _Judge:
    """Holds only what is wrong or redirected, so that memory does not grow with a healthy site."""

    def __init__(self, config: SpideyConfig, view: CrawlView) -> None:
        self._view = view
        self._redirects = view.redirects()
        self._verdicts = {job.url: verdict for job, outcome in view.visits() if (verdict := findings.judge(outcome))}
        self._scope = Scope(config, view.crawl.frontier.hosts)
        self._unresponsive = set(view.crawl.frontier.unresponsive)
        self._missing: dict[str, set[str]] = {}

    def target(self, url: str) -> Verdict | None:
        """The verdict on a URL without a fragment."""
        if (final := destination(url, self._redirects)) is None:
            return findings.REDIRECT_LOOP
        if final in self._verdicts or not self._unresponsive:
            return self._verdicts.get(final)
        skipped = (
            authority_of(final) in self._unresponsive
            and not (final in self._scope or self._scope.excludes(final))
            and not self._view.store.jobs.page(self._view.crawl.id, final)
        )
        return findings.HOST_UNRESPONSIVE if skipped else None

    def link(self, link: str) -> tuple[str, Verdict | None]:
        """The URL to report a link under, and the verdict on it."""
        url = without_fragment(link)
        if verdict := self.target(url):
            return url, verdict
        if self._missing and (anchor := self._anchor(link)) and anchor[1] in self._missing.get(anchor[0], ()):
            return link, Verdict(findings.BROKEN, "missing-anchor", 200)
        return url, None

    def find_missing_anchors(self) -> None:
        wanted: defaultdict[str, set[str]] = defaultdict(set)
        for _, references, _ in stored_pages(self._view):
            for link in {link for link, _, _, valid in references if valid and "#" in link}:
                if anchor := self._anchor(link):
                    wanted[anchor[0]].add(anchor[1])
        for url, _, anchors in stored_pages(self._view) if wanted else ():
            if anchors is not None and url in wanted:
                present = set(anchors)
                if missing := {each for each in wanted[url] - present if unquote(each) not in present}:
                    self._missing[url] = missing

    def _anchor(self, link: str) -> tuple[str, str] | None:
        """The page that a link ends up on and the anchor that it needs there, if it needs one."""
        url, _, fragment = link.partition("#")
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
        return final, fragment
