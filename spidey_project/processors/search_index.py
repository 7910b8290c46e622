"""`search-index`: puts a crawl's pages into the search index. Its result lists their URLs."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from spidey_project.base.errors import SearchError
from spidey_project.base.net.responses import ContentType, HttpResponse
from spidey_project.base.wording import counted
from spidey_project.news.search.chunks import split_text
from spidey_project.news.search.language import detect_language
from spidey_project.options.values import language_code
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.monoids import list_monoid
from spidey_project.readers.documents import Part, document_of
from spidey_project.store import TEMPORARY_STORE, open_store
from spidey_project.store.base import Entries
from spidey_project.store.entries import CRAWLED, Entry, digest_of
from spidey_project.store.view import CrawlView

logger = logging.getLogger(__name__)

# A page's URL, title, language, text and canonical URL. A crawl that release 0.1.0 began has values without the last.
PageText = tuple[str, str, str, str, str]


class SearchIndex(Processor[list[Any]]):
    name = "search-index"
    monoid = list_monoid()
    has_plain_values = True
    document_parts = Part.TEXT

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    async def apply(self, url: str, response: HttpResponse) -> list[PageText]:
        document = document_of(response)
        if not (document.title or document.text):
            return []
        language = language_code(document.language)
        return [(url, document.title, language, document.text, document.canonical)]

    def review_values(self, values: Iterable[list[PageText]], crawl: StoredCrawl) -> Iterator[list[str]]:
        """Fold only the URLs, since a site's texts may not fit in memory."""
        for pages in values:
            yield [url for url, *_ in pages]

    def summarize_result(self, result: list[str], crawl: StoredCrawl) -> Summary:
        return Summary(f"{counted(len(result), 'page')} read for spidey search")

    def write_files(self, result: list[str], crawl: StoredCrawl) -> None:
        from spidey_project.news.search.service import Search, open_index

        # Not the crawl's own store, which in a replay is a temporary one.
        url = crawl.config.store or TEMPORARY_STORE
        with closing(open_store(url)) as store, closing(open_index(crawl.config.index, store, url)) as index:
            # Writing an old crawl's reports again must not bring back its old texts.
            if crawl.view.crawl.exit_code is None:
                _put_changed(store.entries, self._entries(crawl.view))
            try:
                Search(store, index).catch_up()
            except SearchError as error:
                logger.warning("%s. The pages wait in the store, and are indexed later.", error)

    def _entries(self, view: CrawlView) -> Iterator[Entry]:
        for _, pages in view.values(self.name):
            yield from (_entry(*page) for page in pages)
        for job, outcome in view.own_pages():
            if outcome.location or outcome.status in (404, 410):
                # An entry with no text leaves the index.
                yield _entry(job.url)


def _put_changed(stored: Entries, entries: Iterator[Entry]) -> None:
    while batch := list(islice(entries, 100)):
        before = stored.get([entry.key for entry in batch])
        stored.put([each for each in batch if each != before.get(each.key, _entry(each.url))])


def _entry(url: str, title: str = "", language: str = "", text: str = "", canonical: str = "") -> Entry:
    return Entry(
        url,
        title,
        content=text,
        language=language or detect_language(text),
        chunks=split_text(text),
        canonical=canonical,
        key=digest_of(CRAWLED, url),
        feed=CRAWLED,
    )
