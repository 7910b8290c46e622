"""Notices as reports show them: by kind."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from spidey_project.processors.base import Notice
from spidey_project.reports.text import address, with_addresses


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
