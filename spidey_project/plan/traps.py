"""The trap guard: it stops the links of a site that makes up new URLs without end.

It judges a link by the URLs of the link and of its page, by that page's digest, and by counts that travel
with the frontier. So every closer of a round cuts the same links.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from spidey_project.net.urls import origin_of
from spidey_project.plan.jobs import Frontier

# For each section of a site, and for each path.
MOST_CALENDAR_PAGES = 1000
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
_SESSION_KEY = re.compile(r"sid|(php|j)?sess(ion)?_?(id)?", re.IGNORECASE)
_SHORTEST_SESSION = 16
_CACHE_BUSTER = re.compile(r"_|_ts?|r(a?nd|andom)|no_?cache|cache_?bust(er)?|cb|nonce", re.IGNORECASE)
_SHORTEST_CACHE_BUSTER = 6
_RECORD_KEYS = frozenset({"id", "p", "pid", "t", "title", "post", "article", "item", "itemid", "page_id", "product"})
_PAGING_KEYS = frozenset({"page", "paged", "pg", "start", "offset"})
# `ts` is a timestamp, and no plural of `t`.
_NUMBERS_PAGES = re.compile(rf"[/?&](?!ts)({'|'.join(_RECORD_KEYS | _PAGING_KEYS)})s?[/=_-]?\d", re.IGNORECASE)
_PATH_SESSION = re.compile(r";(\w+)=([^;/]+)")
_DIGITS = re.compile(r"\d+")


class Trap(NamedTuple):
    reason: str
    example: str
    # A regular expression for `exclude`.
    pattern: str


class Address(NamedTuple):
    url: str
    origin: str
    path: str
    # The query's names and values. A value that is a list gives a term for each of its items.
    terms: list[tuple[str, str]]

    @classmethod
    def of(cls, url: str) -> "Address":
        origin = origin_of(url)
        path, _, query = url.removeprefix(origin).partition("?")
        terms = []
        for term in filter(None, query.split("&")):
            name, _, value = term.partition("=")
            terms += [(name, item) for item in re.split("[,|]", unquote(value))]
        return cls(url, origin, path, terms)

    @property
    def folders(self) -> list[str]:
        return self.path.split("/")[1:-1]

    @property
    def filters(self) -> list[tuple[str, str]]:
        """The terms that say neither which record nor which page of a list is meant."""
        return [term for term in self.terms if term[0].lower() not in _RECORD_KEYS | _PAGING_KEYS]


class TrapGuard:
    def __init__(self, frontier: Frontier) -> None:
        self._counts = Counter({name: count for name, count in frontier.trap_counts})  # noqa: C416
        self._traps = {pattern: Trap(reason, example, pattern) for reason, example, pattern in frontier.traps}

    def admits(self, url: str, page_url: str, depth: int, is_copy: Callable[[], bool]) -> bool:
        """Judge a new link. `is_copy` tells whether its page has the same body as the page that led there."""
        link, page = Address.of(url), Address.of(page_url)
        trap = (
            self._endless_path(link, page, is_copy)
            or _new_session(link, page)
            or _new_session_in_path(link, page)
            or _new_cache_buster(link, page)
            or _nested_return(link)
            or self._calendar(link, page)
            or self._filters(link, page)
            or _endless_chain(link, page, depth)
        )
        if trap and len(self._traps) < _MOST_TRAPS:
            self._traps.setdefault(trap.pattern, trap)
        return trap is None

    def record_in(self, frontier: Frontier) -> Frontier:
        counts = [[name, count] for name, count in self._counts.most_common(_MOST_COUNTS)]
        return replace(frontier, trap_counts=counts, traps=[list(trap) for trap in self._traps.values()])

    def _endless_path(self, link: Address, page: Address, is_copy: Callable[[], bool]) -> Trap | None:
        """A route that answers any path makes each relative link one folder deeper."""
        above, folders = page.folders, link.folders
        if link.origin != page.origin or len(folders) <= len(above) or folders[: len(above)] != above or not above:
            return None
        added = folders[len(above)]
        if above.count(added) >= 2 and not added.isdecimal():
            self._counts[f"folder {link.origin}/{added}"] = MOST_CALENDAR_PAGES
        # Once a name is known to repeat, it is not followed below any other that does.
        repeating = [name for name in (*above, added) if f"folder {link.origin}/{name}" in self._counts]
        if (len(repeating) > 1 and repeating[-1] == added) or is_copy():
            return Trap("paths that grow without end", link.url, _escape(f"/{above[-1]}/{added}/"))
        return None

    def _calendar(self, link: Address, page: Address) -> Trap | None:
        pattern = _date_pattern(link)
        if not (pattern and _date_pattern(page)):
            return None
        section = _DIGITS.sub("N", link.path.split("/")[1])
        if self._is_spent(f"calendar {link.origin}/{section}", MOST_CALENDAR_PAGES):
            return Trap("a calendar without end", link.url, pattern)
        return None

    def _filters(self, link: Address, page: Address) -> Trap | None:
        """A link combines filters if it keeps two of its page's and has more than two."""
        if len(link.terms) < 3 or (link.origin, link.path) != (page.origin, page.path):
            return None
        is_other_record = any(term[0].lower() in _RECORD_KEYS and term not in page.terms for term in link.terms)
        filters, before = link.filters, page.filters
        if is_other_record or len(filters) < 3 or filters == before or sum(term in before for term in filters) < 2:
            return None
        if self._is_spent(f"filters {link.origin}{link.path}", MOST_FILTERED_PAGES):
            pattern = _escape(link.path) + r"\?(.*([&,|]|%2C|%7C)){2}"
            return Trap("filters that combine without end", link.url, pattern)
        return None

    def _is_spent(self, name: str, allowance: int) -> bool:
        self._counts[name] = min(self._counts[name], allowance) + 1
        return self._counts[name] > allowance


