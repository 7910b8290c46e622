"""The page or file that a link to nothing was meant to name.

A deleted page has neighbours too, so likeness alone is never sure. The link's anchors, its text, and whether
anything else links to the neighbour, tell a slip or a move from a deletion.
"""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from rapidfuzz.distance import OSA

from spidey_project.base.net.urls import WEB_SCHEMES, without_fragment
from spidey_project.fixes.evidence import Evidence, fragments_of
from spidey_project.fixes.names import (
    SOURCE_ENDINGS,
    ancestors_of,
    below,
    ending_of,
    folder_of,
    in_words,
    is_index,
    name_of,
    path_in,
    plain,
    route_of,
)
from spidey_project.fixes.site import Site
from spidey_project.processors.findings import Finding, Referrer, Suggestion

# Any section of a site may have had a page of such a name.
_COMMON_NAMES = frozenset({"changelog", "examples", "functions", "intro", "introduction", "overview", "summary"})
# One slip turns many a shorter name into another.
_SHORTEST_SURE_NAME = 5
_SHORTEST_NAME_FOR_TWO_SLIPS = 10
# Pages of one kind, such as release notes, share many of their anchors.
_NEARLY_ALL = 0.9
_MANY_TEXTS = 3
_EDITION = re.compile(r"/(v?\d+(\.[\dx]+)*|[a-z]{2}([-_][a-zA-Z]{2})?)/")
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
        self._url = without_fragment(finding.url)
        self._route = route_of(self._url)
        self._name = name_of(self._url)
        self._fragments = fragments_of(finding)
        self._texts = [
            text for text in dict.fromkeys(each.text for each in finding.referrers) if evidence.is_telling(text)
        ]

    def suggestion(self) -> Suggestion | None:
        """A page that is found by its name gets the link's query, and not that of some other link to it."""
        best = self._best()
        if best and not ("?" in best.url and best.reason in (_SAME_TITLE, _SAME_ANCHORS)):
            return best._replace(url=path_in(best.url) + self._url.removeprefix(path_in(self._url)))
        return best

    def _best(self) -> Suggestion | None:
        respelt = [each for each in self._respelt() if not self._is_own_page(each.url)]
        if respelt:
            return choose(respelt + [each for each in self._misplaced() if each.sure and self._speaks_for(each.url)])
        found = [*self._misplaced(), *self._mistyped(), *self._moved(), *self._renamed()]
        others = [each for each in found if route_of(each.url) != self._route]
        return choose([each._replace(sure=each.sure and not self._is_another_page(each.url)) for each in others])

    def _respelt(self) -> Iterator[Suggestion]:
        found = self._site.at(self._route)
        same_case = [url for url in found if route_of(url) == self._route]
        same_path = [url for url in found if unquote(url).lower() == unquote(path_in(self._url)).lower()]
        for url in same_case or same_path or found:
            # With another query, it is another record.
            if path_in(url) != path_in(self._url) and "?" not in url:
                is_case = url in same_path or (not same_case and not ending_of(self._url))
                yield Suggestion(url, "letter case" if is_case else "another ending", sure=True)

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
                is_sure = fits_all and not self._speaks_against(url) and (is_distinct or self._has_its_anchors(url))
                yield Suggestion(url, _MISPLACED, is_sure)

    def _mistyped(self) -> Iterator[Suggestion]:
        near = dict(self._site.near(self._route)) | self._near_by_ending()
        for route in self._as_in_source():
            near = dict(self._site.near(route)) | near
        ranked = [url for url in sorted(near, key=near.__getitem__) if not self._speaks_against(url)]
        backed = [url for url in ranked if self._speaks_for(url)]
        for url in ranked:
            slips, is_alone = near[url], len(ranked) == 1 or near[ranked[1]] > near[url]
            if slips > 1 and len(self._name) < _SHORTEST_NAME_FOR_TWO_SLIPS and url not in backed:
                continue
            is_likely = is_alone and slips == 1 and not backed and self._is_typed_once(url)
            may_be_two = len(self._name) >= _SHORTEST_NAME_FOR_TWO_SLIPS and self._is_typed_once(url)
            is_sure = (backed == [url] and (slips == 1 or may_be_two)) or is_likely
            yield Suggestion(url, _TYPO, is_sure and not self._is_spelt_so(url))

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
        left = [url for url in found if not self._speaks_against(url)]
        # The links to a page that has moved are those that are broken.
        orphans = [url for url in left if not self._evidence.is_linked(url)]
        is_only = len(found) == 1 and self._name not in _COMMON_NAMES
        for url in left:
            is_sure = (is_only or orphans == [url]) and (self._speaks_for(url) or self._looks_moved(url))
            is_sure = (is_sure or self._has_its_anchors(url)) and not self._is_listed_beside(url)
            yield Suggestion(url, _SAME_NAME, is_sure)

    def _looks_moved(self, url: str) -> bool:
        """Whether a page of the same name is new where it stands, and no twin that was there all along."""
        evidence = self._evidence
        if not self._site.pages[url]:
            return True
        # Of two lost pages with one name, at most one has become this.
        if len(evidence.lost_routes[self._name]) > 1:
            return False
        if self._is_told_apart_by_folder(url):
            return False
        if evidence.is_linked(url):
            # A navigation that is built anew gives it one name. Authors who know it give it several.
            return len(self._texts) <= 1 and len(evidence.texts_of[url]) <= 1
        return len(self._texts) < _MANY_TEXTS and not evidence.has_unlinked_neighbours(url)

    def _is_told_apart_by_folder(self, url: str) -> bool:
        """Whether a link's text or the namesake's title names its own folder, as "Install on Linux" does."""
        lost, found = (set(route.split("/")[:-1]) for route in (self._route, route_of(url)))
        title = self._evidence.titles.get(url, "")
        is_named = any(_names(text, folder) and "/" not in text for text in self._texts for folder in lost - found)
        return is_named or any(_names(title, folder) for folder in found - lost)

    def _is_listed_beside(self, url: str) -> bool:
        """Whether a page links to both, as to twins. A navigation that has the new link is on all the pages."""
        pages = {place.page for place in self._finding.referrers}
        return 0 < len(pages & self._evidence.linkers.get(url, set())) < len(pages)

    def _renamed(self) -> Iterator[Suggestion]:
        for text in self._texts:
            titled = self._evidence.titled.get(in_words(text), [])
            if len({route_of(url) for url in titled}) == 1 and not self._speaks_against(url := titled[0]):
                is_sure = self._has_its_anchors(url) or self._is_renamed_to(url, text)
                yield Suggestion(url, _SAME_TITLE, is_sure and self._site.pages[url])
        holders = Counter(url for name in sorted(self._fragments) for url in self._evidence.holders.get(name, ()))
        for url, _ in holders.most_common(1):
            if self._has_its_anchors(url):
                yield Suggestion(url, _SAME_ANCHORS, len(self._fragments) > 2)

    def _is_renamed_to(self, url: str, title: str) -> bool:
        """A title alone is not enough: another section may have one like it, and a link may call a page anything."""
        texts = [plain(place.text) for place in self._finding.referrers if place.text in self._texts]
        is_usual_text = texts.count(plain(title)) * 2 > len(texts)
        is_beside = route_of(url).rpartition("/")[0] == self._route.rpartition("/")[0]
        if self._evidence.is_linked(url):
            return is_usual_text and is_beside and len(title.split()) > 1
        return is_usual_text or is_beside

    def _share_of_anchors(self, url: str) -> float:
        return sum(url in self._evidence.holders.get(name, ()) for name in self._fragments) / len(self._fragments)

    def _has_its_anchors(self, url: str) -> bool:
        """Whether it has nearly all of the links' anchors, and one that no other page has."""
        is_unique = any(self._evidence.holders.get(name) == [url] for name in self._fragments)
        return is_unique and self._share_of_anchors(url) >= _NEARLY_ALL

    def _speaks_against(self, url: str) -> bool:
        if all(place.page == url for place in self._finding.referrers) and not self._fragments:
            # Hardly any link is meant to lead to its own page.
            return not self._speaks_for(url)
        checks_anchors = self._site.config.check_anchors and self._site.pages[url]
        return bool(checks_anchors and self._fragments) and self._share_of_anchors(url) < 0.5

    def _speaks_for(self, url: str) -> bool:
        if self._fragments and self._has_its_anchors(url):
            return True
        if any(url in self._evidence.titled.get(in_words(text), ()) for text in self._texts):
            return True
        return self._share_of_texts(url) > 0.5

    def _is_another_page(self, url: str) -> bool:
        """Whether the lost page had it for a twin: in another version or language, or with other links to it."""
        if route_of(self._site.end_of(self._url)) != self._route:
            # The site knows the link, and what is gone is the page that it redirects to.
            return not self._has_its_anchors(url)
        if _EDITION.sub("/", route_of(url)) == _EDITION.sub("/", self._route) and _EDITION.search(self._route):
            return _EDITION.search(route_of(url)) is not None
        is_established = len(self._texts) >= _MANY_TEXTS and self._evidence.is_linked(url)
        return is_established and not self._has_its_anchors(url) and self._share_of_texts(url) <= 0.5

    def _share_of_texts(self, url: str) -> float:
        """Give how many of the links' texts name the URL, or lead to it elsewhere."""
        name = route_of(url).rpartition("/")[2]
        agreeing = sum(
            url in map(without_fragment, self._evidence.meanings_of(text))
            or (plain(name) != plain(self._name) and _names(text, name))
            for text in self._texts
        )
        return agreeing / max(1, len(self._texts))

    def _is_typed_once(self, url: str) -> bool:
        """A slip is made in one place, or in a template. A page that was deleted has links from all over."""
        name = name_of(url)
        if len(name.removesuffix(".image")) < _SHORTEST_SURE_NAME and name != self._name:
            return False
        if name != self._name and sorted(name) == sorted(self._name):
            return True
        # Another word has another letter, as in `reader` and `header`, or one more at an end, as in `clients`.
        if len(name) == len(self._name) and name[:1] != self._name[:1]:
            return False
        is_dropped = abs(len(name) - len(self._name)) == OSA.distance(name, self._name) == 1
        is_within = len(name) >= _SHORTEST_NAME_FOR_TWO_SLIPS and name not in self._name and self._name not in name
        return (is_dropped and is_within) or len({place.text for place in self._finding.referrers}) <= 1

    def _is_spelt_so(self, url: str) -> bool:
        """Whether a link's text has the name as the link does, and so it is no typo."""
        name = route_of(url).rpartition("/")[2].lower()
        return name != self._name and any(_names(text, self._name) and "/" not in text for text in self._texts)


def _readings(place: Referrer) -> dict[str, int]:
    """Give the routes that a link names with more or fewer `../`, and how many names it was written with."""
    path = path_in(place.href or "").strip()
    names = [name for name in route_of(path).split("/") if name not in ("", ".", "..")]
    if not (names or ending_of(path) in SOURCE_ENDINGS) or path.lower().startswith((*WEB_SCHEMES, "//")):
        return {}
    return {below(folder, "/".join(names)): len(names) for folder in ancestors_of(folder_of(place.page))}


def _names(text: str, name: str) -> bool:
    return bool(in_words(name)) and f" {in_words(name)} " in f" {in_words(text)} "
