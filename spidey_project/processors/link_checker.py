"""`link-checker`: every link that is broken or can't be verified, with every place that has it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Self

from spidey_project.net.responses import ContentType, HttpResponse
from spidey_project.options.config import LINK_CHECKER, SpideyConfig
from spidey_project.processors import findings
from spidey_project.processors.base import Processor, StoredCrawl
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.processors.link_judge import Judge, PageLinks
from spidey_project.processors.monoids import Monoid
from spidey_project.readers.documents import Part, document_of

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
        return [PageLinks(url, document.references, document.anchors if has_anchors else None, document.refresh_to)]

    def review_values(self, values: Iterable[list[PageLinks]], crawl: StoredCrawl) -> Iterator[Findings]:
        judge = Judge(self._config, crawl.view)
        if self._config.check_anchors:
            judge.find_missing_anchors(lambda: _pages(values))
        for url in self._config.url:
            verdict = judge.target(url)
            if verdict:
                yield {url: Finding(url, verdict)}
        for page in _pages(values):
            for link, text, line, valid in page.references:
                url, verdict = judge.link(link) if valid else (link, findings.INVALID_URL)
                if verdict:
                    yield {url: Finding(url, verdict, [Referrer(page.url, text, line)])}

    def finish_result(self, folded: Findings, crawl: StoredCrawl) -> list[Finding]:
        return list(folded.values())

    def encode_result(self, result: list[Finding]) -> list[dict[str, Any]]:
        return [finding.to_json() for finding in result]

    def list_findings(self, result: list[Finding], crawl: StoredCrawl) -> list[Finding]:
        return result

    def list_links(self, crawl: StoredCrawl) -> Iterator[str]:
        for page in _pages(value for _, value in crawl.view.values(self.name)):
            yield from (link for link, _, _, _ in page.references)


def _pages(values: Iterable[list[Any]]) -> Iterator[PageLinks]:
    return (PageLinks(*page) for page in chain.from_iterable(values))
