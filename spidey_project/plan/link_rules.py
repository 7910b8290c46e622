"""What a crawl's options do to the links that a reader has found."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import filterfalse

from spidey_project.base import quirks
from spidey_project.base.memo import Memo
from spidey_project.base.net.urls import is_file, origin_of, remapped, without_fragment, without_params
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import Folders, Mount, is_github_page, is_markdown
from spidey_project.readers.documents import Document, Reference, References, distinct

# The page of a pull request or an issue lies one folder below the repository's own pages.
_FROM_FORM = re.compile(rf"\.\./({quirks.GITHUB_PAGES})($|[/?#])")


class LinkRules:
    """From a link to the URL that the crawl knows it by. `reading_url` and `target` are public."""

    def __init__(self, config: SpideyConfig) -> None:
        self._config = config
        self._folders = Folders(config)
        self._exclude = [re.compile(pattern) for pattern in config.exclude]
        self._on_disk_under = lru_cache(maxsize=16)(self._remembering)

    def reading_url(self, page: str) -> str:
        """Give the URL that the page's links resolve against."""
        if is_file(page):
            return self._folders.mount_of(page).served_url(page)
        return page

    def target(self, page: str, link: str) -> str:
        """Give the crawl's URL for an absolute link of the page."""
        if is_file(page):
            return self._on_disk(self._folders.mount_of(page), link)
        return self.rewrite(link)

    def apply(self, page: str, document: Document) -> None:
        """Only a page on disk gets links to files."""
        if is_file(page):
            self._put_on_disk(page, document)
        elif self._config.remap or self._config.ignore_param:
            document.rewrite_links(self.rewrite)
        if self._exclude:
            _drop(document, self._is_excluded)

    def rewrite(self, url: str) -> str:
        if self._config.remap:
            url = remapped(url, self._config.remap)
        if self._config.ignore_param:
            url = without_params(url, self._config.ignore_param)
        return url

    def _put_on_disk(self, page: str, document: Document) -> None:
        on_disk = self._on_disk_under(self._folders.mount_of(page))
        if is_markdown(page):
            _drop(document, lambda reference: is_github_page(reference.url))
            document.links = list(filterfalse(is_github_page, document.links))
            if quirks.GITHUB_FORMS.search(page):
                _drop(document, lambda reference: bool(_FROM_FORM.match(reference.href)))
        elif self._folders.site:
            relative = filter(self._folders.is_relative, document.links)
            origin = origin_of(self._folders.site.served_at)
            document.strays = [url for url in map(on_disk, relative) if url.startswith(f"{origin}/")]
            document.canonical = self._folders.as_served(document.canonical)
        document.rewrite_links(on_disk)

    def _remembering(self, mount: Mount) -> Callable[[str], str]:
        """Most links come again on many pages."""
        return Memo(partial(self._on_disk, mount)).__getitem__

    def _on_disk(self, mount: Mount, link: str) -> str:
        return self._folders.on_disk(self.rewrite(self._folders.as_served(link)), mount)

    def _is_excluded(self, reference: Reference) -> bool:
        """The planner sees to the other links, but it knows neither fragments nor invalid URLs."""
        page, hash_sign, _ = reference.url.partition("#")
        if reference.valid and (not hash_sign or self._excludes(page)):
            return False
        return self._excludes(reference.url)

    def _excludes(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._exclude)


def _drop(document: Document, is_unwanted: Callable[[Reference], bool]) -> None:
    dropped = set(filter(is_unwanted, document.references))
    if not dropped:
        return
    document.references = References.of(each for each in document.references if each not in dropped)
    unwanted = {without_fragment(each.url) for each in dropped}
    unwanted -= {without_fragment(each.url) for each in document.references}
    document.links = [url for url in document.links if url not in unwanted]
    urls = sorted(" ".join(each.url.split()) for each in dropped)
    document.ignored_links = distinct(document.ignored_links, urls)
