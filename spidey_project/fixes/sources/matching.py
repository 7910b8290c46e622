"""Which link of which source file made a link of a page. Where two could have, the answer is none."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache, cached_property, partial
from typing import NamedTuple
from urllib.parse import unquote

from spidey_project.base.memo import Memo
from spidey_project.base.net.urls import WEB_SCHEMES, is_file, path_of
from spidey_project.fixes.names import ancestors_of, below, folder_of, is_index, path_in, plain, route_of
from spidey_project.fixes.site import Site
from spidey_project.fixes.sources.files import SourceFile, pair_up, source_paths
from spidey_project.fixes.sources.markup import SourceLink
from spidey_project.fixes.sources.projects import Projects
from spidey_project.processors.findings import Finding, Referrer, Source
from spidey_project.readers.documents import LONGEST_TEXT

_BASE_TAG = re.compile(rb"<base\s", re.IGNORECASE)


class _Fit(IntEnum):
    """How well the text of a source's link fits that of a page's."""

    NONE = 0
    # The link has no text, as few entries of a navigation do.
    UNLIKELY = 1
    POSSIBLE = 2
    NEAR = 3
    ON_ITS_LINE = 4
    SAME = 5


class Located(NamedTuple):
    file: SourceFile
    link: SourceLink
    # The route that the link starts from, or None if that is the top of the site or is not known.
    base: str | None

    @property
    def written(self) -> str:
        return self.file.source.text[self.link.start : self.link.end]

    @property
    def source(self) -> Source:
        return Source(self.file.name, *self.file.position(self.link.start), self.written)

    @property
    def spot(self) -> tuple[str, int]:
        return self.file.path, self.link.start


class _Built(NamedTuple):
    """The places of one page that have one link. Its URLs are the public ones."""

    page: str
    href: str
    url: str
    places: list[Referrer]

    @property
    def base(self) -> str | None:
        """The route that the link starts from, or None if a `<base>` has set another."""
        folder, path = folder_of(self.page), unquote(path_in(self.href))
        named = below(folder, path) if path else unquote(path_in(self.page)).rstrip("/")
        if named == unquote(path_in(self.url)).rstrip("/"):
            return folder
        # On a disk it may also differ because `..` has stopped at the top of the site.
        is_stopped = is_file(self.page) and not _BASE_TAG.search(SourceFile(path_of(self.page), bool, Projects()).data)
        return folder if is_stopped else None


class Sources:
    def __init__(self, site: Site, findings: list[Finding], *, for_edits: bool = False) -> None:
        """Links that are alike get the same edit, so `for_edits` it does not matter which of them made which place."""
        self._for_edits = for_edits
        self._site = site
        keys: set[tuple[str, str]] = set()
        self._hrefs: defaultdict[str, set[str]] = defaultdict(set)
        for built in self._built_links(findings):
            keys |= _keys(built)
            self._hrefs[built.page].add(unquote(built.href))
        self._is_wanted = Memo(lambda href: _key(href) in keys).__getitem__
        self._within = dict(source_paths(site.config))
        source_file = partial(SourceFile, is_wanted=self._is_wanted, projects=Projects())
        self._file = cache(source_file)
        self._page = cache(partial(source_file, is_page=True))
        self._by_key: dict[SourceFile, dict[tuple[str, str], list[SourceLink]]] = {}

    def locate(self, findings: Iterable[Finding]) -> dict[Referrer, Located]:
        found: dict[Referrer, Located] = {}
        for built in self._built_links(findings):
            files = self.files_of(built.places[0].page)
            found.update(
                self._in_page(built, files[0]) if files and files[0].is_page else self._in_sources(built, files)
            )
        return found

    def files_of(self, page: str) -> list[SourceFile]:
        """Give what a page was made from. It is its own source if it lies among the sources, or there are none."""
        path = path_of(page)
        if is_file(page) and (path in self._within or not self._site.config.sources):
            return [self._page(path)]
        return [self._file(each) for each in self._pairs.get(route_of(page), ())]

    @cached_property
    def _pairs(self) -> dict[str, list[str]]:
        pages = (route for url, route in self._site.routes.items() if self._site.pages[url] or route.endswith(".css"))
        return pair_up(self._within, pages)

    @cached_property
    def _owners(self) -> dict[str, str]:
        return {path: route for route, paths in self._pairs.items() for path in paths}

    @cached_property
    def _shared(self) -> dict[tuple[str, str], list[tuple[SourceFile, SourceLink]]]:
        """The links of templates, navigation files, and files that others include."""
        found = defaultdict(list)
        for file in map(self._file, self._within):
            is_shared = file.is_template if file.path in self._owners else file.may_be_shared
            for link in file.distinct_links if is_shared else ():
                found[_key(link.href)].append((file, link))
        return found

    def named(self, name: str) -> list[SourceFile]:
        return [file for file in self._by_name.get(name.rpartition("/")[2], ()) if file.path.endswith(f"/{name}")]

    @cached_property
    def _by_name(self) -> dict[str, list[SourceFile]]:
        found = defaultdict(list)
        for path in self._within:
            found[path.rpartition("/")[2]].append(self._file(path))
        return found

    def _built_links(self, findings: Iterable[Finding]) -> Iterator[_Built]:
        public = self._site.folders.public_url
        for finding in findings:
            alike = defaultdict(list)
            for place in finding.referrers:
                if place.href:
                    alike[place.page, place.href.strip()].append(place)
            yield from (_Built(public(page), href, public(finding.url), each) for (page, href), each in alike.items())

    def _links_like(self, built: _Built, file: SourceFile) -> list[SourceLink]:
        """Narrow a file's links down quickly, since it may have thousands."""
        if file not in self._by_key:
            self._by_key[file] = defaultdict(list)
            for link in file.distinct_links:
                self._by_key[file][_key(link.href)].append(link)
        found = (link for key in _keys(built) for link in self._by_key[file].get(key, ()))
        return sorted(found, key=lambda link: link.used_at or link.start)

    def _in_page(self, built: _Built, file: SourceFile) -> Iterator[tuple[Referrer, Located]]:
        links = (link for link in self._links_like(built, file) if _is_same(link.href, built.href))
        base = None if built.href.startswith(("/", *WEB_SCHEMES)) else built.base
        for place in sorted(built.places, key=_position):
            link = next((each for each in links if file.position(each.used_at or each.start) >= _position(place)), None)
            if link:
                yield place, Located(file, link, base)

    def _in_sources(self, built: _Built, files: list[SourceFile]) -> Iterator[tuple[Referrer, Located]]:
        own = [found for file in files for link in self._links_like(built, file) if (found := _made(built, file, link))]
        # One that the page has just as it is written has not been turned into another.
        hrefs = self._hrefs[built.page]
        own = [each for each in own if _is_same(each.link.href, built.href) or unquote(each.link.href) not in hrefs]
        by_text = defaultdict(list)
        for place in built.places:
            by_text[place.text].append(place)
        left = []
        for text, places in by_text.items():
            alike = [each for each in own if _fit(each.link, text) is _Fit.SAME]
            pairs = _one_to_one(places, [each for each in alike if _is_same(each.link.href, built.href)])
            pairs = pairs or _one_to_one(places, alike)
            if self._for_edits and not pairs and len(alike) < len(places):
                pairs = list(zip(places, alike, strict=False))
                left += places[len(alike) :]
            elif not alike:
                left += places
            yield from pairs
            own = [each for each in own if each not in alike]
        yield from self._in_other_files(built, files, left, own) if left else ()

    def _in_other_files(
        self, built: _Built, files: list[SourceFile], places: list[Referrer], own: list[Located]
    ) -> Iterator[tuple[Referrer, Located]]:
        """`own` are the links of the page's own file whose texts are not known, or were changed by the generator."""
        candidates = [each for key in _keys(built) for each in self._shared.get(key, ())]
        included = (other for file in files for name in file.includes for other in self.named(name))
        candidates += [(file, link) for file in included for link in self._links_like(built, file)]
        shared = [found for file, link in candidates if (found := _made(built, file, link, is_shared=True))]
        shared = [each for each in shared if each not in own]
        left = []
        for place in places:
            fits = [_fit(each.link, place.text) for each in shared]
            best = max(fits, default=_Fit.NONE)
            fitting = {each.spot: each for each, fit in zip(shared, fits, strict=True) if fit == best}
            if best is _Fit.NONE or (own and best <= _Fit.POSSIBLE):
                left.append(place)
            elif len(fitting) == 1:
                yield place, fitting.popitem()[1]
        if own:
            yield from _one_to_one(left, own)
        elif left:
            yield from self._in_summaries(built, left)

    def _in_summaries(self, built: _Built, places: list[Referrer]) -> Iterator[tuple[Referrer, Located]]:
        """A section's page may show the beginnings of the pages below it."""
        files = self._below.get(route_of(places[0].page), ()) if is_index(built.page) else ()
        links = [(file, link) for file in files for link in self._links_like(built, file)]
        for place in places:
            found = [each for each in links if _is_same(each[1].href, built.href) and each[1].text == place.text != ""]
            if len(found) == 1 and built.href.startswith(("/", *WEB_SCHEMES)):
                yield place, Located(*found[0], None)

    @cached_property
    def _below(self) -> dict[str, list[SourceFile]]:
        found = defaultdict(list)
        for path, route in self._owners.items():
            for folder in ancestors_of(route)[1:]:
                found[folder].append(self._file(path))
        return found