def _date_pattern(address: Address) -> str | None:
    """A pattern for this URL and its like, if it names a date and nothing else."""
    if any(name.lower() in _RECORD_KEYS for name, _ in address.terms) and not _CALENDAR_WORD.search(address.url):
        return None
    names = {name.lower() for name, _ in address.terms}
    in_calendar = _CALENDAR_WORD.search(address.path) is not None
    for name, value in address.terms:
        is_date_name = _CALENDAR_WORD.search(name) or (name in "ymd" and len(names & set("ymd")) > 1)
        is_number = value.lstrip("-")[:1].isdecimal() and name.lower() not in _RECORD_KEYS | _PAGING_KEYS
        if _STARTS_WITH_DATE.match(value) or (is_number and (is_date_name or in_calendar)):
            return rf"{_numbered(address.path)}\?(.*&)?{_escape(name)}="
    if _ENDS_IN_DATE.search(address.path) or (in_calendar and re.search(r"/-?\d+/?$", address.path)):
        return _numbered(address.path)
    return None


def _new_session(link: Address, page: Address) -> Trap | None:
    """A site that can set no cookie may put a new session into every link."""
    sessions = {name: value for name, value in page.terms if _SESSION_KEY.fullmatch(name)}
    for name, value in link.terms:
        if len(value) >= _SHORTEST_SESSION and sessions.get(name, value) != value:
            reason = f"a new session in every link (try --ignore-param {name})"
            return Trap(reason, link.url, f"[?&]{_escape(name)}=")
    return None


def _new_session_in_path(link: Address, page: Address) -> Trap | None:
    """Java's servers write it as `;jsessionid=...`."""
    sessions = {name: value for name, value in _PATH_SESSION.findall(page.path) if _SESSION_KEY.fullmatch(name)}
    for name, value in _PATH_SESSION.findall(link.path):
        if len(value) >= _SHORTEST_SESSION and sessions.get(name, value) != value:
            return Trap("a new session in every link", link.url, f";{name}=")
    return None


def _new_cache_buster(link: Address, page: Address) -> Trap | None:
    """A site may put the time or a random number into every link, to get past caches."""
    busters = {name: value for name, value in page.terms if _CACHE_BUSTER.fullmatch(name)}
    for name, value in link.terms:
        if len(value) >= _SHORTEST_CACHE_BUSTER and busters.get(name, value) != value:
            return Trap(f"a new value in every link (try --ignore-param {name})", link.url, f"[?&]{_escape(name)}=")
    return None


def _nested_return(link: Address) -> Trap | None:
    """A login page that links to itself with its own URL as `next` nests that parameter without end."""
    for name, value in link.terms:
        separator = "(=|%(25)*3D)"
        inner = f"([?&]|%(25)*(3F|26)){_escape(name)}{separator}"
        if name in value and len(re.findall(inner, value)) >= 2:
            return Trap(f"URLs inside URLs (try --ignore-param {name})", link.url, f"{inner}.*{inner}")
    return None


def _endless_chain(link: Address, page: Address, depth: int) -> Trap | None:
    if depth <= DEEPEST_COUNTING:
        return None
    pattern = _numbered(link.url.removeprefix(link.origin))
    only_counts = pattern == _numbered(page.url.removeprefix(page.origin)) and not _NUMBERS_PAGES.search(link.url)
    if only_counts or depth > DEEPEST:
        return Trap(f"a chain of links over {depth - 1:,} deep", link.url, pattern)
    return None


def _numbered(text: str) -> str:
    """A pattern for `text` with any numbers."""
    return r"-?\d+".join(map(_escape, re.split(r"(?<![a-z\d])-?\d+|\d+", text)))


def _escape(text: str) -> str:
    """Unlike `re.escape`, it leaves alone what needs no escape, so that people can read the pattern."""
    return re.sub(r"[.^$*+?{}()\[\]\\|]", r"\\\g<0>", text)
