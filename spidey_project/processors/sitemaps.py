"""The sitemaps that a crawl has read, and how they and its links agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, starmap
from typing import NamedTuple

from spidey_project.base.net.responses import ContentType, is_success
from spidey_project.base.net.urls import is_file, without_fragment
from spidey_project.base.wording import counted
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import SITEMAP, Job, Outcome, State, slot_of
from spidey_project.plan.outcomes import destination
from spidey_project.plan.scope import Scope
from spidey_project.readers.documents import Reference, Sitemap
from spidey_project.readers.sitemap import ROBOTS_TXT
from spidey_project.store.view import CrawlView


class SitemapFile(NamedTuple):
    # The job for the URL that it was named by, and the outcome at the end of its redirects.
    job: Job
    outcome: Outcome
    # None if it did not answer with a sitemap.
    content: Sitemap | None


def sitemap_files(view: CrawlView) -> Iterator[SitemapFile]:
    """Give them in crawl order, with any start URL that turned out to be one. They are loaded one at a time."""
    contents = view.values(SITEMAP)
    upcoming = next(contents, None)
    if upcoming is None and not view.crawl.frontier.sitemap_slots:
        return
    for slot, pages in groupby(view.pages(), key=lambda page: page.job.slot):
        chain = list(pages)
        content = None
        while upcoming and slot_of(upcoming[0]) == slot:
            listed, sitemaps, problem = upcoming[1]
            content = Sitemap(list(starmap(Reference, listed)), list(starmap(Reference, sitemaps)), problem)
            upcoming = next(contents, None)
        if content or chain[0].job.is_sitemap:
            yield SitemapFile(chain[0].job, chain[-1].outcome, content)


@dataclass
class SitemapCoverage:
    # Where the sitemaps' entries lead, redirects followed.
    listed: list[str]
    # Listed pages that no other page links to. There are none unless every link was seen.
    orphans: list[str]
    # Linked HTML pages that are not listed.
    unlisted: list[str]
    saw_every_link: bool = True

    @property
    def in_words(self) -> str:
        orphans = f"{counted(len(self.orphans), 'page')} listed but never linked, " if self.saw_every_link else ""
        return f"Sitemap: {orphans}{counted(len(self.unlisted), 'page')} linked but not listed (see report.json)"


def sitemap_coverage(config: SpideyConfig, view: CrawlView) -> SitemapCoverage | None:
    """Give None for a crawl that has nothing to do with sitemaps."""
    entries: dict[str, None] = {}
    sitemap_slots = set()
    for job, _, content in sitemap_files(view):
        if content and not job.address.endswith(ROBOTS_TXT):
            sitemap_slots.add(job.slot)
            entries |= dict.fromkeys(without_fragment(each.url) for each in content.pages if each.valid)
    if not sitemap_slots:
        return SitemapCoverage([], [], []) if config.needs_sitemap else None
    redirects = view.redirects()
    listed = {url: destination(url, redirects) for url in entries}
    good = [
        page for page in view.own_pages() if page.outcome.state is State.FETCHED and is_success(page.outcome.status)
    ]
    urls_by_place = {job.place: job.url for job, _ in good}
    # A visitor comes in by a start URL, and a folder's by its index.
    linked = {destination(url, redirects) for url in config.url} | {f"{url}index.html" for url in config.path}
    for place, links in view.links():
        if slot_of(place) not in sitemap_slots:
            linked.update({destination(url, redirects) for url in links} - {urls_by_place.get(place)})
    wanted = set(filter(None, linked.union(listed.values())))
    saw_every_link = _saw_every_link(config, view, wanted)
    unlinked = set(urls_by_place.values()) - linked if saw_every_link else set()
    missing = linked.difference(listed.values())
    return SitemapCoverage(
        listed=list(dict.fromkeys(filter(None, listed.values()))),
        orphans=[url for url, final in listed.items() if final in unlinked],
        unlisted=[
            job.url
            for job, outcome in good
            if job.url in missing and job.slot not in sitemap_slots and ContentType(outcome.content_type or "").is_html
        ],
        saw_every_link=saw_every_link,
    )


def _saw_every_link(config: SpideyConfig, view: CrawlView, wanted: set[str]) -> bool:
    """Otherwise the link to a seeming orphan may be on a page that a limit has cut off, or that failed."""
    unvisited = set(wanted)
    for job, outcome in view.own_pages():
        unvisited.discard(job.url)
        if outcome.state in (State.FAILED, State.READY) or (outcome.status or 0) >= 500:
            return False
    scope = Scope(config, view.crawl.frontier)
    # A folder's files are all read, whatever the limit on depth.
    return view.crawl.complete and not any(url in scope for url in unvisited if config.max_pages or not is_file(url))