def _one_to_one(places: list[Referrer], links: list[Located]) -> list[tuple[Referrer, Located]]:
    """Pair them in order if there are as many of each, and they can't be from two files."""
    if len({each.spot for each in links}) == 1 and links[0].link.is_reused:
        return [(place, links[0]) for place in places]
    if len(places) == len(links) and len({each.file for each in links}) == 1:
        return list(zip(sorted(places, key=_position), links, strict=True))
    return []


def _made(built: _Built, file: SourceFile, link: SourceLink, *, is_shared: bool = False) -> Located | None:
    """Give it if a generator would make the built link of it."""
    route, wanted = route_of(link.href), route_of(built.url)
    is_rooted = link.is_rooted or link.href.startswith(("/", *WEB_SCHEMES))
    if _is_same(link.href, built.href):
        return Located(file, link, None if is_rooted else built.base)
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), link.href))
    if file.path.endswith(".rst") and link.text is None and beside.endswith(f"/{unquote(built.href)}"):
        # Sphinx gives an image that it can't find by its path from the top of the sources.
        return Located(file, link, folder_of(built.page))
    if link.href.startswith(WEB_SCHEMES):
        return Located(file, link, None) if route == wanted else None
    if not path_in(link.href):
        return Located(file, link, folder_of(built.page)) if wanted == route_of(built.page) else None
    beside_file = route_of(built.page) if is_index(file.path) else route_of(built.page).rpartition("/")[0]
    for base in () if link.href.startswith("/") else (beside_file, folder_of(built.page)):
        if below(base, route) == wanted:
            return Located(file, link, None if is_rooted else base)
    ends_alike = wanted.endswith(f"/{route.lstrip('/')}") or (not route and "#" in link.href)
    return Located(file, link, None) if (is_rooted or is_shared) and ends_alike else None


