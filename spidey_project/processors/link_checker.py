"""`link-checker`: every link that is broken or can't be verified, with every place that has it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Self
from urllib.parse import unquote

from spidey_project.net.responses import ContentType, HttpResponse
from spidey_project.net.urls import authority_of, without_fragment
from spidey_project.options.config import LINK_CHECKER, SpideyConfig
from spidey_project.plan.redirects import destination
from spidey_project.plan.scope import Scope
from spidey_project.processors import findings
from spidey_project.processors.base import Processor, StoredCrawl
from spidey_project.processors.findings import Finding, Referrer, Verdict
from spidey_project.processors.monoids import Monoid
from spidey_project.readers.documents import Part, document_of
from spidey_project.store.view import CrawlView

# An HTML page's URL, its references and, if links into it can be checked, its anchors.
PageLinks = tuple[str, list[Any], list[str] | None]


# By the URL that each is reported under.
Findings = dict[str, Finding]


def _merge(values: Iterable[Findings]) -> Findings:
    merged: Findings = {}
    for value in values:
        for url, finding in value.items():
            merged.setdefault(url, Finding(url, finding.verdict)).referrers += finding.referrers
    return merged


class LinkChecker(Processor[Any]):
    """A page's value is its links. Once their targets are known, it becomes the page's findings, which are folded."""

    name = LINK_CHECKER
    monoid = Monoid[Findings](identity=dict, combine=lambda a, b: _merge((a, b)), bulk=_merge)
    has_plain_values = True
    document_parts = Part.REFERENCES

    def __init__(self, config: SpideyConfig) -> None:
        self._config = config

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        return cls(config)

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    async def apply(self, url: str, response: HttpResponse) -> list[PageLinks]:
        document = document_of(response)
        is_html = response.content_type.is_html
        if not (is_html or document.references):
            return []
        has_anchors = self._config.check_anchors and is_html and response.is_success
        return [(url, document.references, document.anchors if has_anchors else None)]

    def review_values(self, values: Iterable[list[PageLinks]], crawl: StoredCrawl) -> Iterator[Findings]:
        judge = _Judge(self._config, crawl.view)
        if self._config.check_anchors:
            judge.find_missing_anchors(values)
        for url in self._config.url:
            verdict = judge.target(url)
            if verdict:
                yield {url: Finding(url, verdict)}
        for page, references, _ in chain.from_iterable(values):
            for link, text, line, valid in references:
                url, verdict = judge.link(link) if valid else (link, findings.INVALID_URL)
                if verdict:
                    yield {url: Finding(url, verdict, [Referrer(page, text, line)])}

    def finish_result(self, folded: Findings, crawl: StoredCrawl) -> list[Finding]:
        return list(folded.values())

    def encode_result(self, result: list[Finding]) -> list[dict[str, Any]]:
        return [finding.to_json() for finding in result]

    def list_findings(self, result: list[Finding], crawl: StoredCrawl) -> list[Finding]:
        return result

    def list_links(self, crawl: StoredCrawl) -> Iterator[str]:
        for _, pages in crawl.view.values(self.name):
            for _, references, _ in pages:
                yield from (link for link, _, _, _ in references)


class _Judge:
    """Holds only what is wrong or redirected, so that memory does not grow with a healthy site."""

    def __init__(self, config: SpideyConfig, view: CrawlView) -> None:
        self._view = view
        self._redirects = view.redirects()
        self._verdicts = {job.url: verdict for job, outcome in view.visits() if (verdict := findings.judge(outcome))}
        self._scope = Scope(config, view.crawl.frontier)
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
            and not (final in self._scope or self._scope.forbids(final))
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

    def find_missing_anchors(self, values: Iterable[list[PageLinks]]) -> None:
        wanted: defaultdict[str, set[str]] = defaultdict(set)
        for _, references, _ in chain.from_iterable(values):
            for link in {link for link, _, _, valid in references if valid and "#" in link}:
                if anchor := self._anchor(link):
                    wanted[anchor[0]].add(anchor[1])
        if not wanted:
            return
        for url, _, anchors in chain.from_iterable(values):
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
