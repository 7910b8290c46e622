"""How a site's sitemaps and its links agree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.net.responses import ContentType, is_success
from spidey_project.net.urls import without_fragment
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import State, slot_of
from spidey_project.plan.redirects import destination
from spidey_project.plan.scope import Scope
from spidey_project.plan.sitemaps import MOST_SITEMAP_LEVELS, may_read, named_sitemaps
from spidey_project.processors.sitemap_files import SitemapFile, sitemap_files
from spidey_project.readers.sitemap import ROBOTS_TXT
from spidey_project.reports.starts import problem_of
from spidey_project.store.view import CrawlView
from spidey_project.wording import counted


@dataclass
class Coverage:
    # Listed pages that no other page links to.
    orphans: list[str]
    # Linked HTML pages that are not listed.
    unlisted: list[str]

    @property
    def in_words(self) -> str:
        orphans, unlisted = counted(len(self.orphans), "page"), counted(len(self.unlisted), "page")
        return f"Sitemap: {orphans} listed but never linked, {unlisted} linked but not listed (see report.json)"


def sitemap_coverage(config: SpideyConfig, view: CrawlView, redirects: Mapping[str, str]) -> Coverage | None:
    """Give None for a crawl that has nothing to do with sitemaps."""
    listed: dict[str, str | None] = {}
    sitemap_slots = set()
    for job, _, content in sitemap_files(view):
        if content and not job.address.endswith(ROBOTS_TXT):
            sitemap_slots.add(job.slot)
            urls = (without_fragment(each.url) for each in content.pages if each.valid)
            listed |= {url: destination(url, redirects) for url in urls}
    if not sitemap_slots:
        return Coverage([], []) if config.sitemap else None
    good = [
        page for page in view.own_pages() if page.outcome.state is State.FETCHED and is_success(page.outcome.status)
    ]
    urls_by_place = {job.place: job.url for job, _ in good}
    # A visitor comes in by a start URL, and a folder's by its index.
    linked = {destination(url, redirects) for url in config.url} | {f"{url}index.html" for url in config.path}
    for place, links in view.links():
        if slot_of(place) not in sitemap_slots:
            linked.update({destination(url, redirects) for url in links} - {urls_by_place.get(place)})
    unlinked = set(urls_by_place.values()) - linked
    missing = linked.difference(listed.values())
    return Coverage(
        orphans=[url for url, final in listed.items() if final in unlinked],
        unlisted=[
            job.url
            for job, outcome in good
            if job.url in missing and job.slot not in sitemap_slots and ContentType(outcome.content_type or "").is_html
        ],
    )


def sitemap_warnings(config: SpideyConfig, view: CrawlView) -> Iterator[CrawlWarning]:
    """Tell of each way in which pages that a sitemap lists may have been missed."""
    if not view.crawl.complete:
        return
    scope = Scope(config, view.crawl.frontier)
    named = dict.fromkeys(named_sitemaps(config))
    tried = set()
    problems = {}
    for file in sitemap_files(view):
        url = file.job.address
        tried.add(url)
        if file.content:
            named |= dict.fromkeys(without_fragment(each.url) for each in file.content.sitemaps)
        problem = _problem(file, scope)
        if problem and not url.endswith(ROBOTS_TXT):
            problems[url] = problem
    for url in named:
        if url not in tried and not scope.excludes(url):
            problems[url] = _why_not_tried(url, config, scope)
    if problems:
        url, problem = next(iter(problems.items()))
        others = f" ({counted(len(problems) - 1, 'other sitemap')} too)" if len(problems) > 1 else ""
        message = f"the sitemap {url} {problem}{others}, so pages may be missed; see --sitemap and --remap"
        yield CrawlWarning("sitemap-not-read", message)


def _problem(file: SitemapFile, scope: Scope) -> str | None:
    if file.content is None:
        return problem_of(file.outcome) or "is not a sitemap"
    if file.content.problem:
        return f"was not read to its end: {file.content.problem}"
    pages = file.content.pages
    if pages and not any(each.valid and scope.has_site(each.url) for each in pages):
        return f"lists only pages of another site, such as {pages[0].url}"
    return None


def _why_not_tried(url: str, config: SpideyConfig, scope: Scope) -> str:
    if may_read(url, config, scope):
        return f"is not a URL, or lies more than {MOST_SITEMAP_LEVELS} sitemaps deep"
    return "is on another site"
