"""What a crawl's options do to the links that a reader has found."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from spidey_project.net.file_urls import is_file
from spidey_project.net.urls import remapped, without_fragment, without_params
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import Folders, Mount
from spidey_project.readers.documents import Document, Reference, References, joined

_REMEMBERED_LINKS = 50_000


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
            document.rewrite_links(self._on_disk_under(self._folders.mount_of(page)))
        elif self._config.remap or self._config.ignore_param:
            document.rewrite_links(self.rewrite)
        if self._exclude:
            self._drop_excluded(document)

    def rewrite(self, url: str) -> str:
        if self._config.remap:
            url = remapped(url, self._config.remap)
        if self._config.ignore_param:
            url = without_params(url, self._config.ignore_param)
        return url

    def _remembering(self, mount: Mount) -> Callable[[str], str]:
        """Most links come again on many pages."""
        return lru_cache(maxsize=_REMEMBERED_LINKS)(partial(self._on_disk, mount))

    def _on_disk(self, mount: Mount, link: str) -> str:
        return self._folders.on_disk(self.rewrite(link), mount)

    def _drop_excluded(self, document: Document) -> None:
        """The planner sees to the other links, but it knows neither fragments nor invalid URLs."""
        excluded = set(filter(self._is_excluded, document.references))
        if not excluded:
            return
        document.references = References.of(each for each in document.references if each not in excluded)
        unwanted = {without_fragment(each.url) for each in excluded}
        unwanted -= {without_fragment(each.url) for each in document.references}
        document.links = "\n".join(url for url in document.links.splitlines() if url not in unwanted)
        urls = sorted(" ".join(each.url.split()) for each in excluded)
        document.ignored_links = joined(document.ignored_links, urls)

    def _is_excluded(self, reference: Reference) -> bool:
        if reference.valid and "#" not in reference.url:
            return False
        return any(pattern.search(reference.url) for pattern in self._exclude)
