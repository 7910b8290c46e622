"""A URL in the parts by which the planner compares it with others."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from spidey_project.base.net.urls import origin_of

RECORD_KEYS = frozenset({"id", "p", "pid", "t", "title", "post", "article", "item", "itemid", "page_id", "product"})
PAGING_KEYS = frozenset({"page", "paged", "pg", "start", "offset"})
COUNTING_KEYS = RECORD_KEYS | PAGING_KEYS
# Java's servers write a session as `;jsessionid=...`.
_PATH_TERM = re.compile(r";(\w+=[^;/]*)")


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
        for term in filter(None, [*_PATH_TERM.findall(path), *query.split("&")]):
            name, _, value = term.partition("=")
            terms += [(name, item) for item in re.split("[,|]", unquote(value))]
        return cls(url, origin, _PATH_TERM.sub("", path), terms)

    @property
    def folders(self) -> list[str]:
        return self.path.split("/")[1:-1]

    @property
    def segments(self) -> list[str]:
        return [segment for segment in self.path.split("/") if segment]

    @property
    def section(self) -> str:
        """The site and the first segment of the path."""
        return f"{self.origin}/{self.path[1:].partition('/')[0]}"

    @property
    def filters(self) -> list[tuple[str, str]]:
        """The terms that say neither which record nor which page of a list is meant."""
        return [term for term in self.terms if term[0].lower() not in COUNTING_KEYS]
