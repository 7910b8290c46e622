"""A report's findings, ready to be filtered and shown by link or by the page to edit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from spidey_project.processors.base import Notice
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.reports.arrangement import PageToEdit, Place, Spread, by_page
from spidey_project.reports.model import Report
from spidey_project.reports.text import searchable


class Wanted(NamedTuple):
    # As `searchable` gives it.
    text: str = ""
    # A verdict or a kind.
    kind: str = ""
    is_new: bool = False


class Match(NamedTuple):
    spread: Spread
    # Those of its places that the filter leaves.
    places: list[Place]
    is_whole: bool


class FindingList:
    """Whatever grows with the site is worked out here, once, and not for each request."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.by_url = {finding.url: finding for finding in report.findings}
        self.kinds = [kind for kind in report.finding_kinds if kind != "new"]
        self.accepted = set(report.acceptance.urls)
        self.notices: defaultdict[str, list[Notice]] = defaultdict(list)
        for notice in report.notices:
            for url in dict.fromkeys(notice.urls):
                self.notices[url].append(notice)
        self._spreads = [report.spread_of(finding) for finding in report.findings_by_urgency]
        self._pages = by_page(report.findings)
        self._own_texts = {id(finding): _text_of(finding) for finding in report.findings}
        self._places = {id(each): _once_per_source(each) for each in report.findings}
        self._texts = {id(each): _place_text(each) for finding in report.findings for each in finding.referrers}
        self._place_texts = {key: [self._text_at(each) for each in places] for key, places in self._places.items()}
        # The report keeps these for the page.
        _ = report.arrangement.crowded_pages, report.notice_groups

    def by_link(self, wanted: Wanted) -> Iterator[Match]:
        for spread in self._spreads:
            if self._is_of_kind(spread.finding, wanted):
                places = self.places(spread.finding, wanted.text)
                if places or self._mentions(spread.finding, wanted.text):
                    yield Match(spread, places, len(places) == len(self._places[id(spread.finding)]))

    def by_page(self, wanted: Wanted) -> Iterator[PageToEdit]:
        kept = {id(each.spread.finding) for each in self.by_link(wanted)}
        whole = {key for key in kept if wanted.text in self._own_texts[key]}
        for page in self._pages if kept else ():
            places = [
                place
                for place in page.places
                if id(place.finding) in whole or (id(place.finding) in kept and wanted.text in self._text_at(place))
            ]
            if places:
                yield PageToEdit(page.name, places)

    def places(self, finding: Finding, text: str) -> list[Place]:
        """Give the places that match, and after them the others if the link itself does."""
        every, texts = self._places[id(finding)], self._place_texts[id(finding)]
        if not text:
            return every
        places = [place for place, own in zip(every, texts, strict=True) if text in own]
        if self._mentions(finding, text):
            places += [place for place, own in zip(every, texts, strict=True) if text not in own]
        return places

    def _text_at(self, place: Place) -> str:
        return self._texts.get(id(place.referrer)) or _place_text(place.referrer)

    def _mentions(self, finding: Finding, text: str) -> bool:
        return text in self._own_texts[id(finding)]

    def _is_of_kind(self, finding: Finding, wanted: Wanted) -> bool:
        if wanted.is_new and not self.report.is_new(finding):
            return False
        return wanted.kind in ("", finding.verdict.verdict, finding.verdict.kind)


def _once_per_source(finding: Finding) -> list[Place]:
    """A template's link is one place to edit. The first page that has it stands for the others."""
    if not any(referrer.source for referrer in finding.referrers):
        return [Place(finding, referrer) for referrer in finding.referrers]
    alike = defaultdict(list)
    for number, referrer in enumerate(finding.referrers):
        alike[referrer.source or number].append(referrer)
    return [Place(finding, each[0], len(each), len({place.page for place in each})) for each in alike.values()]


def _text_of(finding: Finding) -> str:
    return searchable(f"{finding.url} {finding.verdict.verdict} {finding.reason}")


def _place_text(place: Referrer) -> str:
    return searchable(f"{place.name} {place.source.file if place.source else ''} {place.text} {place.href or ''}")
