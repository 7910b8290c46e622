"""How many clicks from its home page each file of a folder is. The crawl lists the files, so it does not know."""

from array import array
from collections import deque

from spidey_project.plan.redirects import destination
from spidey_project.processors.base import StoredCrawl

_HOMES = ("index.html", "index.htm", "README.md")


def click_depths(crawl: StoredCrawl) -> dict[str, int]:
    """A page that no link leads to has none."""
    view, redirects = crawl.view, crawl.view.redirects()
    places = {job.url: job.place for job, _ in view.own_pages()}
    ends = {url: places.get(destination(url, redirects) or "", place) for url, place in places.items()}
    # A large site has millions of links.
    links = {place: array("q", (ends[url] for url in urls if url in ends)) for place, urls in view.links()}
    starts = [*crawl.config.starts, *(folder + name for folder in crawl.config.path for name in _HOMES)]
    depths = {ends[url]: 0 for url in starts if url in ends}
    waiting = deque(depths)
    while waiting:
        place = waiting.popleft()
        for target in links.get(place, ()):
            if target not in depths:
                depths[target] = depths[place] + 1
                waiting.append(target)
    return {url: depths[end] for url, end in ends.items() if end in depths}
