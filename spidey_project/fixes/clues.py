"""What a link to nothing tells for and against each page that it may mean.

A deleted page has neighbours too, so likeness alone is never sure. The link's anchors, its text, and whether
anything else links to the neighbour, tell a slip or a move from a deletion.
"""

import re
from collections import Counter

from rapidfuzz.distance import OSA

from spidey_project.base.net.urls import without_fragment
from spidey_project.fixes.evidence import Evidence, fragments_of
from spidey_project.fixes.names import in_words, name_of, plain, route_of
from spidey_project.fixes.site import Site
from spidey_project.processors.findings import Finding

# One slip turns many a shorter name into another.
_SHORTEST_SURE_NAME = 5
# It stays the same name with two slips.
LONG_NAME = 10
# Pages of one kind, such as release notes, share many of their anchors.
_NEARLY_ALL = 0.9
_MANY_TEXTS = 3
_EDITION = re.compile(r"/(v?\d+(\.[\dx]+)*|[a-z]{2}([-_][a-zA-Z]{2})?)/")


class Clues:
    def __init__(self, finding: Finding, site: Site, evidence: Evidence) -> None:
        self._finding = finding
        self._site = site
        self._evidence = evidence
        self.url = without_fragment(finding.url)
        self.route = route_of(self.url)
        self.name = name_of(self.url)
        self.fragments = fragments_of(finding)
        # Those that say something of their target, each with its number of places.
        self.texts = Counter(each.text for each in finding.referrers if evidence.is_telling(each.text))
        self._telling_places = self.texts.total()

    def speaks_for(self, url: str) -> bool:
        if self.fragments and self.has_its_anchors(url):
            return True
        if any(url in self._evidence.titled.get(in_words(text), ()) for text in self.texts):
            return True
        return self._share_of_texts(url) > 0.5

    def speaks_against(self, url: str) -> bool:
        if all(place.page == url for place in self._finding.referrers) and not self.fragments:
            # Hardly any link is meant to lead to its own page.
            return not self.speaks_for(url)
        checks_anchors = self._site.config.check_anchors and self._site.pages[url]
        return bool(checks_anchors and self.fragments) and self._share_of_anchors(url) < 0.5

    def has_its_anchors(self, url: str) -> bool:
        """Whether it has nearly all of the links' anchors, and one that no other page has."""
        is_unique = any(self._evidence.holders.get(name) == [url] for name in self.fragments)
        return is_unique and self._share_of_anchors(url) >= _NEARLY_ALL

    def is_another_page(self, url: str) -> bool:
        """Whether the lost page had it for a twin: in another version or language, or with other links to it."""
        if route_of(self._site.end_of(self.url)) != self.route:
            # The site knows the link, and what is gone is the page that it redirects to.
            return not self.has_its_anchors(url)
        if _EDITION.sub("/", route_of(url)) == _EDITION.sub("/", self.route) and _EDITION.search(self.route):
            return _EDITION.search(route_of(url)) is not None
        is_established = len(self.texts) >= _MANY_TEXTS and self._evidence.is_linked(url)
        return is_established and not self.has_its_anchors(url) and self._share_of_texts(url) <= 0.5

    def looks_moved(self, url: str) -> bool:
        """Whether a page of the same name is new where it stands, and no twin that was there all along."""
        evidence = self._evidence
        if not self._site.pages[url]:
            return True
        # Of two lost pages with one name, at most one has become this.
        if len(evidence.lost_routes[self.name]) > 1:
            return False
        if self._is_told_apart_by_folder(url):
            return False
        if evidence.is_linked(url):
            # A navigation that is built anew gives it one name. Authors who know it give it several.
            return len(self.texts) <= 1 and len(evidence.texts_of[url]) <= 1
        return len(self.texts) < _MANY_TEXTS and not evidence.has_unlinked_neighbours(url)

    def is_listed_beside(self, url: str) -> bool:
        """Whether a page links to both, as to twins. A navigation that has the new link is on all the pages."""
        pages = {place.page for place in self._finding.referrers}
        return 0 < len(pages & self._evidence.linkers.get(url, set())) < len(pages)

    def is_renamed_to(self, url: str, title: str) -> bool:
        """A title alone is not enough: another section may have one like it, and a link may call a page anything."""
        is_usual_text = self.texts[title] * 2 > self._telling_places
        is_beside = route_of(url).rpartition("/")[0] == self.route.rpartition("/")[0]
        if self._evidence.is_linked(url):
            return is_usual_text and is_beside and len(title.split()) > 1
        return is_usual_text or is_beside

    def is_typed_once(self, url: str) -> bool:
        """A slip is made in one place, or in a template. A page that was deleted has links from all over."""
        name = name_of(url)
        if len(name.removesuffix(".image")) < _SHORTEST_SURE_NAME and name != self.name:
            return False
        if name != self.name and sorted(name) == sorted(self.name):
            return True
        # Another word has another letter, as in `reader` and `header`, or one more at an end, as in `clients`.
        is_plural = name == f"{self.name}s" or self.name == f"{name}s"
        if is_plural or (len(name) == len(self.name) and name[:1] != self.name[:1]):
            return False
        is_dropped = abs(len(name) - len(self.name)) == OSA.distance(name, self.name) == 1
        is_within = len(name) >= LONG_NAME and name not in self.name and self.name not in name
        return (is_dropped and is_within) or len({place.text for place in self._finding.referrers}) <= 1

    def is_spelt_so(self, url: str) -> bool:
        """Whether a link's text has the name as the link does, and so it is no typo."""
        name = route_of(url).rpartition("/")[2].lower()
        return name != self.name and any(_names(text, self.name) and "/" not in text for text in self.texts)

    def _is_told_apart_by_folder(self, url: str) -> bool:
        """Whether a link's text or the namesake's title names its own folder, as "Install on Linux" does."""
        lost, found = (set(route.split("/")[:-1]) for route in (self.route, route_of(url)))
        title = self._evidence.titles.get(url, "")
        is_named = any(_names(text, folder) and "/" not in text for text in self.texts for folder in lost - found)
        return is_named or any(_names(title, folder) for folder in found - lost)

    def _share_of_anchors(self, url: str) -> float:
        return sum(url in self._evidence.holders.get(name, ()) for name in self.fragments) / len(self.fragments)

    def _share_of_texts(self, url: str) -> float:
        """Give how many of the links' texts name the URL, or lead to it elsewhere."""
        name = route_of(url).rpartition("/")[2]
        agreeing = sum(
            url in map(without_fragment, self._evidence.meanings_of(text))
            or (plain(name) != plain(self.name) and _names(text, name))
            for text in self.texts
        )
        return agreeing / max(1, len(self.texts))


def _names(text: str, name: str) -> bool:
    return bool(in_words(name)) and f" {in_words(name)} " in f" {in_words(text)} "
