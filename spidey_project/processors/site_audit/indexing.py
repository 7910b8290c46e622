"""Which pages a search engine would list, and under which URL."""

import re

from spidey_project.base.net.urls import is_file
from spidey_project.processors.site_audit.redirects import Answers
from spidey_project.processors.site_audit.survey import Standing

_INDEX_FILE = re.compile(r"(?<=/)index\.(html?|php)$")
# A host shows it with the status 404, though it is a file like any other.
_ERROR_PAGE = re.compile(r"/404(\.html?|/|/index\.html)$")
# These turn a robot away, and say nothing of the page.
_REFUSALS = (401, 403, 429)


def without_index_file(url: str) -> str:
    return _INDEX_FILE.sub("", url)


class Indexing:
    def __init__(self, pages: dict[str, Standing], answers: Answers, *, knows_address: bool) -> None:
        """`knows_address` is false for a folder that does not say where it will be served."""
        self.pages = pages
        self._answers = answers
        self._knows_address = knows_address

    def identity(self, url: str) -> str:
        """Give what is equal for pages that name one canonical, and for a folder and its index file."""
        return without_index_file(self._canonical(url))

    def is_hidden(self, url: str) -> bool:
        """Whether a search engine is kept from the page, so that it is no rival to another."""
        return self.pages[url].is_noindex or _ERROR_PAGE.search(url) is not None

    def is_indexable(self, url: str) -> bool:
        page = self.pages.get(url)
        if page is None or page.is_signpost or self.is_hidden(url):
            return False
        if is_file(url) and not self._knows_address and not is_file(self._canonical(url)):
            # The canonical may well be this very file.
            return True
        return self.identity(url) == without_index_file(url)

    def canonical_fault(self, url: str) -> str | None:
        """Say what is wrong with the page's canonical, in words that are the same for pages with the same fault."""
        page = self.pages[url]
        if page.invalid_canonical:
            return "a canonical that is no http or https URL"
        if len(page.canonicals) > 1:
            return "several canonicals that differ"
        target = self._canonical(url)
        fault = self._fault_of_target(target) if target != url else None
        return f"the canonical {target} which {fault}" if fault else None

    def _fault_of_target(self, target: str) -> str | None:
        status = self._answers.status_of(target)
        if target in self._answers.hops:
            return f"redirects to {self._answers.hops[target].target}"
        if status and status >= 400 and status not in _REFUSALS:
            return f"answers {status}"
        if target not in self.pages:
            return None
        if self.pages[target].is_noindex:
            return "is noindex"
        return None if self.is_indexable(target) else "points on to another page"

    def _canonical(self, url: str) -> str:
        """A search engine ignores canonicals that contradict each other."""
        canonicals = self.pages[url].canonicals
        return self._answers.respelt(canonicals[0]) if len(canonicals) == 1 else url
