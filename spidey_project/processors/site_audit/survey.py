"""The audit's monoid: what must be known of all pages at once. It holds no page's links or text."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from spidey_project.base.net.urls import without_fragment
from spidey_project.processors.monoids import Monoid


class PageFacts(NamedTuple):
    """What the audit stores of a page. It is stored by position, so a new field goes last."""

    url: str
    size: int | None = None
    # Each is a target, its text and its `rel`.
    links: Sequence[Sequence[str]] = ()
    # The parts of an https page that are loaded over http.
    insecure_parts: Sequence[str] = ()
    # Whether it is HTML that answered 2xx. Only such a page has the other facts.
    is_page: bool = False
    title: str = ""
    description: str = ""
    h1: str = ""
    language: str = ""
    words: int | None = None
    # Of the main text, if there is any.
    digest: str = ""
    canonicals: Sequence[str] = ()
    # A canonical that is no web address, as it was written.
    invalid_canonical: str = ""
    is_noindex: bool = False
    # Whether a refresh sends its visitors on.
    is_signpost: bool = False
    unnamed_images: Sequence[str] = ()


class Trait(Enum):
    """What pages are grouped by. Equal values meet in a dict, so no two pages are ever compared."""

    TITLE = auto()
    TEXT = auto()
    INSECURE_PARTS = auto()
    UNNAMED_IMAGES = auto()
    LINK_TO_REDIRECT = auto()


class Standing(NamedTuple):
    """What an HTML page tells a search engine of itself."""

    canonicals: tuple[str, ...]
    invalid_canonical: str
    is_noindex: bool
    is_signpost: bool


@dataclass
class Survey:
    pages: dict[str, Standing] = field(default_factory=dict)
    # How many other pages link to each URL.
    inlinks: Counter[str] = field(default_factory=Counter)
    # The URLs that have each value of each trait, in crawl order.
    groups: dict[Trait, dict[str, list[str]]] = field(default_factory=dict)

    def add(self, trait: Trait, value: str, urls: Iterable[str]) -> None:
        self.groups.setdefault(trait, {}).setdefault(value, []).extend(urls)

    def by(self, trait: Trait) -> dict[str, list[str]]:
        return self.groups.get(trait, {})


def targets_of(facts: PageFacts, respelt: Callable[[str], str]) -> list[str]:
    """Give the other URLs that a page links to, each once."""
    targets = dict.fromkeys(respelt(without_fragment(target)) for target, _, _ in facts.links)
    return [target for target in targets if target != facts.url]


def survey_of(facts: PageFacts, targets: list[str], redirecting: Container[str]) -> Survey:
    survey = Survey(inlinks=Counter(targets))
    for target in targets:
        # A canonical that redirects has a notice of its own.
        if target in redirecting and target not in facts.canonicals:
            survey.add(Trait.LINK_TO_REDIRECT, target, [facts.url])
    if facts.insecure_parts:
        survey.add(Trait.INSECURE_PARTS, _in_brief(list(facts.insecure_parts)), [facts.url])
    if facts.unnamed_images:
        survey.add(Trait.UNNAMED_IMAGES, _in_brief(list(facts.unnamed_images)), [facts.url])
    if facts.is_page:
        canonicals = tuple(facts.canonicals)
        survey.pages[facts.url] = Standing(canonicals, facts.invalid_canonical, facts.is_noindex, facts.is_signpost)
    if facts.is_page and not facts.is_signpost:
        survey.add(Trait.TITLE, facts.title, [facts.url])
        survey.add(Trait.TEXT, facts.digest, [facts.url])
    return survey


def _in_brief(urls: list[str], most: int = 3) -> str:
    listed = " and ".join(urls[:most])
    return f"{listed} and {len(urls) - most:,} more" if len(urls) > most else listed


def _merge(surveys: Iterable[Survey]) -> Survey:
    merged = Survey()
    for survey in surveys:
        merged.pages.update(survey.pages)
        merged.inlinks.update(survey.inlinks)
        for trait, groups in survey.groups.items():
            for value, urls in groups.items():
                merged.add(trait, value, urls)
    return merged


SURVEYS = Monoid(identity=Survey, combine=lambda a, b: _merge((a, b)), bulk=_merge)
