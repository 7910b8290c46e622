"""A crawl's redirects as chains, and the notices on them."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from spidey_project.base.net.responses import is_success
from spidey_project.base.net.urls import host_of, names_login, origin_of, without_fragment
from spidey_project.base.wording import counted
from spidey_project.plan.outcomes import is_spelling
from spidey_project.processors.base import Notice, StoredCrawl
from spidey_project.processors.findings import Suggestion
from spidey_project.processors.site_audit.survey import Survey, Trait

_PERMANENT = (301, 308)
_HOME_PATH = re.compile(r"/((index|default|home)(\.\w+)?/?)?", re.IGNORECASE)
_SEPARATOR = re.compile(r"[/?&=]|\.html?\b")
# A part of a URL that picks a language or a version, or asks for one.
_CHOICE = re.compile(
    r"(ar|cs|da|de|el|en|es|fa|fi|fr|he|hi|hu|id|it|ja|ko|nb|nl|pl|pt|ro|ru|sv|th|tr|uk|vi|zh)([-_][a-z]{2,4})?(\..+)?"
    r"|v?\d+(\.(\d+|x))+|v\d+|\d{1,2}|latest|stable|current|dev"
    r"|(choose|select|pick)?[-_]?(lang|languages?|locales?|versions?|regions?|country)[-_]?(chooser|selector|select|picker)?"
)
# It keeps the work linear where many links lead into one long chain. A crawl follows no more than this either.
_MOST_HOPS = 20


class Hop(NamedTuple):
    target: str
    status: int | None
    is_own: bool
    # With its `#`, if it names one.
    fragment: str


class Chain(NamedTuple):
    # From its start to its end, or to where it was given up.
    urls: list[str]
    is_endless: bool

    @property
    def hops(self) -> int:
        return len(self.urls) - 1


class Answers:
    """What the crawl's URLs answered, external ones too."""

    def __init__(self, crawl: StoredCrawl) -> None:
        self.hops: dict[str, Hop] = {}
        # Where a folder's link spells a file in another way. No visitor is redirected there.
        self._spellings: dict[str, str] = {}
        self._statuses: dict[str, int | None] = {}
        for page in crawl.view.visits():
            job, outcome = page
            if is_spelling(page):
                self._spellings[job.url] = outcome.redirect_to
            elif outcome.location:
                fragment = outcome.location.removeprefix(outcome.redirect_to)
                self.hops[job.url] = Hop(outcome.redirect_to, outcome.status, not job.external, fragment)
            else:
                self._statuses[job.url] = outcome.status

    def status_of(self, url: str) -> int | None:
        return self._statuses.get(self.respelt(url))

    def respelt(self, url: str) -> str:
        return self._spellings.get(url, url)

    def chain_from(self, url: str) -> Chain:
        urls = [url]
        while urls[-1] in self.hops:
            if urls[-1] in urls[:-1] or len(urls) > _MOST_HOPS:
                return Chain(urls, is_endless=True)
            urls.append(self.hops[urls[-1]].target)
        return Chain(urls, is_endless=False)

    def chains(self, entrances: set[str]) -> Iterator[Chain]:
        """Give each chain once, and again from any of the `entrances` that lies within it."""
        passed: set[str] = set()
        for url in self.hops:
            if url in entrances or url not in passed:
                found = self.chain_from(url)
                passed.update(found.urls)
                yield found


def redirect_notices(
    chains: list[Chain], answers: Answers, survey: Survey, expected: dict[str, str]
) -> Iterator[Notice]:
    """Give a chain one notice at most, since one edit mends it. A loop or a dead end is a broken link already."""
    for each in chains:
        start, end = each.urls[0], each.urls[-1]
        if each.is_endless or answers.status_of(end) in (404, 410):
            continue
        is_own = answers.hops[start].is_own or start in expected
        linking = survey.by(Trait.LINK_TO_REDIRECT).get(start, [])
        if _falls_back_on_home(each, answers, is_own) and expected.get(start) != end:
            yield Notice("redirect-to-home", [start, *linking], f"{start} redirects to the home page {end}")
        elif is_own and each.hops > 1:
            yield Notice("redirect-chain", each.urls, f"{start} takes {each.hops} redirects to reach {end}")
        elif linking and answers.hops[start].status in _PERMANENT:
            pages = counted(len(linking), "page")
            message = f"replace {start} with {_replacement(each, answers)} on {pages}"
            if not suggestion_for(each, answers):
                message = f"{start} on {pages} redirects for good to a login, a home page, or one language or version"
            yield Notice("permanent-redirect", [start, *linking], message)


def suggestion_for(found: Chain, answers: Answers) -> Suggestion | None:
    """Give the end of a permanent redirect, unless that is where any visitor is sent, or only some."""
    start = found.urls[0]
    if (
        found.is_endless
        or answers.hops[start].status not in _PERMANENT
        or not is_success(answers.status_of(found.urls[-1]))
    ):
        return None
    replacement = _replacement(found, answers)
    end = without_fragment(replacement)
    gained = set(_SEPARATOR.split(end.lower().partition("://")[2])) - set(
        _SEPARATOR.split(start.lower().partition("://")[2])
    )
    is_gate = any(map(_CHOICE.fullmatch, gained)) or (names_login(end) and not names_login(start))
    if is_gate or _falls_back_on_home(found, answers, answers.hops[start].is_own):
        return None
    return Suggestion(replacement, "a permanent redirect", sure=True)


def _falls_back_on_home(found: Chain, answers: Answers, is_own: bool) -> bool:
    start, end = found.urls[0], found.urls[-1]
    # Elsewhere, a short link may well stand for another site's home page.
    if not is_own and host_of(start).removeprefix("www.") != host_of(end).removeprefix("www."):
        return False
    if _is_home(start.partition("?")[0]) or end.startswith(f"{start}/"):
        return False
    return _is_home(end) or end == answers.chain_from(f"{origin_of(end)}/").urls[-1]


def _is_home(url: str) -> bool:
    return _HOME_PATH.fullmatch(url.removeprefix(origin_of(url))) is not None


def _replacement(found: Chain, answers: Answers) -> str:
    """What follows a temporary redirect, such as a login form, is no address to link to."""
    hops = list(takewhile(lambda hop: hop.status in _PERMANENT, map(answers.hops.__getitem__, found.urls[:-1])))
    return found.urls[len(hops)] + next((hop.fragment for hop in reversed(hops) if hop.fragment), "")
