"""`link-checker`: every link that is broken or can't be verified, with every place that has it."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from operator import or_
from typing import Any, Self
from urllib.parse import unquote

from spidey_project.base.net.responses import ContentType, HttpResponse
from spidey_project.base.net.urls import is_file, path_of, without_fragment
from spidey_project.options.config import LINK_CHECKER, SpideyConfig
from spidey_project.plan.folders import BARE_FOLDER, is_markdown
from spidey_project.plan.jobs import ANCHORS, State
from spidey_project.plan.outcomes import destination
from spidey_project.plan.sitemaps import named_sitemaps
from spidey_project.processors import findings
from spidey_project.processors.base import Processor, StoredCrawl
from spidey_project.processors.findings import BROKEN, UNVERIFIED, Finding, Referrer, Verdict, is_accepted
from spidey_project.processors.link_judge import Fault, Judge
from spidey_project.processors.monoids import Monoid
from spidey_project.processors.page_links import KeptPages, PageLinks, stored_pages
from spidey_project.processors.sitemaps import sitemap_files
from spidey_project.readers.documents import Part, Reference, References, document_of

# By the URL that each is reported under.
Findings = dict[str, Finding]
_WRONG = Verdict(BROKEN, "wrong-redirect")
_NOT_CHECKED = Verdict(UNVERIFIED, "not-checked")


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
    is_repeatable = True

    def __init__(self, config: SpideyConfig) -> None:
        self._config = config
        self._bad_texts = [re.compile(pattern, re.MULTILINE) for pattern in config.broken_if_text]
        self.document_parts = Part.REFERENCES
        if config.check_anchors:
            self.document_parts |= Part.ANCHORS
        if config.broken_if_text:
            self.document_parts |= Part.SHOWN_TEXT

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        return cls(config)

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    async def apply(self, url: str, response: HttpResponse) -> list[Any]:
        document = document_of(response)
        is_page = response.content_type.is_html or is_markdown(url) or response.content_type == BARE_FOLDER
        is_soft_404 = response.is_success and any(pattern.search(document.shown_text) for pattern in self._bad_texts)
        if not (is_page or document.references or is_soft_404):
            return []
        has_anchors = self._config.check_anchors and is_page and response.is_success
        anchors = document.anchors if has_anchors else None
        links = PageLinks(url, document.references, anchors, document.refresh_to, is_soft_404, title=document.title)
        return [links.to_stored()]

    def review_values(self, values: Iterable[list[Any]], crawl: StoredCrawl) -> Iterator[Findings]:
        """Each distinct link is judged once. The pages are read again only if that leaves something to place."""
        judge = Judge(self._config, crawl.view)
        pages = crawl.at_hand[LINK_CHECKER] = KeptPages(values)
        if self._config.broken_if_text:
            judge.find_soft_404s(pages)
        # By whether they stand in Markdown, where they resolve in another way.
        links: dict[bool, set[str]] = {False: set(), True: set()}
        has_invalid = False
        for page in pages:
            links[is_markdown(page.url)].update(page.references.valid_urls)
            has_invalid |= bool(page.references.invalid)
        if self._config.check_anchors or self._config.check_external_anchors:
            judge.find_missing_anchors(chain(*links.values()), lambda: chain(pages, _external_pages(crawl)))
        for finding in unmet_expectations(crawl, judge):
            yield {finding.url: finding}
        for url in self._starts(crawl):
            verdict = judge.target(url)
            if verdict:
                yield {url: Finding(url, verdict)}
        faults = {kind: judge.faults_among(urls, in_markdown=kind) for kind, urls in links.items()}
        if has_invalid or any(faults.values()):
            for page in pages:
                yield from _place_faults(faults[is_markdown(page.url)], page.url, page.references)
        yield from self._judge_sitemaps(judge, crawl)

    def _starts(self, crawl: StoredCrawl) -> Iterator[str]:
        yield from self._config.url
        if self._config.path:
            yield from (job.url for job, _ in crawl.view.own_pages() if job.depth == 0 and is_file(job.url))

    def _judge_sitemaps(self, judge: Judge, crawl: StoredCrawl) -> Iterator[Findings]:
        # A place where `auto` only guessed at a sitemap is named by no one, and so is no finding.
        referrers: dict[str, list[Referrer]] = {url: [] for url in named_sitemaps(self._config)}
        for job, outcome, content in sitemap_files(crawl.view):
            url = job.address
            verdict = findings.judge(outcome)
            if verdict and url in referrers and not is_accepted(url, verdict, self._config):
                yield {url: Finding(url, verdict, referrers[url])}
            if content:
                listed = References.of(content.pages)
                faults = judge.faults_among(listed.valid_urls, in_markdown=is_markdown(url))
                yield from _place_faults(faults, url, listed)
                for sitemap in content.sitemaps:
                    place = Referrer(url, "", sitemap.line, _file_of(url))
                    referrers.setdefault(without_fragment(sitemap.url), []).append(place)

    def finish_result(self, folded: Findings, crawl: StoredCrawl) -> list[Finding]:
        return list(folded.values())

    def encode_result(self, result: list[Finding]) -> list[dict[str, Any]]:
        return [finding.to_json() for finding in result]

    def list_findings(self, result: list[Finding], crawl: StoredCrawl) -> list[Finding]:
        return result

    def list_links(self, crawl: StoredCrawl) -> Iterator[str]:
        for page in stored_pages(crawl):
            yield from page.references.urls


def _place_faults(faults: Mapping[str, Fault], page: str, references: References) -> Iterator[Findings]:
    if not references.invalid and faults.keys().isdisjoint(references.valid_urls):
        return
    file, invalid = _file_of(page), set(references.invalid)
    are_bad = map(or_, map(faults.__contains__, references.urls), map(invalid.__contains__, references.numbers))
    for link in references.among(are_bad):
        url, verdict = faults[link.url] if link.valid else _fault_of_invalid(link.url, page)
        yield {url: Finding(url, verdict, [_referrer_of(page, file, link)])}


def links_to(urls: Collection[str], verdict: Verdict, crawl: StoredCrawl) -> list[Finding]:
    """Give each of these URLs that a page links to as a finding, with its places."""
    found: list[Findings] = []
    for page in stored_pages(crawl) if urls else ():
        targets = ((url, without_fragment(url)) for url in page.references.valid_urls)
        faults = {url: Fault(target, verdict) for url, target in targets if target in urls}
        found += _place_faults(faults, page.url, page.references)
    return [finding for finding in _merge(found).values() if finding.verdict == verdict]


def _referrer_of(page: str, file: str | None, link: Reference) -> Referrer:
    return Referrer(page, link.text, link.line, file, link.href or None, link.column, link.element or None)


def _fault_of_invalid(link: str, page: str) -> Fault:
    """Markdown's reader gives a reference that lacks its definition as the label in brackets."""
    return Fault(
        link, findings.UNDEFINED_REFERENCE if is_markdown(page) and link.startswith("[") else findings.INVALID_URL
    )


