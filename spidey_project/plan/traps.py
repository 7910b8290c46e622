"""The trap guard: it stops the links of a site that makes up new URLs without end.

Its main rule is an allowance for URLs that look made up and bring nothing new. It goes by finished pages and by
counts that travel with the frontier, so every closer of a round cuts the same links.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from spidey_project.plan.addresses import COUNTING_KEYS, RECORD_KEYS, Address
from spidey_project.plan.jobs import Frontier, Page
from spidey_project.plan.novelty import IN_PATH, Novelty, Variation, forms_by_filter, variation_of

# The allowances, of links from pages that bring nothing new.
MOST_EMPTY_DATES = 1000
MOST_COPIES = 300
MOST_TOKENS = 50
# A value this long is more likely a token than a choice.
_SHORTEST_TOKEN = 8
# What a page with news gives back, so that the gaps of a real archive never add up.
_REFUND = 30
# These hold whatever the pages say, since some say something else each time.
MOST_DATES = 10_000
MOST_FILTERED_PAGES = 300
# Both ways from a start, this is under 2,000 pages.
DEEPEST_COUNTING = 900
DEEPEST = 10_000
_MOST_COUNTS = 500
_MOST_TRAPS = 5

_MONTH = r"(?:0?[1-9]|1[0-2]|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_YEAR = r"(?<!\d)(?:19|20)\d\d"
_DATE = rf"{_YEAR}(?:[/-](?:w\d\d?|{_MONTH}(?:[/-][0-3]?\d)?)|[01]\d[0-3]\d)(?!\d)"
# An article's URL goes on after its date.
_ENDS_IN_DATE = re.compile(rf"{_DATE}(?:/(?:day|week|month|list|ical))?(?:\.\w+|/)?$", re.IGNORECASE)
_STARTS_WITH_DATE = re.compile(_DATE, re.IGNORECASE)
_CALENDAR_WORD = re.compile(r"(?<![a-z])(cal|calendars?|kalender|agenda|year|month|week|day|date)(?![a-z])", re.I)
# `ts` is a timestamp, and no plural of `t`.
_NUMBERS_PAGES = re.compile(rf"[/?&](?!ts)({'|'.join(COUNTING_KEYS)})s?[/=_-]?\d", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![a-z\d])-?\d+|\d+")
_DIGITS = re.compile(r"\d+")


class Trap(NamedTuple):
    reason: str
    example: str
    # A regular expression for `exclude`.
    pattern: str


class _Link(NamedTuple):
    """A new link, with the ways in which it looks made up."""

    address: Address
    # A pattern for its like, if both it and its page name a date.
    dates: str | None
    combination: int | None
    # Set if a URL that differs only in this was taken already.
    variation: Variation | None


class TrapGuard:
    def __init__(self, frontier: Frontier, novelty: Novelty) -> None:
        self._counts = Counter({name: count for name, count in frontier.trap_counts})  # noqa: C416
        self._traps = {pattern: Trap(reason, example, pattern) for reason, example, pattern in frontier.traps}
        self._novelty = novelty
        # Those of this level's links. The novelty learns of them only once they are fetched.
        self._forms: set[int] = set()

    def admits(self, urls: Sequence[str], page: Page, is_copy: Callable[[], bool]) -> list[bool]:
        """Judge a page's new links. `is_copy` tells whether it has the same body as the page that led there."""
        here = Address.of(page.job.url)
        is_dated = _date_pattern(here) is not None
        links = [self._link(Address.of(url), here, is_dated) for url in urls]
        idle = list(map(self._idle_parameter, links))
        fresh = [link for link, trap in zip(links, idle, strict=True) if not trap]
        has_news = self._novelty.is_original(page) or any(_leads_on(link, here) for link in fresh)
        # A page that differs from another only in a parameter, and yet has news, shows that the parameter matters.
        has_proof = has_news and page.job.place in self._novelty.repeats
        refunded = {_calendar_of(link.address) for link in links if link.dates and has_news}
        refunded |= {_parameter_of(link.address, link.variation) for link in links if link.variation and has_proof}
        for name in refunded & self._counts.keys():
            self._counts[name] = max(0, self._counts[name] - _REFUND)
        traps = [
            needless
            or self._endless_path(link.address, here, is_copy)
            or _nested_return(link.address)
            or self._calendar(link, has_news)
            or self._filters(link.address, here)
            or self._combination(link, has_news)
            or self._variation(link, has_news)
            or _endless_chain(link, here, page.job.depth + 1, has_news)
            for link, needless in zip(links, idle, strict=True)
        ]
        for trap in filter(None, traps):
            if len(self._traps) < _MOST_TRAPS:
                self._traps.setdefault(trap.pattern, trap)
        return [trap is None for trap in traps]

    def record_in(self, frontier: Frontier) -> Frontier:
        counts = [[name, count] for name, count in self._counts.most_common(_MOST_COUNTS)]
        return replace(frontier, trap_counts=counts, traps=[list(trap) for trap in self._traps.values()])

    def _link(self, link: Address, page: Address, is_dated: bool) -> _Link:
        variation = variation_of(link, page)
        if variation and not self._is_taken(variation.form):
            variation = None
        return _Link(link, _date_pattern(link) if is_dated else None, self._novelty.combination_of(link), variation)

    def _is_taken(self, form: int) -> bool:
        """Say whether a link of this form came before. From now on one did."""
        is_taken = form in self._forms or form in self._novelty.forms
        self._forms.add(form)
        return is_taken

    def _endless_path(self, link: Address, page: Address, is_copy: Callable[[], bool]) -> Trap | None:
        """A route that answers any path makes each relative link one folder deeper."""
        above, folders = page.folders, link.folders
        if link.origin != page.origin or len(folders) <= len(above) or folders[: len(above)] != above or not above:
            return None
        added = folders[len(above)]
        if above.count(added) >= 2 and not added.isdecimal():
            self._counts[f"folder {link.origin}/{added}"] = MOST_DATES
        # Once a name is known to repeat, it is not followed below any other that does.
        repeating = [name for name in (*above, added) if f"folder {link.origin}/{name}" in self._counts]
        if (len(repeating) > 1 and repeating[-1] == added) or is_copy():
            return Trap("paths that grow without end", link.url, _escape(f"/{above[-1]}/{added}/"))
        return None

    def _calendar(self, link: _Link, has_news: bool) -> Trap | None:
        if not link.dates:
            return None
        name = _calendar_of(link.address)
        if (not has_news and self._is_spent(name, MOST_EMPTY_DATES)) or self._is_spent(f"whole {name}", MOST_DATES):
            return Trap("a calendar without end", link.address.url, link.dates)
        return None

    def _filters(self, link: Address, page: Address) -> Trap | None:
        """A link combines filters if it keeps two of its page's and has more than two."""
        if len(link.terms) < 3 or (link.origin, link.path) != (page.origin, page.path):
            return None
        is_other_record = any(term[0].lower() in RECORD_KEYS and term not in page.terms for term in link.terms)
        filters, before = link.filters, page.filters
        if is_other_record or len(filters) < 3 or filters == before or sum(term in before for term in filters) < 2:
            return None
        if self._is_spent(f"filters {link.origin}{link.path}", MOST_FILTERED_PAGES):
            pattern = _escape(link.path) + r"\?(.*([&,|]|%2C|%7C)){2}"
            return Trap("filters that combine without end", link.url, pattern)
        return None

    def _combination(self, link: _Link, has_news: bool) -> Trap | None:
        if not link.combination or link.dates:
            return None
        address = link.address
        is_reordered = self._is_taken(link.combination)
        if (is_reordered or not has_news) and self._is_spent(f"choices {address.section}", MOST_COPIES):
            if address.filters:
                pattern = _escape(address.path) + r"\?"
            else:
                pattern = _escape(f"/{address.segments[0]}/") + "([^/+,~]+[/+,~]){2}."
            return Trap("filters that combine and bring nothing new", address.url, pattern)
        return None

    def _variation(self, link: _Link, has_news: bool) -> Trap | None:
        """A site may put a new session, the time or a random number into every link."""
        if not link.variation or link.dates:
            return None
        name, value, _ = link.variation
        allowance = MOST_TOKENS if len(value) >= _SHORTEST_TOKEN else MOST_COPIES
        counter = _parameter_of(link.address, link.variation)
        if self._counts[counter] > allowance if has_news else self._is_spent(counter, allowance):
            return _needless_values(name, link.address)
        return None

    def _idle_parameter(self, link: _Link) -> Trap | None:
        """One URL with it is enough for each page."""
        for name, form in forms_by_filter(link.address).items():
            if not link.dates and self._novelty.is_idle(link.address.origin, name) and self._is_taken(form):
                return _needless_values(name, link.address)
        return None

    def _is_spent(self, name: str, allowance: int) -> bool:
        self._counts[name] = min(self._counts[name], allowance) + 1
        return self._counts[name] > allowance


