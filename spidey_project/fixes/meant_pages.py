"""The page or file that a link to nothing was meant to name."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from rapidfuzz.distance import OSA

from spidey_project.base.net.urls import WEB_SCHEMES
from spidey_project.fixes.clues import LONG_NAME, Clues
from spidey_project.fixes.evidence import Evidence
from spidey_project.fixes.names import (
    SOURCE_ENDINGS,
    ancestors_of,
    below,
    ending_of,
    folder_of,
    in_words,
    is_index,
    path_in,
    route_of,
)
from spidey_project.fixes.site import Site
from spidey_project.processors.findings import Finding, Referrer, Suggestion

# Any section of a site may have had a page of such a name.
_COMMON_NAMES = frozenset({"changelog", "examples", "functions", "intro", "introduction", "overview", "summary"})
# A template repeats one link, so a few of its places show all that there is to see.
_MOST_PLACES = 20

_MISPLACED = "too many or too few ../"
_TYPO = "a typo"
_SAME_NAME = "the same name elsewhere"
_SAME_TITLE = "its title is the link's text"
_SAME_ANCHORS = "it has the link's anchors"
# The reasons that a twin of a deleted page would give too. Any other only spells the same name in another way.
BY_LIKENESS = (_MISPLACED, _TYPO, _SAME_NAME, _SAME_TITLE)


def choose(found: list[Suggestion]) -> Suggestion | None:
    """Give the first sure answer, or else the first. It stays sure only if no other page is sure too."""
    sure = [each for each in found if each.sure]
    if sure:
        return sure[0]._replace(sure=len({each.url for each in sure}) == 1)
    return found[0] if found else None


class LostPage:
    def __init__(self, finding: Finding, site: Site, evidence: Evidence) -> None:
        self._finding = finding
        self._site = site
        self._evidence = evidence
        self._clues = clues = Clues(finding, site, evidence)
        self._url, self._route, self._name = clues.url, clues.route, clues.name

    def suggestion(self) -> Suggestion | None:
        """A page that is found by its name gets the link's query, and not that of some other link to it."""
        best = self._best()
        if best and not ("?" in best.url and best.reason in (_SAME_TITLE, _SAME_ANCHORS)):
            return best._replace(url=path_in(best.url) + self._url.removeprefix(path_in(self._url)))
        return best

    def _best(self) -> Suggestion | None:
        respelt = [each for each in self._respelt() if not self._is_own_page(each.url)]
        if respelt:
            rivals = [each for each in self._misplaced() if each.sure and self._clues.speaks_for(each.url)]
            return choose(respelt + rivals)
        found = [*self._misplaced(), *self._mistyped(), *self._moved(), *self._moved_with_folder(), *self._renamed()]
        others = [each for each in found if route_of(each.url) != self._route]
        return choose([each._replace(sure=each.sure and not self._clues.is_another_page(each.url)) for each in others])

    def _respelt(self) -> Iterator[Suggestion]:
        found = self._site.at(self._route)
        same_case = [url for url in found if route_of(url) == self._route]
        same_path = [url for url in found if unquote(url).lower() == unquote(path_in(self._url)).lower()]
        for url in same_case or same_path or found:
            # With another query, it is another record.
            if path_in(url) != path_in(self._url) and "?" not in url:
                is_case = url in same_path or (not same_case and not ending_of(self._url))
                reason = "letter case" if is_case else "another ending"
                is_escape = unquote(url) == unquote(path_in(self._url))
                yield Suggestion(url, "a needless escape" if is_escape else reason, sure=True)
        if "\\" in self._route:
            folder, _, path = self._route.rpartition("/")
            slashed = route_of(below(folder, path.replace("\\", "/")))
            yield from (Suggestion(url, "a backslash", sure=True) for url in self._site.at(slashed))

    def _is_own_page(self, url: str) -> bool:
        """A generator leaves an `index.md` that it can't resolve, and that then lies within the page that has it."""
        is_index_file = is_index(self._url) and ending_of(self._url) in SOURCE_ENDINGS
        return is_index_file and any(place.page == url for place in self._finding.referrers)

    def _misplaced(self) -> Iterator[Suggestion]:
        by_place = list(map(_readings, self._finding.referrers[:_MOST_PLACES]))
        readings = {route: names for each in by_place for route, names in each.items() if route != self._route}
        for route, names in readings.items():
            # A link that can't be read so was written for a page that is gone.
            fits_all = all(route in each for each in by_place)
            for url in self._site.at(route):
                if not names and self._is_own_page(url):
                    continue
                is_alike = ending_of(self._url) in (ending_of(url), "", *SOURCE_ENDINGS)
                is_distinct = names > 1 or (is_alike and self._name not in _COMMON_NAMES)
                is_sure = fits_all and (is_distinct or self._clues.has_its_anchors(url))
                yield Suggestion(url, _MISPLACED, is_sure and not self._clues.speaks_against(url))

    def _mistyped(self) -> Iterator[Suggestion]:
        near = dict(self._site.near(self._route)) | self._near_by_ending()
        for route in self._as_in_source():
            near = dict(self._site.near(route)) | near
        ranked = [url for url in sorted(near, key=near.__getitem__) if not self._clues.speaks_against(url)]
        backed = [url for url in ranked if self._clues.speaks_for(url)]
        for url in ranked:
            slips, is_alone = near[url], len(ranked) == 1 or near[ranked[1]] > near[url]
            if slips > 1 and len(self._name) < LONG_NAME and url not in backed:
                continue
            is_likely = is_alone and slips == 1 and not backed and self._clues.is_typed_once(url)
            may_be_two = len(self._name) >= LONG_NAME and self._clues.is_typed_once(url)
            is_sure = (backed == [url] and (slips == 1 or may_be_two)) or is_likely
            yield Suggestion(url, _TYPO, is_sure and not self._clues.is_spelt_so(url))

    def _near_by_ending(self) -> dict[str, int]:
        """Give the page whose ending alone was mistyped, as in `guide.hmtl`."""
        stem, _, ending = self._route.rpartition(".")
        is_slip = "/" not in ending and any(OSA.distance(ending.lower(), each) == 1 for each in ("html", "png", "jpg"))
        return dict.fromkeys(self._site.at(stem) + self._site.at(f"{stem}.png"), 1) if is_slip else {}

    def _as_in_source(self) -> Iterator[str]:
        """A generator that makes `guide/` of guide.md leaves a link that it can't resolve one folder too deep."""
        for place in self._finding.referrers[:_MOST_PLACES]:
            path = path_in(place.href or "")
            if is_index(place.page) and path and not path.startswith("/") and ":" not in path:
                yield below(folder_of(place.page), f"../{route_of(path)}")

    def _moved(self) -> Iterator[Suggestion]:
        found = self._site.named(self._name)
        left = [url for url in found if not self._clues.speaks_against(url)]
        # The links to a page that has moved are those that are broken.
        orphans = [url for url in left if not self._evidence.is_linked(url)]
        is_only = len(found) == 1 and self._name not in _COMMON_NAMES
        for url in left:
            is_sure = (is_only or orphans == [url]) and (self._clues.speaks_for(url) or self._clues.looks_moved(url))
            is_sure = (is_sure or self._clues.has_its_anchors(url)) and not self._clues.is_listed_beside(url)
            yield Suggestion(url, _SAME_NAME, is_sure)

    def _moved_with_folder(self) -> Iterator[Suggestion]:
        for old in (self._route, self._route.rpartition("/")[0]):
            if new := self._evidence.moved_folders.get(old):
                found = self._site.at(new + self._route.removeprefix(old))
                yield from (Suggestion(url, _SAME_NAME, not self._clues.speaks_against(url)) for url in found)

    def _renamed(self) -> Iterator[Suggestion]:
        for text in self._clues.texts:
            titled = self._evidence.titled.get(in_words(text), [])
            if len({route_of(url) for url in titled}) == 1 and not self._clues.speaks_against(url := titled[0]):
                is_sure = self._clues.has_its_anchors(url) or self._clues.is_renamed_to(url, text)
                yield Suggestion(url, _SAME_TITLE, is_sure and self._site.pages[url])
        holders = Counter(url for name in sorted(self._clues.fragments) for url in self._evidence.holders.get(name, ()))
        for url, _ in holders.most_common(1):
            if self._clues.has_its_anchors(url):
                yield Suggestion(url, _SAME_ANCHORS, len(self._clues.fragments) > 2)


def _readings(place: Referrer) -> dict[str, int]:
    """Give the routes that a link names with more or fewer `../`, and how many names it was written with."""
    path = path_in(place.href or "").strip()
    names = [name for name in route_of(path).split("/") if name not in ("", ".", "..")]
    if not (names or ending_of(path) in SOURCE_ENDINGS) or path.lower().startswith((*WEB_SCHEMES, "//")):
        return {}
    return {below(folder, "/".join(names)): len(names) for folder in ancestors_of(folder_of(place.page))}
