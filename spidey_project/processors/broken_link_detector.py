"""`broken-link-detector`: the URLs that answered 404."""

from spidey_project.net.responses import ContentType, HttpResponse
from spidey_project.processors.accepting import is_accepted
from spidey_project.processors.base import Processor, StoredCrawl
from spidey_project.processors.findings import BROKEN, Finding, Referrer, Verdict
from spidey_project.processors.monoids import list_monoid
from spidey_project.store.view import CrawlView

_NOT_FOUND = Verdict(BROKEN, "not-found", 404)


class BrokenLinkDetector(Processor[list[str]]):
    name = "broken-link-detector"
    monoid = list_monoid()
    has_plain_values = True
    is_repeatable = True

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    async def apply(self, url: str, response: HttpResponse) -> list[str]:
        return [url] if response.status == 404 else []

    def list_findings(self, result: list[str], crawl: StoredCrawl) -> list[Finding]:
        if crawl.config.checks_every_link:
            # The link checker finds the same links, with every place that has them.
            return []
        urls = (url for url in result if not is_accepted(url, _NOT_FOUND, crawl.config))
        return [Finding(url, _NOT_FOUND, first_referrer(url, crawl.view)) for url in urls]


def first_referrer(url: str, view: CrawlView) -> list[Referrer]:
    page = view.visit(url)
    while page:
        page = view.at(page.job.parent)
        if page and not page.outcome.location:
            return [Referrer(page.job.url)]
    return []