def _needless_values(name: str, link: Address) -> Trap:
    if name == IN_PATH:
        return Trap("tokens in the path that bring nothing new", link.url, r"/(?=[^/]*\d)[\w-]{8,}(/|$)")
    reason = f"values of {name} that bring nothing new (try --ignore-param {name})"
    return Trap(reason, link.url, f"[?&;]{_escape(name)}=")


def _leads_on(link: _Link, page: Address) -> bool:
    """Whether a link leads to another kind of page than its own, as a day's does to its articles."""
    address = link.address
    if link.dates or link.combination or link.variation or _only_counts(address, page):
        return False
    # A link to sign in or to share names the page that has it.
    return page.path == "/" or not any(unquote(page.path) in value for _, value in address.terms)


def _calendar_of(link: Address) -> str:
    return f"calendar {link.origin}/{_DIGITS.sub('N', link.section.removeprefix(link.origin)[1:])}"


def _parameter_of(link: Address, variation: Variation) -> str:
    return f"parameter {link.origin} {variation.name}"


def _date_pattern(address: Address) -> str | None:
    """A pattern for this URL and its like, if it names a date and nothing else."""
    if any(name.lower() in RECORD_KEYS for name, _ in address.terms) and not _CALENDAR_WORD.search(address.url):
        return None
    names = {name.lower() for name, _ in address.terms}
    in_calendar = _CALENDAR_WORD.search(address.path) is not None
    for name, value in address.terms:
        is_date_name = _CALENDAR_WORD.search(name) or (name in "ymd" and len(names & set("ymd")) > 1)
        is_number = value.lstrip("-")[:1].isdecimal() and name.lower() not in COUNTING_KEYS
        if _STARTS_WITH_DATE.match(value) or (is_number and (is_date_name or in_calendar)):
            return rf"{_numbered(address.path)}\?(.*&)?{_escape(name)}="
    if _ENDS_IN_DATE.search(address.path) or (in_calendar and re.search(r"/-?\d+/?$", address.path)):
        return _numbered(address.path)
    return None


