"""Notices as a baseline names them: `/about/ -> notice:missing-title`."""

import re

from spidey_project.options.baseline_file import ANY_PAGE, NO_PAGE, Entry
from spidey_project.processors.base import Notice
from spidey_project.reports.baseline.naming import Site

NOTICE = "notice:"
# These are about the URLs that their messages name, which a template brings to every new page.
_OF_NAMED_URLS = ("missing-alt", "mixed-content", "bad-canonical")
# These are about their first URL, and not about the pages that link to it.
_OF_FIRST_URL = ("permanent-redirect", "redirect-to-home", "redirect-chain")
_URL = re.compile(r"(?:https?|file)://\S+")


def notice_entries(notice: Notice, site: Site) -> list[Entry]:
    """Give the entries that accept a notice between them."""
    return [_entry(url, notice, site) for url in _subjects(notice)]


def unaccepted_notices(notices: list[Notice], listed: set[Entry], site: Site) -> list[Notice]:
    """A notice that is accepted in part stays whole, with what is new first."""
    left = []
    for notice in notices:
        new = {url for url in _subjects(notice) if _entry(url, notice, site) not in listed}
        if new and _entry(ANY_PAGE, notice, site) not in listed:
            left.append(notice._replace(urls=sorted(notice.urls, key=lambda url: url not in new)))
    return left


def _subjects(notice: Notice) -> list[str]:
    if notice.kind in _OF_FIRST_URL:
        return list(notice.urls[:1])
    named = _URL.findall(notice.message) if notice.kind in _OF_NAMED_URLS else []
    return named or list(notice.urls) or [NO_PAGE]


def _entry(url: str, notice: Notice, site: Site) -> Entry:
    return Entry(url if url == ANY_PAGE else site.page_name(url), site.name(NOTICE + notice.kind))
