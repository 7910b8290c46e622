"""Where pages went, as only an earlier run or git can tell."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from spidey_project.base.net.urls import path_of, url_of
from spidey_project.fixes.names import route_of
from spidey_project.fixes.site import Site
from spidey_project.folders import git
from spidey_project.plan.outcomes import destination, is_page
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.findings import Suggestion
from spidey_project.store.view import CrawlView


def find_moves(
    lost: list[str], crawl: StoredCrawl, earlier: CrawlView | None, known: Mapping[str, Suggestion]
) -> dict[str, Suggestion]:
    """`lost` are URLs that lead nowhere now. `known` are the moves that earlier runs found."""
    site = Site(crawl)
    moves = dict(_by_git(lost, site))
    if earlier:
        moves |= dict(_by_content(lost, crawl.view, earlier))
    for url, move in known.items():
        # It may have moved again, or come back.
        latest = moves.get(move.url, move)
        if latest.url in site.pages and site.end_of(url) not in site.pages:
            moves.setdefault(url, latest)
    return moves


def _by_content(lost: list[str], now: CrawlView, earlier: CrawlView) -> Iterator[tuple[str, Suggestion]]:
    redirects = earlier.redirects()
    visits = {url: earlier.visit(destination(url, redirects) or url) for url in lost}
    digests = {url: page.outcome.text_digest for url, page in visits.items() if page and is_page(page.outcome)}
    wanted = set(digests.values()) - {None}
    if not wanted:
        return
    before, after = (_pages_by_text(view, wanted) for view in (earlier, now))
    for url, digest in digests.items():
        # A text that several pages had, such as none at all, is nobody's own.
        if digest in wanted and len(before[digest]) == len(after[digest]) == 1:
            [new] = after[digest].values()
            yield url, Suggestion(new, "the same content in an earlier run", sure=True)


def _pages_by_text(view: CrawlView, digests: set[str | None]) -> dict[str | None, dict[str, str]]:
    found: defaultdict[str | None, dict[str, str]] = defaultdict(dict)
    for job, outcome in view.own_pages():
        if outcome.text_digest in digests and is_page(outcome):
            found[outcome.text_digest].setdefault(route_of(job.url), job.url)
    return found


def _by_git(lost: list[str], site: Site) -> Iterator[tuple[str, Suggestion]]:
    given = site.config.sources or map(path_of, site.config.path)
    folders = dict.fromkeys(path if Path(path).is_dir() else str(Path(path).parent) for path in given)
    by_name = defaultdict(list)
    for folder in folders if lost else ():
        for old, new in _last_names(git.renames(folder)):
            routes = (
                route_of(url_of(f"/{old}").removeprefix("file://")),
                route_of(url_of(f"/{new}").removeprefix("file://")),
            )
            by_name[routes[0].rpartition("/")[2]].append(routes)
    for url in lost:
        route = route_of(url)
        ends = [
            each for old, new in by_name.get(route.rpartition("/")[2], ()) for each in _renamed(route, old, new, site)
        ]
        if len(set(ends)) == 1:
            yield url, Suggestion(ends[0], "a rename in git", sure=True)


def _last_names(renames: dict[str, str]) -> Iterator[tuple[str, str]]:
    for old, new in renames.items():
        seen = {old}
        while new in renames and new not in seen:
            seen.add(new)
            new = renames[new]
        yield old, new


def _renamed(route: str, old: str, new: str, site: Site) -> list[str]:
    """A file's first folders, such as `content/`, may be no part of its URL."""
    while not route.endswith(old):
        first = "/" + old.split("/")[1]
        if not (old.startswith(f"{first}/") and new.startswith(f"{first}/")):
            return []
        old, new = old.removeprefix(first), new.removeprefix(first)
    start = route.removesuffix(old)
    # A generator leaves a link that it can't resolve one folder too deep.
    return site.at(start + new) or (site.at(start.rpartition("/")[0] + new) if site.config.sources else [])
