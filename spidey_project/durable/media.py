"""Making FilesPipeline and ImagesPipeline give the same items after a kill."""

from typing import Any

from scrapy.crawler import Crawler
from scrapy.pipelines.files import FilesPipeline
from twisted.internet.defer import Deferred, maybeDeferred


class _FilesFromBefore:
    """A files store that has only what it had when the crawl began.

    A file of the crawl's own may be half written, and would count as `uptodate` where it was `downloaded`.
    """

    def __init__(self, store: Any, began: float) -> None:
        self._store = store
        self._began = began

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def stat_file(self, path: str, info: object) -> Deferred[Any]:
        stat: Deferred[Any] = maybeDeferred(self._store.stat_file, path, info)
        return stat.addCallback(lambda found: {} if found.get("last_modified", 0) >= self._began else found)


def hide_files_since(crawler: Crawler, began: float) -> None:
    for pipeline in crawler.engine.scraper.itemproc.middlewares:
        if isinstance(pipeline, FilesPipeline):
            pipeline.store = _FilesFromBefore(pipeline.store, began)
