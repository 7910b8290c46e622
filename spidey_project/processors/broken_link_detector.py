"""`broken-link-detector`: the URLs that answered 404."""

from spidey_project.base.net.responses import ContentType, HttpResponse
from spidey_project.plan.outcomes import destination
from spidey_project.processors.base import Processor, StoredCrawl
from spidey_project.processors.findings import BROKEN, Finding, Referrer, Verdict, is_accepted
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
        urls = [url for url in result if not is_accepted(url, _NOT_FOUND, crawl.config)]
        return [Finding(url, _NOT_FOUND, places) for url, places in referrers_of(urls, crawl.view).items()]


def referrers_of(urls: list[str], view: CrawlView) -> dict[str, list[Referrer]]:
    """Find the pages that link to each URL, directly or by way of redirects."""
    referrers: dict[str, list[Referrer]] = {url: [] for url in urls}
    if not urls:
        return referrers
    redirects = view.redirects()
    ends = {url: url for url in urls} | {source: destination(source, redirects) or "" for source in redirects}
    pages = view.pages()
    for place, links in view.links():
        page = next(job.url for job, _ in pages if job.place == place)
        for end in {ends[link] for link in links if link in ends} & referrers.keys():
            referrers[end].append(Referrer(page))
    return referrers
