"""The steps of `site-audit`."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from spidey_project.base.files import write_atomically
from spidey_project.base.net.responses import ContentType, HttpResponse
from spidey_project.base.net.urls import is_file, origin_of
from spidey_project.base.spreadsheets import csv_file
from spidey_project.base.wording import counted
from spidey_project.options.config import SITE_AUDIT, SpideyConfig
from spidey_project.plan.folders import Folders
from spidey_project.processors.base import Notice, Processor, StoredCrawl, Summary
from spidey_project.processors.findings import Suggestion
from spidey_project.processors.site_audit import notices
from spidey_project.processors.site_audit.indexing import Indexing, without_index_file
from spidey_project.processors.site_audit.redirects import Answers, Chain, redirect_notices, suggestion_for
from spidey_project.processors.site_audit.sitemap import sitemap_contents
from spidey_project.processors.site_audit.survey import (
    SURVEYS,
    PageFacts,
    Survey,
    survey_of,
    targets_of,
)
from spidey_project.processors.site_audit.tables import Tables
from spidey_project.readers.documents import Part, document_of, size_of
from spidey_project.readers.words import only_words


class Audit(NamedTuple):
    """The notices, and what the files need besides the stored pages."""

    notices: list[Notice]
    indexing: Indexing
    inlinks: Counter[str]
    answers: Answers
    chains: list[Chain]

    @property
    def replacements(self) -> dict[str, Suggestion]:
        """What to link to in place of each URL that redirects for good."""
        found = {chain.urls[0]: suggestion_for(chain, self.answers) for chain in self.chains}
        return {url: suggestion for url, suggestion in found.items() if suggestion}


class SiteAudit(Processor[Any]):
    """A page's value is its facts and links. What other pages need to know of those is folded into a Survey."""

    name = SITE_AUDIT
    monoid = SURVEYS
    has_plain_values = True
    is_repeatable = True
    document_parts = Part.REFERENCES | Part.MARKUP

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    async def apply(self, url: str, response: HttpResponse) -> list[PageFacts]:
        document = document_of(response)
        links = [(each.url, each.text, each.rel.lower()) for each in document.references]
        facts = PageFacts(url, _size(response), links, document.markup.insecure_parts)
        if not (response.is_success and response.content_type.is_html):
            return [facts]
        text = " ".join(document.text.split())
        return [
            facts._replace(
                is_page=True,
                title=document.title,
                language=document.language,
                words=len(only_words(text).split()),
                digest=hashlib.blake2b(text.encode(), digest_size=12).hexdigest() if text else "",
                **document.markup._asdict(),
            )
        ]

    def review_values(self, values: Iterable[list[Any]], crawl: StoredCrawl) -> Iterator[Survey]:
        answers = Answers(crawl)
        for facts in _facts(values):
            yield survey_of(facts, targets_of(facts, answers.respelt), answers.hops)

    def finish_result(self, folded: Survey, crawl: StoredCrawl) -> Audit:
        config, answers = crawl.config, Answers(crawl)
        expected = config.expected_redirects
        chains = list(answers.chains({*folded.inlinks, *config.url, *expected}))
        indexing = Indexing(folded.pages, answers, knows_address=bool(config.base_url))
        found = [
            *notices.content_notices(folded, indexing),
            *sorted(redirect_notices(chains, answers, folded, expected), key=lambda notice: notice.kind),
            *notices.canonical_notices(indexing),
        ]
        if crawl.sitemap:
            found += notices.sitemap_notices(crawl.sitemap, folded)
        found += notices.markup_notices(folded)
        return Audit(found, indexing, folded.inlinks, answers, chains)

    def encode_result(self, result: Audit) -> list[dict[str, Any]]:
        replacements = {url: suggestion._asdict() for url, suggestion in result.replacements.items()}
        return [
            notice._asdict() | ({"suggestion": replacements.get(notice.urls[0])} if "redirect" in notice.kind else {})
            for notice in result.notices
        ]

    def list_notices(self, result: Audit, crawl: StoredCrawl) -> list[Notice]:
        return result.notices

    def summarize_result(self, result: Audit, crawl: StoredCrawl) -> Summary:
        indexable = sum(map(result.indexing.is_indexable, result.indexing.pages))
        line = f"Audit: {counted(len(result.notices), 'notice')}, {counted(indexable, 'indexable page')}"
        if not _site_root(crawl.config, result.answers):
            line += "; sitemap.xml needs --base-url"
        return Summary(line)

    def reserve_files(self, result: Audit, crawl: StoredCrawl) -> list[str]:
        return ["pages.csv", "links.csv", "redirects.csv", *_sitemaps(result, crawl.config)]

    def write_files(self, result: Audit, crawl: StoredCrawl) -> None:
        if not crawl.config.output_dir:
            return
        folder, values, tables = Path(crawl.config.output_dir), crawl.values(self), Tables(crawl, result.answers)
        write_atomically(
            folder / "pages.csv", csv_file(tables.page_rows(_facts(values), result.indexing, result.inlinks))
        )
        write_atomically(folder / "links.csv", csv_file(tables.link_rows(_facts(values))))
        write_atomically(folder / "redirects.csv", csv_file(tables.redirect_rows(result.chains)))
        for name, chunks in _sitemaps(result, crawl.config).items():
            write_atomically(folder / name, chunks)


def _facts(values: Iterable[list[Any]]) -> Iterator[PageFacts]:
    return (PageFacts(*page) for page in chain.from_iterable(values))


def _size(response: HttpResponse) -> int | None:
    """Where the body was not downloaded, only the server's word tells."""
    if size_of(response):
        return size_of(response)
    length = response.headers.get("content-length", "")
    return int(length) if length.isdecimal() and len(length) < 20 else None


def _site_root(config: SpideyConfig, answers: Answers) -> str | None:
    if config.url:
        return f"{origin_of(answers.chain_from(config.url[0]).urls[-1])}/"
    return config.base_url


def _sitemaps(audit: Audit, config: SpideyConfig) -> dict[str, list[bytes]]:
    """A sitemap may list only URLs of its own host, so it is the first site's."""
    root = _site_root(config, audit.answers)
    if not root:
        return {}
    folders, indexing = Folders(config), audit.indexing
    addresses: dict[str, str] = {}
    for url in filter(indexing.is_indexable, indexing.pages):
        canonicals = indexing.pages[url].canonicals
        # Each page once, spelt as its canonical has it.
        if len(canonicals) == 1:
            address = folders.public_url(canonicals[0])
        else:
            address = without_index_file(folders.public_url(url)) if is_file(url) else url
        if address.startswith(root):
            addresses.setdefault(indexing.identity(url), address)
    return sitemap_contents(addresses.values(), root)
