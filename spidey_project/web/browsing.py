"""Looking around in a stored crawl. Each reads only what it shows, however large the crawl."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile

from spidey_project.crawls.status import Progress
from spidey_project.plan.jobs import Page, State, place_of
from spidey_project.store.view import CrawlView


def latest_pages(view: CrawlView, progress: Progress, count: int) -> list[Page]:
    """Jobs are claimed roughly in crawl order, so the newest lie just before those that are left."""
    frontier = view.crawl.frontier
    edge = max(0, frontier.next_slot - (progress.known - progress.done))
    nearby = view.pages(place_of(max(0, edge - count)), place_of(edge + 4 * count))
    return [page for page in nearby if page.outcome.state is not State.READY][: -count - 1 : -1]


def links_of(view: CrawlView, page: Page) -> list[str]:
    if page.outcome.location:
        return [page.outcome.redirect_to]
    return next((links for _, links in view.links(page.job.place, page.job.place + 1)), [])


def children_of(view: CrawlView, page: Page | None, start: int) -> Iterator[tuple[int, Page]]:
    """The pages first found on `page`, or the start URLs, from the link number `start` on, with their numbers."""
    if page is None:
        starts = takewhile(lambda each: each.job.depth == 0, view.pages(place_of(start)))
        roots = chain((each for each in starts if each.job.parent is None), _listed_pages(view, start))
        return ((each.job.slot, each) for each in roots if not (each.job.again or each.job.external))
    linked = ((number, view.visit(url)) for number, url in islice(enumerate(links_of(view, page)), start, None))
    return ((number, child) for number, child in linked if child and child.job.parent == page.job.place)


def _listed_pages(view: CrawlView, first_slot: int) -> Iterator[Page]:
    """The pages that only a sitemap led to. They can lie anywhere, so this one reads the whole crawl."""
    if not view.crawl.frontier.sitemap_slots:
        return
    sitemaps = set()
    for page in view.pages():
        if page.job.is_sitemap:
            sitemaps.add(page.job.place)
        elif page.job.parent in sitemaps and page.job.slot >= first_slot:
            yield page