def _nested_return(link: Address) -> Trap | None:
    """A login page that links to itself with its own URL as `next` nests that parameter without end."""
    for name, value in link.terms:
        separator = "(=|%(25)*3D)"
        inner = f"([?&]|%(25)*(3F|26)){_escape(name)}{separator}"
        if name in value and len(re.findall(inner, value)) >= 2:
            return Trap(f"URLs inside URLs (try --ignore-param {name})", link.url, f"{inner}.*{inner}")
    return None


def _endless_chain(link: _Link, page: Address, depth: int, has_news: bool) -> Trap | None:
    if depth <= DEEPEST_COUNTING:
        return None
    url = link.address.url
    is_idle = _only_counts(link.address, page) and not (has_news or link.dates or _NUMBERS_PAGES.search(url))
    if is_idle or depth > DEEPEST:
        return Trap(f"a chain of links over {depth - 1:,} deep", url, _numbered(url.removeprefix(link.address.origin)))
    return None


def _only_counts(link: Address, page: Address) -> bool:
    return _NUMBER.split(link.url) == _NUMBER.split(page.url)


def _numbered(text: str) -> str:
    """A pattern for `text` with any numbers."""
    return r"-?\d+".join(map(_escape, _NUMBER.split(text)))


def _escape(text: str) -> str:
    """Unlike `re.escape`, it leaves alone what needs no escape, so that people can read the pattern."""
    return re.sub(r"[.^$*+?{}()\[\]\\|]", r"\\\g<0>", text)