def _key(href: str) -> tuple[str, str]:
    """Give the last name and the fragment, which no generator changes."""
    address, _, fragment = href.strip().partition("#")
    return route_of(address).rpartition("/")[2].strip("."), fragment and unquote(fragment)


def _keys(built: _Built) -> set[tuple[str, str]]:
    """A link to an index or to its own page has no name."""
    name, fragment = _key(built.href)
    return {(name, fragment), ("", fragment), (_key(built.url)[0], fragment)}


def _is_same(one: str, other: str) -> bool:
    return unquote(one.strip()) == unquote(other)


def _fit(link: SourceLink, text: str) -> _Fit:
    shown = plain(text)
    if link.text is not None:
        is_same = plain(link.text).startswith(shown) if len(text) == LONGEST_TEXT else plain(link.text) == shown
        return _Fit.SAME if is_same else _Fit.NONE
    if not (link.around and shown):
        return _Fit.UNLIKELY if link.around else _Fit.POSSIBLE
    line, lines = map(plain, link.around)
    if line == shown:
        return _Fit.SAME
    if shown in line:
        return _Fit.ON_ITS_LINE
    return _Fit.NEAR if shown in lines else _Fit.NONE


def _position(place: Referrer) -> tuple[int, int]:
    return place.line or 0, place.column or 0
