"""Which entries of a baseline a run has shown to be fixed. What it did not check, it has not shown."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property, lru_cache
from pathlib import Path

from spidey_project.base.net.responses import ContentType
from spidey_project.base.net.urls import FILE_SCHEME, origin_of, path_of, without_fragment
from spidey_project.options.baseline_file import ANY_PAGE, NO_PAGE, Entry
from spidey_project.options.config import SITE_AUDIT
from spidey_project.plan.jobs import IGNORED_LINKS, LINKS, SIGNS, UNSAFE_LINKS, Outcome, Page, State
from spidey_project.plan.outcomes import destination, is_page
from spidey_project.processors.results import Results
from spidey_project.processors.sitemaps import sitemap_files
from spidey_project.readers.documents import Sign
from spidey_project.reports.baseline.naming import Site
from spidey_project.reports.baseline.notices import NOTICE
from spidey_project.reports.census import omissions_of

_SITEMAP_ENDINGS = (".xml", ".txt", ".gz")


def stale_entries(unmatched: Collection[Entry], site: Site, results: Results, *, may_hide_pages: bool) -> list[Entry]:
    """Give the stale ones among the entries that no finding of a complete run matches.

    With `may_hide_pages`, a link within the site has newly broken, which may have been the only way to a page.
    """
    if not unmatched:
        return []
    return sorted(filter(_Evidence(site, results, may_hide_pages).shows_fixed, unmatched))


def is_on_disk(page: str, site: Site) -> bool:
    if FILE_SCHEME not in site.origins or not page.startswith("/"):
        return False
    path = Path(path_of(FILE_SCHEME + site.top + page[1:]))
    try:
        return (path / "index.html" if page.endswith("/") else path).exists()
    except OSError:
        return True


def _is_gone(outcome: Outcome) -> bool:
    return outcome.state is State.REDIRECTED or outcome.status in (404, 410)


class _Evidence:
    def __init__(self, site: Site, results: Results, may_hide_pages: bool) -> None:
        self._may_hide_pages = may_hide_pages
        self._site = site
        self._results = results
        self._config = results.crawl.config
        self._view = results.crawl.view
        self._name = lru_cache(maxsize=100_000)(site.name)
        self._redirects = self._view.redirects()
        # Several URLs may have one name, as `guide/` and `guide/index.html` do.
        self._visits: defaultdict[str, list[Page]] = defaultdict(list)
        for page in self._view.visits():
            self._visits[site.name(page.job.url)].append(page)
        self._names_on = lru_cache(maxsize=1024)(self._read_names)
        unread = {Sign.UNREADABLE, Sign.NEEDS_PDF_EXTRA}
        self._unread_places = {place for place, signs in self._view.lines(SIGNS) if unread.intersection(signs)}

    def shows_fixed(self, entry: Entry) -> bool:
        """Tell whether the entry's page is gone, or has lost the link, or the link works."""
        if entry.link.startswith(NOTICE):
            return SITE_AUDIT in self._config.processor_names and self._saw_every_page
        if entry.page == ANY_PAGE:
            return self._is_fixed_everywhere(entry.link)
        if entry.page == NO_PAGE:
            return self._was_checked(entry.link)
        if entry.page in self._sitemaps:
            return without_fragment(entry.link) not in self._sitemaps[entry.page] or self._was_checked(entry.link)
        if entry.page.endswith(_SITEMAP_ENDINGS):
            # Nothing need link to a sitemap, so one that this run did not read may well be there.
            return False
        if entry.page not in self._visits:
            return self._has_vanished(entry.page)
        visits = [page for page in self._visits[entry.page] if not _is_gone(page.outcome)]
        if not all(map(self._has_known_links, visits)):
            return False
        target = without_fragment(entry.link)
        if self._has_link(visits, IGNORED_LINKS, entry.link) or self._has_link(visits, UNSAFE_LINKS, entry.link):
            return False
        is_linked = self._has_link(visits, LINKS, target)
        if "#" in entry.link and visits:
            # A page's links are stored without their fragments, and perhaps without those to itself.
            is_linked = (is_linked or target == entry.page) and entry.link in self._anchor_links
        return not is_linked or self._was_checked(entry.link)

    def _is_fixed_everywhere(self, link: str) -> bool:
        if link in (self._anchor_links if "#" in link else self._all_names):
            return self._was_checked(link)
        return link not in self._all_names and self._saw_every_page

    @cached_property
    def _all_links(self) -> set[str]:
        return set(self._view.all_links())

    @cached_property
    def _all_names(self) -> set[str]:
        return set(map(self._name, self._all_links))

    @cached_property
    def _saw_every_page(self) -> bool:
        if self._site.origins and "/" not in map(self._name, self._config.starts):
            return False
        if self._config.path:
            is_narrowed = self._config.exclude or self._config.include or self._config.max_pages
            return not (is_narrowed or any(outcome.error for _, outcome in self._view.own_pages()))
        return self._saw_whole_site

    def _has_known_links(self, page: Page) -> bool:
        if page.job.external or not is_page(page.outcome) or page.job.place in self._unread_places:
            return False
        return self._config.links == "all" or ContentType.parse(page.outcome.content_type or "").is_html

    def _has_link(self, pages: list[Page], part: str, link: str) -> bool:
        spellings = {link, without_fragment(link)}
        return any(spellings & self._names_on(page.job.place, part) for page in pages)

    def _read_names(self, place: int, part: str) -> set[str]:
        return {self._name(url) for _, urls in self._view.lines(part, place, place + 1) for url in urls}

    @cached_property
    def _sitemaps(self) -> dict[str, set[str]]:
        """What each sitemap lists, for those that were read to their end."""
        sitemaps = {}
        for job, _, content in sitemap_files(self._view):
            if content and not content.problem:
                listed = (without_fragment(each.url) for each in (*content.pages, *content.sitemaps))
                sitemaps[self._name(job.address)] = set(map(self._name, listed))
        return sitemaps

    @cached_property
    def _anchor_links(self) -> set[str]:
        return {self._name(url) for url in self._results.links() if "#" in url}

    def _was_checked(self, link: str) -> bool:
        """Tell whether the run judged the link. It made no finding of it, so the link is then fine."""
        if link in self._sitemaps:
            return True
        for visit in self._visits.get(without_fragment(link), ()):
            final = destination(visit.job.url, self._redirects)
            target = self._view.visit(final) if final else None
            if target and target.outcome.state is State.FETCHED and ("#" not in link or self._knows_anchors(target)):
                return True
        return False

    def _knows_anchors(self, page: Page) -> bool:
        is_asked = self._config.check_external_anchors if page.job.external else self._config.check_anchors
        return is_asked and is_page(page.outcome)

    def _has_vanished(self, page: str) -> bool:
        """Tell whether a page that the run did not visit would have been visited, if it were still there."""
        folders = (name for name in map(self._name, self._config.starts) if name.endswith("/"))
        if not page.startswith(tuple(folders)):
            return False
        if self._config.path and page.startswith("/"):
            return not is_on_disk(page, self._site)
        return self._saw_whole_site

    @cached_property
    def _saw_whole_site(self) -> bool:
        if self._may_hide_pages:
            return False
        origins = self._site.origins or set(map(origin_of, self._config.url))
        left_out = [each.url for each in omissions_of(self._config, self._view)]
        left_out += (
            url for name in (UNSAFE_LINKS, IGNORED_LINKS) for _, urls in self._view.lines(name) for url in urls
        )
        for url in {*map(without_fragment, left_out), *(job.url for job, _ in self._view.visits())}:
            name = self._name(url)
            if origin_of(url) in origins and not name.startswith("/../") and not self._is_settled(name):
                return False
        return True

    def _is_settled(self, name: str) -> bool:
        """Tell whether no page can be hidden behind this one."""
        visits = self._visits.get(name, [])
        is_plain = (_is_gone(outcome) or (is_page(outcome) and not job.external) for job, outcome in visits)
        return bool(visits) and all(is_plain)
