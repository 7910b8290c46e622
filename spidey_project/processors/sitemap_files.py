"""The sitemaps that a crawl has read, or has tried to."""

from collections.abc import Iterator
from itertools import groupby, starmap
from typing import NamedTuple

from spidey_project.plan.jobs import SITEMAP, Job, Outcome, slot_of
from spidey_project.readers.documents import Reference, Sitemap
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
