"""What a crawl with credentials learns about the links that may change something.

Names can't tell every action, so the first URL of each shape goes alone, and its answer speaks for the rest.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from spidey_project.plan.addresses import Address
from spidey_project.plan.jobs import UNSAFE_LINKS, Page, State
from spidey_project.plan.ledger import Ledger, Mention, page_at
from spidey_project.plan.unsafe import COMMANDS

# An error says nothing of a shape, so the next URL goes alone too, up to this many.
_MOST_TRIES = 3
# One action may be the only one of its family.
_ACTIONS_OF_A_FAMILY = 2
_DIGIT = re.compile(r"\d")


def shape_of(url: str) -> str:
    """Give the URL without what says which record is meant: its numbers or, if it has none, its middle and values."""
    address = Address.of(url)
    segments, terms = address.segments, dict(address.terms)
    if _DIGIT.search("".join([*segments, *terms.values()])):
        segments = ["*" if _DIGIT.search(each) else each for each in segments]
        terms = {name: "*" if _DIGIT.search(value) else value for name, value in terms.items()}
    else:
        segments[1:-1] = "*" * len(segments[1:-1])
        terms = {name: value if name.lower() in COMMANDS else "*" for name, value in terms.items()}
    return f"{address.origin} {segments} {sorted(terms.items())}"


def family_of(url: str) -> str:
    """Give a wider shape, which also leaves out the words that may name a record: /zap/ann, /users/ann/7/zap."""
    address = Address.of(url)
    segments = ["*" if _DIGIT.search(each) else each for each in address.segments]
    end = len(segments) if len(segments) == 2 else -1
    segments[1:end] = "*" * len(segments[1:end])
    terms = {(name, value if name.lower() in COMMANDS else "*") for name, value in address.terms}
    return f"family {address.origin} {segments} {sorted(terms)}"


class Caution:
    """It is made from finished levels alone, so every closer of a round has the same."""

    def __init__(self) -> None:
        # By shape or family, a URL of it that answered as an action does.
        self._actions: dict[str, str] = {}
        self._actions_of_family: Counter[str] = Counter()
        self._marked: set[str] = set()
        self._tries: Counter[str] = Counter()
        self._read_to = 0

    def catch_up(self, ledger: Ledger, end: int) -> None:
        for _, urls in ledger.lines(UNSAFE_LINKS, self._read_to, end):
            self._marked.update(urls)
        for _, chain in groupby(ledger.pages(self._read_to, end), key=lambda page: page.job.slot):
            self._take_in(list(chain), ledger)
        self._read_to = end

    def forbids(self, url: str) -> bool:
        return url in self._marked or self.action_like(url) is not None

    def action_like(self, url: str) -> str | None:
        """Give the URL whose answer speaks against this one."""
        if not self._actions:
            return None
        return self._actions.get(shape_of(url)) or self._actions.get(family_of(url))

    def is_new(self, shape: str) -> bool:
        return self._tries[shape] < _MOST_TRIES

    def _take_in(self, chain: list[Page], ledger: Ledger) -> None:
        first = chain[0].job
        shape, family = shape_of(first.url), family_of(first.url)
        if first.external or not (self.is_new(shape) or self.is_new(family)):
            return
        if first.parent is not None and any(_answers_as_action(page, first.parent, ledger) for page in chain):
            self._take_action(first.url, shape, family)
            return
        last = chain[-1].outcome
        has_answered = last.state is State.REDIRECTED or (last.state is State.FETCHED and (last.status or 0) < 400)
        for each in (shape, family):
            self._tries[each] += _MOST_TRIES if has_answered else 1

    def _take_action(self, url: str, shape: str, family: str) -> None:
        if self.is_new(shape):
            self._actions.setdefault(shape, url)
        self._actions_of_family[family] += self.is_new(family)
        if self._actions_of_family[family] >= _ACTIONS_OF_A_FAMILY:
            self._actions.setdefault(family, url)


class Probing:
    """Lets one URL of each new shape and family into a level, and holds back the others."""

    def __init__(self, caution: Caution) -> None:
        self.has_held = False
        self._caution = caution
        self._probed: set[str] = set()

    def sift(self, batches: Iterable[list[Mention]]) -> Iterator[list[Mention]]:
        return (list(filter(self._may_go, batch)) for batch in batches)

    def _may_go(self, mention: Mention) -> bool:
        shapes = shape_of(mention.url), family_of(mention.url)
        if not self._probed.isdisjoint(shapes):
            self.has_held = True
            return False
        self._probed.update(filter(self._caution.is_new, shapes))
        return True


def _answers_as_action(page: Page, linking_place: int, ledger: Ledger) -> bool:
    """An action has nothing to show, so it says so, or sends the visitor back."""
    if page.outcome.status in (204, 205, 303):
        return True
    if page.outcome.status not in (302, 307):
        return False
    here, target = Address.of(page.job.url), Address.of(page.outcome.redirect_to)
    if target.origin != here.origin:
        return False
    if target.segments == here.segments:
        return len(target.terms) < len(here.terms)
    is_above = target.segments == here.segments[: len(target.segments)]
    # It leaves its record for a page that shows a message. A login would be told where to come back to.
    numbers = set(filter(_DIGIT.search, here.segments))
    has_message = any("/" not in value for _, value in target.terms) and numbers and numbers.isdisjoint(target.segments)
    return is_above or bool(has_message) or target.path == Address.of(page_at(ledger, linking_place).job.url).path