def _file_of(page: str) -> str | None:
    return os.path.relpath(path_of(page)) if is_file(page) else None


def _external_pages(crawl: StoredCrawl) -> Iterator[PageLinks]:
    if crawl.config.check_external_anchors:
        for _, (url, anchors, refresh_to) in crawl.view.values(ANCHORS):
            yield PageLinks(url, References(), anchors, refresh_to, is_external=True)


def unmet_expectations(crawl: StoredCrawl, judge: Judge) -> Iterator[Finding]:
    """Give a finding for each old URL that does not lead to a working page at its new one."""
    expected = crawl.config.expected_redirects
    if not expected:
        return
    redirects = crawl.view.redirects()
    statuses = {job.url: outcome.status for job, outcome in crawl.view.visits() if outcome.state is not State.READY}
    for old, new in expected.items():
        end = destination(old, redirects)
        verdict = judge.target(old)
        if end is None:
            verdict, what = _WRONG, "redirects in a loop"
        elif end not in statuses and not crawl.complete:
            continue
        elif old not in statuses:
            verdict, what = _NOT_CHECKED, "was not requested"
        elif unquote(end) == unquote(new):
            what = "does, but that page fails"
        elif verdict and verdict.verdict == UNVERIFIED and (end == old or statuses.get(end) is None):
            what = f"could not be followed beyond {end}"
        else:
            verdict = _WRONG._replace(status=statuses.get(end), error=verdict.error if verdict else None)
            what = "does not redirect" if end == old else f"ends at {end}"
        if verdict:
            yield Finding(old, verdict, [Referrer(old, f"should end at {new} and {what}")])
