"""Findings arranged so that the first things that people read are the edits that mend the most."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from spidey_project.base.wording import counted
from spidey_project.plan.folders import is_markdown
from spidey_project.processors.base import Notice
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.reports.text import address, with_addresses

START_URLS = "Start URLs"
# A link on this many pages is told once, and not under each of them.
_MANY_PAGES = 20
# A page with this many bad links is worth naming as the source of them.
_MANY_LINKS = 20
_FEWEST_TEMPLATE_PAGES = 5
# Nobody types one link into this many pages with the same text, or into this many places with any.
_SURELY_TEMPLATE_PAGES = 100
_SURELY_TEMPLATE_PLACES = 1000


class Place(NamedTuple):
    """One line to edit for one link, however many links of however many pages it makes."""

    finding: Finding
    # The first of them, as its source has it.
    referrer: Referrer
    times: int = 1
    pages: int = 1

    @property
    def in_words(self) -> str:
        """Say how often, if that is more than once."""
        if self.pages > 1:
            return f"on {counted(self.pages, 'page')}"
        return f"{self.times:,} times" if self.times > 1 else ""


def places_of(finding: Finding) -> list[Place]:
    alike = defaultdict(list)
    for referrer in finding.referrers or [Referrer(START_URLS)]:
        edited = referrer.at_source
        alike[edited.name, edited.line, edited.href].append(edited)
    return [Place(finding, each[0], len(each), len({place.page for place in each})) for each in alike.values()]


class Spread(NamedTuple):
    """How far one bad link has spread."""

    finding: Finding
    pages: int
    is_templated: bool

    @classmethod
    def of(cls, finding: Finding, site_pages: int) -> "Spread":
        pages = len({referrer.page for referrer in finding.referrers})
        return cls(finding, pages, pages >= _FEWEST_TEMPLATE_PAGES and _is_templated(finding, site_pages))

    @property
    def is_wide(self) -> bool:
        return self.is_templated or self.pages >= _MANY_PAGES

    @property
    def in_words(self) -> str:
        """For example, `1,451 places on 700 pages, probably in a shared template`."""
        places = len(self.finding.referrers)
        # Without the link checker, only the pages are known.
        has_places = places > self.pages or any(each.line or each.text for each in self.finding.referrers)
        text = counted(places, "place" if has_places else "page")
        if self.is_wide and has_places:
            text += f" on {counted(self.pages, 'page')}"
        lines = {each.source[:2] if each.source else None for each in self.finding.referrers}
        if places > len(lines) and None not in lines:
            text += f", from {counted(len(lines), 'line')} of the sources"
        elif self.is_templated:
            text += ", probably in a shared template"
        return text


@dataclass
class PageToEdit:
    # Its file, if it has one, or else its URL.
    name: str
    places: list[Place] = field(default_factory=list)

    @property
    def links(self) -> int:
        return len({place.finding.url for place in self.places})

    @property
    def broken_links(self) -> int:
        return len({place.finding.url for place in self.places if place.finding.is_broken})

    @property
    def is_crowded(self) -> bool:
        return self.name != START_URLS and self.links >= _MANY_LINKS

    @property
    def in_words(self) -> str:
        return self.links_in_words.replace("bad links", "bad links on one page")

    @property
    def links_in_words(self) -> str:
        """For example, `424 bad links, in 6,956 places`. A link is a URL, however often it stands on the page."""
        text = counted(self.links, "bad link")
        # A line of the sources is one place, however many pages it makes.
        places = sum(1 if place.referrer.source else place.times for place in self.places)
        if self.links < places:
            text += f", in {counted(places, 'place')}"
        return text

    def worst(self, most: int) -> list[Place]:
        """Choose broken links before unverified ones, and another link before a repeat. Give them by line."""
        firsts = {place.finding.url: place for place in reversed(self.places)}

        def rank(place: Place) -> tuple[bool, bool]:
            return not place.finding.is_broken, place is not firsts[place.finding.url]

        if len(self.places) <= most:
            return self.places
        return sorted(sorted(self.places, key=rank)[:most], key=_line)


@dataclass(frozen=True)
class Arrangement:
    """Every place of every finding, once: with its link if that is widespread, or else under its page."""

    widespread: list[Spread]
    pages: list[PageToEdit]

    @classmethod
    def of(cls, findings: Iterable[Finding], site_pages: int) -> "Arrangement":
        widespread, others = [], []
        for finding in findings:
            # A place whose source is known goes under that file.
            unsourced = [each for each in finding.referrers if not each.source]
            spread = Spread.of(replace(finding, referrers=unsourced), site_pages)
            if not spread.is_wide:
                others.append(finding)
                continue
            widespread.append(spread)
            if sourced := [each for each in finding.referrers if each.source]:
                others.append(replace(finding, referrers=sourced))
        widespread.sort(key=lambda spread: (not spread.finding.is_broken, -len(spread.finding.referrers)))
        return cls(widespread, by_page(others))

    @cached_property
    def crowded_pages(self) -> list[PageToEdit]:
        return [page for page in self.pages if page.is_crowded]

    @property
    def places_on_pages(self) -> int:
        return sum(len(page.places) for page in self.pages)


def _is_templated(finding: Finding, site_pages: int) -> bool:
    """Tell whether the link is in too many places, or too much alike in them, to have been typed in each."""
    # Markdown is what people type, so no template has been at it.
    places = [each for each in finding.referrers if not is_markdown(each.page)]
    if len(places) >= _SURELY_TEMPLATE_PLACES:
        return True
    by_text = Counter(text for _, text in {(each.page, each.text) for each in places})
    by_line = Counter((each.text, each.line) for each in set(places) if each.line)
    enough = max(_FEWEST_TEMPLATE_PAGES, min(site_pages / 2, _SURELY_TEMPLATE_PAGES))
    return max(by_text.values(), default=0) >= enough or max(by_line.values(), default=0) >= _MANY_PAGES


def by_page(findings: Iterable[Finding]) -> list[PageToEdit]:
    pages: dict[str, PageToEdit] = {}
    for finding in findings:
        for place in places_of(finding):
            pages.setdefault(place.referrer.name, PageToEdit(place.referrer.name)).places.append(place)
    for page in pages.values():
        page.places.sort(key=_line)
    return sorted(pages.values(), key=lambda page: (-page.broken_links, -page.links))


def fingerprints(places: Iterable[Place]) -> Iterator[str]:
    """Give a name for each that is the same in any checkout, and when lines are added above it."""
    seen: Counter[str] = Counter()
    for place in places:
        name = f"{place.referrer.name} {place.referrer.href or address(place.finding.url)} {place.finding.verdict.kind}"
        seen[name] += 1
        yield hashlib.sha256(f"{name} {seen[name]}".encode(errors="replace")).hexdigest()[:32]


def _line(place: Place) -> tuple[int, int]:
    return place.referrer.line or 0, place.referrer.column or 0


class NoticeGroup(NamedTuple):
    kind: str
    # Those with the most URLs come first.
    notices: list[Notice]

    @property
    def in_words(self) -> str:
        """One line that gives the first notice and counts the others."""
        _, urls, message = self.notices[0]
        line = with_addresses(message)
        if urls and urls[0] not in message.split():
            line += f" ({'first: ' if len(urls) > 1 else ''}{address(urls[0])})"
        if len(self.notices) > 1:
            line += f"; {len(self.notices) - 1:,} more of this kind"
        return line


def grouped(notices: Iterable[Notice]) -> list[NoticeGroup]:
    by_kind = defaultdict(list)
    for notice in notices:
        by_kind[notice.kind].append(notice)
    return [NoticeGroup(kind, sorted(each, key=lambda notice: -len(notice.urls))) for kind, each in by_kind.items()]
