"""A report's findings, ready to be filtered and shown by link or by the page to edit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from spidey_project.processors.base import Notice
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.reports.arrangement import PageToEdit, Spread, by_page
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
    places: list[Referrer]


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
        self._place_texts = {id(each): list(map(_place_text, each.referrers)) for each in report.findings}
        # The report keeps these for the page.
        _ = report.arrangement.crowded_pages, report.notice_groups

    def by_link(self, wanted: Wanted) -> Iterator[Match]:
        for spread in self._spreads:
            if self._is_of_kind(spread.finding, wanted):
                places = self.places(spread.finding, wanted.text)
                if places or self._mentions(spread.finding, wanted.text):
                    yield Match(spread, places)

    def by_page(self, wanted: Wanted) -> Iterator[PageToEdit]:
        kept = {id(each.spread.finding) for each in self.by_link(wanted)}
        whole = {key for key in kept if wanted.text in self._own_texts[key]}
        for page in self._pages if kept else ():
            places = [
                place
                for place in page.places
                if id(place.finding) in whole or (id(place.finding) in kept and wanted.text in _place_text(place[1]))
            ]
            if places:
                yield PageToEdit(page.name, places)

    def places(self, finding: Finding, text: str) -> list[Referrer]:
        """Give the places that match, and after them the others if the link itself does."""
        if not text:
            return finding.referrers
        texts = self._place_texts[id(finding)]
        places = [place for place, own in zip(finding.referrers, texts, strict=True) if text in own]
        if self._mentions(finding, text):
            places += [place for place, own in zip(finding.referrers, texts, strict=True) if text not in own]
        return places

    def _mentions(self, finding: Finding, text: str) -> bool:
        return text in self._own_texts[id(finding)]

    def _is_of_kind(self, finding: Finding, wanted: Wanted) -> bool:
        if wanted.is_new and not self.report.is_new(finding):
            return False
        return wanted.kind in ("", finding.verdict.verdict, finding.verdict.kind)


def _text_of(finding: Finding) -> str:
    return searchable(f"{finding.url} {finding.verdict.verdict} {finding.reason}")


def _place_text(place: Referrer) -> str:
    return searchable(f"{place.name} {place.source.file if place.source else ''} {place.text} {place.href or ''}")
