"""The notices on a site's pages."""

from collections import defaultdict
from collections.abc import Iterator

from spidey_project.base.wording import counted
from spidey_project.processors.base import Notice
from spidey_project.processors.site_audit.indexing import Indexing
from spidey_project.processors.site_audit.survey import Survey, Trait
from spidey_project.processors.sitemaps import SitemapCoverage


def content_notices(survey: Survey, indexing: Indexing) -> Iterator[Notice]:
    untitled = survey.by(Trait.TITLE).get("")
    if untitled:
        yield _on_pages("missing-title", untitled, "with no title")
    for title, urls in _duplicates(survey.by(Trait.TITLE), indexing):
        yield _on_pages("duplicate-title", urls, f'with the title "{title}"')
    for _, urls in _duplicates(survey.by(Trait.TEXT), indexing):
        yield _on_pages("duplicate-content", urls, "with the same main text")


def canonical_notices(indexing: Indexing) -> Iterator[Notice]:
    by_fault = defaultdict(list)
    for url in indexing.pages:
        fault = indexing.canonical_fault(url)
        if fault:
            by_fault[fault].append(url)
    for fault, urls in by_fault.items():
        yield _on_pages("bad-canonical", urls, f"with {fault}")


def sitemap_notices(sitemap: SitemapCoverage, survey: Survey) -> Iterator[Notice]:
    hidden = [url for url in sitemap.listed if url in survey.pages and survey.pages[url].is_noindex]
    if hidden:
        yield _on_pages("noindex-in-sitemap", hidden, "in the sitemap but marked noindex")
    if sitemap.orphans:
        yield _on_pages("orphan", sitemap.orphans, "in the sitemap that no page links to")


def markup_notices(survey: Survey) -> Iterator[Notice]:
    for parts, urls in survey.by(Trait.INSECURE_PARTS).items():
        yield _on_pages("mixed-content", urls, f"on https loading {parts}")
    for images, urls in survey.by(Trait.UNNAMED_IMAGES).items():
        yield _on_pages("missing-alt", urls, f"with no alt attribute for {images}")


def _duplicates(groups: dict[str, list[str]], indexing: Indexing) -> Iterator[tuple[str, list[str]]]:
    for value, urls in groups.items():
        if value and len(urls) > 1:
            rivals = [url for url in urls if not indexing.is_hidden(url)]
            if len(set(map(indexing.identity, rivals))) > 1:
                yield value, rivals


def _on_pages(kind: str, urls: list[str], what: str) -> Notice:
    return Notice(kind, urls, f"{counted(len(urls), 'page')} {what}")
