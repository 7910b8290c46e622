"""`search-index`: puts a crawl's pages into the search index. Its result lists their URLs."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from spidey_project.errors import SearchError
from spidey_project.net.responses import ContentType, HttpResponse
from spidey_project.options.config import SpideyConfig
from spidey_project.options.values import language_code
from spidey_project.processors.base import BuiltinProcessor
from spidey_project.processors.monoids import list_monoid
from spidey_project.readers.documents import Part, document_of
from spidey_project.search.chunks import split_text
from spidey_project.store import TEMPORARY_STORE
from spidey_project.store.entries import CRAWLED, Entry, digest_of
from spidey_project.store.view import CrawlView

logger = logging.getLogger(__name__)

# A page's URL, title, language and text.
PageText = tuple[str, str, str, str]


class SearchIndex(BuiltinProcessor[list[PageText]]):
    name = "search-index"
    monoid = list_monoid()
    parts = Part.TEXT

    def wants_body(self, content_type: ContentType) -> bool:
        return content_type == "text/plain"

    async def apply(self, url: str, response: HttpResponse) -> list[PageText]:
        document = document_of(response)
        language = language_code(document.language or response.headers.get("content-language"))
        return [(url, document.title, language, document.text)] if document.title or document.text else []

    def conclude(self, values: Iterable[list[PageText]], view: CrawlView) -> list[str]:
        return [page[0] for pages in values for page in pages]

    def deliver(self, view: CrawlView, config: SpideyConfig) -> None:
        from spidey_project.search.service import Search, open_index

        # Writing an old crawl's reports again must not bring back its old texts.
        entries = self._entries(view) if view.crawl.exit_code is None else iter(())
        while batch := list(islice(entries, 100)):
            stored = view.store.entries.get([entry.key for entry in batch])
            changed = [each for each in batch if each != stored.get(each.key, _entry(each.url))]
            view.store.entries.put(changed)
        with closing(open_index(config.index, view.store, config.store or TEMPORARY_STORE)) as index:
            try:
                Search(view.store, index).catch_up()
            except SearchError as error:
                logger.warning("%s. The pages wait in the store, and are indexed later.", error)

    def _entries(self, view: CrawlView) -> Iterator[Entry]:
        yield from (_entry(*page) for _, pages in view.values(self.name) for page in pages)
        # An entry with no text leaves the index.
        gone = (job.url for job, outcome in view.own_pages() if outcome.location or outcome.status in (404, 410))
        yield from map(_entry, gone)


def _entry(url: str, title: str = "", language: str = "", text: str = "") -> Entry:
    key = digest_of(CRAWLED, url)
    return Entry(url, title, content=text, language=language, chunks=split_text(text), key=key, feed=CRAWLED)
