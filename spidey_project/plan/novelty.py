"""What a crawl has seen so far, by which the trap guard tells a new page from an old one under a new URL."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from spidey_project.base.net.urls import is_file
from spidey_project.plan.addresses import Address
from spidey_project.plan.jobs import Page
from spidey_project.plan.ledger import Ledger

# The name of a variation that is a segment of the path.
IN_PATH = "/"
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])(\w{8,}|[\da-f-]{36})")
_JOINERS = re.compile("[+,~]")
# Two names that stand side by side in a menu do meet in a real path, as in /docs/v2/api. Three seldom do.
_FEWEST_IN_PATH = 3
_FEWEST_IN_QUERY = 2
# A parameter is idle once other values of it have given this many copies, for each time that one gave news.
_COPIES_OF_IDLE = 100


class Variation(NamedTuple):
    """A link that has parameters of its page, or a token in its path, with other values."""

    name: str
    value: str
    # It is the same for links that differ only in those values.
    form: int


def variation_of(link: Address, page: Address) -> Variation | None:
    names = {name for name, _ in page.terms}
    changed = [term for term in link.filters if term[0] in names and term not in page.terms]
    if not changed:
        return _variation_in_path(link, page)
    rest = sorted(term for term in link.terms if term not in changed)
    form = hash((link.origin, link.path, *rest, frozenset(name for name, _ in changed)))
    name, value = max(changed, key=lambda term: len(term[1]))
    return Variation(name, value, form)


def _variation_in_path(link: Address, page: Address) -> Variation | None:
    for position, (own, other) in enumerate(zip(link.segments, page.segments, strict=False)):
        if own != other and _TOKEN.fullmatch(own) and _TOKEN.fullmatch(other):
            form = hash((link.origin, *link.segments[:position], None, *link.segments[position + 1 :], *link.terms))
            return Variation(IN_PATH, own, form)
    return None


def forms_by_filter(address: Address) -> dict[str, int]:
    """By each filter's name, give what is the same for the URLs that differ only in its value."""
    return {
        name: hash((address.origin, address.path, name, *sorted(term for term in address.terms if term[0] != name)))
        for name, _ in address.filters
    }


class Novelty:
    """It is made from finished levels alone, so every closer of a round has the same. Hashes keep it small."""

    def __init__(self) -> None:
        # Of the variations and combinations that were requested.
        self.forms: set[int] = set()
        # The places of the pages that were variations of an earlier one.
        self.repeats: set[int] = set()
        self._read_to = 0
        self._first_places: dict[int, int] = {}
        # How near the start of a URL each word of a section has stood.
        self._positions: dict[int, int] = {}
        self._urls_with_terms: dict[int | None, str] = {}
        # The text of the first page of each form that `forms_by_filter` gives.
        self._first_texts: dict[int, str | None] = {}
        # By origin, parameter and whether they had another text, the later pages of those forms.
        self._other_values: Counter[tuple[str, str, bool]] = Counter()

    def catch_up(self, ledger: Ledger, end: int) -> None:
        for page in ledger.pages(self._read_to, end):
            if not (page.job.external or is_file(page.job.url)):
                self._take_in(page)
        self._read_to = end

    def is_original(self, page: Page) -> bool:
        """Whether no earlier page said the same."""
        return page.outcome.gist is not None and self._first_places.get(hash(page.outcome.gist)) == page.job.place

    def is_idle(self, origin: str, name: str) -> bool:
        """Whether a parameter has shown that it changes nothing, as one does that says where the visitor came from."""
        copies, originals = self._other_values[origin, name, False], self._other_values[origin, name, True]
        return copies >= _COPIES_OF_IDLE * (originals + 1)

    def combination_of(self, link: Address) -> int | None:
        """Give the form of a link that joins choices which the site has offered side by side, in whatever order."""
        section, words = link.section, _words_of(link)
        side_by_side = defaultdict(list)
        for position, word in enumerate(words):
            side_by_side["=" in word, self._positions.get(hash((section, word)), position)].append(word)
        for (is_in_query, _), choices in side_by_side.items():
            if len(choices) >= (_FEWEST_IN_QUERY if is_in_query else _FEWEST_IN_PATH):
                return hash((section, frozenset(words), *sorted(set(link.terms) - set(link.filters))))
        return None

    def _take_in(self, page: Page) -> None:
        job, address = page.job, Address.of(page.job.url)
        if page.outcome.gist:
            self._first_places.setdefault(hash(page.outcome.gist), job.place)
        combination = self.combination_of(address)
        if combination:
            self.forms.add(combination)
        for position, word in enumerate(_words_of(address)):
            key = hash((address.section, word))
            self._positions[key] = min(position, self._positions.get(key, position))
        for name, form in forms_by_filter(address).items():
            text = page.outcome.text_digest
            if text and form in self._first_texts:
                self._other_values[address.origin, name, text != self._first_texts[form]] += 1
            self._first_texts.setdefault(form, text)
            self.forms.add(form)
        if address.terms or any(map(_TOKEN.fullmatch, address.segments)):
            self._urls_with_terms[job.place] = job.url
        if job.parent in self._urls_with_terms:
            variation = variation_of(address, Address.of(self._urls_with_terms[job.parent]))
            if variation and variation.form in self.forms:
                self.repeats.add(job.place)
            elif variation:
                self.forms.add(variation.form)


def _words_of(address: Address) -> list[str]:
    """Give what follows the section."""
    in_path = [word for segment in address.segments[1:] for word in _JOINERS.split(segment.removesuffix(".html"))]
    return in_path + [f"{name}={value}" for name, value in address.filters]
