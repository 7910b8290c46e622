"""What a crawl has shown to exist, arranged to look up what a broken link may mean."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from spidey_project.fixes.names import loosened, numbers_in, route_of
from spidey_project.folders.listing import other_files
from spidey_project.plan.folders import BARE_FOLDER, Folders
from spidey_project.plan.outcomes import destination, is_page
from spidey_project.plan.scope import Scope
from spidey_project.processors.base import StoredCrawl
from spidey_project.readers.documents import MARKDOWN, MDX

# More slips than this make another name.
MOST_SLIPS = 2
# The page of a host's errors, which no link means.
_ERROR_PAGE = "/404"
_PAGE_TYPES = (None, "text/html", "application/xhtml+xml", MARKDOWN, MDX)


class Site:
    """It holds only URLs. Each table is made when it is first needed."""

    def __init__(self, crawl: StoredCrawl) -> None:
        self.config = crawl.config
        self.folders = Folders(crawl.config)
        self.scope = Scope(crawl.config, crawl.view.crawl.frontier)
        self._view = crawl.view

    @cached_property
    def pages(self) -> dict[str, bool]:
        """Every URL that works, and whether it is a page. A folder's files count though nothing links to them."""
        found = {
            job.url: outcome.content_type in _PAGE_TYPES
            for job, outcome in self._view.own_pages()
            if is_page(outcome) and outcome.content_type != BARE_FOLDER
        }
        return dict.fromkeys(other_files(self.config), False) | found

    @cached_property
    def routes(self) -> dict[str, str]:
        return {url: route_of(url) for url in self.pages}

    @cached_property
    def redirects(self) -> dict[str, str]:
        return self._view.redirects()

    def end_of(self, url: str) -> str:
        return destination(url, self.redirects) or url

    def at(self, route: str) -> list[str]:
        """Give the URLs that differ from a route in no more than their letter case and their ending."""
        return self._by_route.get(loosened(route), [])

    def named(self, name: str) -> list[str]:
        """Give the URLs that have this name, in any folder."""
        return [url for route in self._by_name.get(name, ()) for url in self._by_route[route]]

    def has_folder(self, route: str) -> bool:
        return loosened(route) in self._children

    def near(self, route: str) -> Iterator[tuple[str, int]]:
        """Give the URLs that are a slip or two from a route, in its first part that does not exist, with how many."""
        folder, _, name = loosened(route).rpartition("/")
        rest = ""
        while folder and folder not in self._children:
            rest = f"/{name}{rest}"
            folder, _, name = folder.rpartition("/")
        names = self._children.get(folder, {}).get(numbers_in(name), {})
        for other, slips, _ in process.extract(
            name, list(names), scorer=OSA.distance, score_cutoff=MOST_SLIPS, limit=9
        ):
            yield from ((url, int(slips)) for url in self._by_route.get(f"{folder}/{other}{rest}", ()) if slips)

    @cached_property
    def _by_route(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for url, route in self.routes.items():
            found[loosened(route)].append(url)
        return {route: _distinct(urls) for route, urls in found.items() if not route.endswith(_ERROR_PAGE)}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for route in self._by_route:
            found[route.rpartition("/")[2]].append(route)
        return found

    @cached_property
    def _children(self) -> dict[str, dict[str, dict[str, None]]]:
        """The names in each folder, by their numbering."""
        found: dict[str, dict[str, dict[str, None]]] = {}
        for route in self._by_route:
            folder, is_new = route, True
            while is_new and "/" in folder:
                folder, _, name = folder.rpartition("/")
                is_new = folder not in found
                found.setdefault(folder, {}).setdefault(numbers_in(name), {})[name] = None
        return found


def _distinct(urls: list[str]) -> list[str]:
    """A server gives one page for `guide/` and `guide/index.html`, and mostly whatever the query."""
    if len(urls) == 1:
        return urls
    firsts: dict[str, str] = {}
    for url in sorted(urls, key=len):
        firsts.setdefault(route_of(url), url)
    return list(firsts.values())
