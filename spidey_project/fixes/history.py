"""Where pages went, and which were deleted, as only an earlier run or git can tell."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from spidey_project.base.net.urls import path_of, without_fragment
from spidey_project.fixes.meant_anchors import SAME_ANCHOR
from spidey_project.fixes.meant_pages import BY_LIKENESS
from spidey_project.fixes.names import SOURCE_ENDINGS, ending_of, path_in, route_of
from spidey_project.fixes.site import Site
from spidey_project.folders import git
from spidey_project.plan.jobs import Page
from spidey_project.plan.outcomes import destination, is_page
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.findings import Suggestion
from spidey_project.processors.page_links import stored_page
from spidey_project.store.view import CrawlView

# The URLs that lead nowhere now, each with what the crawl alone suggests.
Lost = Mapping[str, Suggestion | None]


def from_history(
    lost: Lost, crawl: StoredCrawl, earlier: CrawlView | None, known: Mapping[str, Suggestion]
) -> dict[str, Suggestion]:
    """`known` is what this gave in the last run."""
    site = Site(crawl)
    pages = {url: suggestion for url, suggestion in lost.items() if "#" not in url}
    found = dict(_by_git(pages, site))
    if earlier:
        built = dict(_as_built(pages, site, earlier))
        found = dict(_twins(lost, earlier, built)) | found | dict(_by_content(pages, crawl.view, earlier, built))
    for url, suggestion in known.items():
        # It may have moved again, or come back.
        latest = found.get(suggestion.url, suggestion) if suggestion.sure else suggestion
        is_wanted = suggestion.sure or url in lost
        if is_wanted and without_fragment(latest.url) in site.pages and site.end_of(url) not in site.pages:
            found.setdefault(url, latest)
    return found


def _doubted(suggestion: Suggestion | None, why: str) -> Suggestion | None:
    is_guess = suggestion and suggestion.sure and suggestion.reason in (*BY_LIKENESS, SAME_ANCHOR)
    return (
        Suggestion(suggestion.url, f"{suggestion.reason}, but {why}", sure=False) if suggestion and is_guess else None
    )


def _as_built(lost: Lost, site: Site, earlier: CrawlView) -> Iterator[tuple[str, str]]:
    """Give the URL that each link to a source file had, while its generator could find that file.

    The link that is left may be one folder too deep.
    """
    unresolved = [url for url in lost if ending_of(url) in SOURCE_ENDINGS]
    pages = [job.url for job, outcome in earlier.own_pages() if is_page(outcome)] if unresolved else []
    gone = {route_of(url): url for url in pages if url not in site.pages}
    for url in unresolved:
        names = route_of(url).split("/")
        routes = ["/".join(names[:at] + names[at + 1 :]) for at in reversed(range(len(names) - 1))]
        if built := next(filter(None, map(gone.get, (route_of(url), *routes))), None):
            yield url, built


def _twins(lost: Lost, earlier: CrawlView, built: Mapping[str, str]) -> Iterator[tuple[str, Suggestion]]:
    """A page or an anchor has not become one that was there beside it."""
    guesses = {url: doubted for url, each in lost.items() if (doubted := _doubted(each, "an earlier run had both"))}
    if not guesses:
        return
    redirects = earlier.redirects()
    # A suggestion has the query of the broken link, with which that page may never have been requested.
    by_path = {path_in(job.url): job.url for job, outcome in earlier.own_pages() if is_page(outcome)}
    for url, doubted in guesses.items():
        own = _page_with(built.get(url, url), earlier, redirects)
        page, hash_sign, fragment = doubted.url.partition("#")
        links = doubted.url, by_path.get(path_in(page), page) + hash_sign + fragment
        twin = next(filter(None, (_page_with(link, earlier, redirects) for link in links)), None)
        if own and twin and own != twin:
            yield url, doubted


def _page_with(link: str, view: CrawlView, redirects: Mapping[str, str]) -> Page | None:
    """Give the page that a link led to, if it worked."""
    url, _, fragment = link.partition("#")
    page = view.visit(destination(url, redirects) or url)
    if not (page and is_page(page.outcome)):
        return None
    links = stored_page(page, view) if fragment else None
    return page if not fragment or (links and unquote(fragment) in (links.anchors or ())) else None


def _by_content(
    lost: Lost, now: CrawlView, earlier: CrawlView, built: Mapping[str, str]
) -> Iterator[tuple[str, Suggestion]]:
    redirects = earlier.redirects()
    pages = {url: _page_with(built.get(url, url), earlier, redirects) for url in lost}
    digests = {url: page.outcome.text_digest for url, page in pages.items() if page}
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


def _by_git(lost: Lost, site: Site) -> Iterator[tuple[str, Suggestion]]:
    given = site.config.sources or map(path_of, site.config.path)
    folders = dict.fromkeys(path if Path(path).is_dir() else str(Path(path).parent) for path in given)
    by_name = defaultdict(list)
    for folder in folders if lost else ():
        for old, new in _last_names(git.renames(folder)):
            by_name[_route(old).rpartition("/")[2]].append((_route(old), _route(new) if new else None))
    for url, suggestion in lost.items():
        route = route_of(url)
        changes = by_name.get(route.rpartition("/")[2], ())
        ends = {end for old, new in changes if new is not None for end in _renamed(route, old, new, site)}
        doubted = _doubted(suggestion, "git shows a deletion")
        if len(ends) == 1:
            yield url, Suggestion(ends.pop(), "a rename in git", sure=True)
        elif doubted and any(new is None for _, new in changes):
            yield url, doubted


def _route(path: str) -> str:
    return route_of(quote(f"/{path}", errors="surrogateescape"))


def _last_names(renames: dict[str, str]) -> Iterator[tuple[str, str]]:
    for old, first in renames.items():
        new, seen = first, {old}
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
