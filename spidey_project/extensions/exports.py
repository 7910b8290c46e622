"""Exports that lose no item of a committed page."""

import logging
from itertools import count
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions import feedexport

from spidey_project.base.errors import OutputError
from spidey_project.engine.session import session_of
from spidey_project.extensions.targets import check_targets
from spidey_project.options.config import SITE_AUDIT
from spidey_project.reports.publish import report_names

logger = logging.getLogger(__name__)

_APPENDABLE = ("jsonl", "jsonlines", "jl")
_PROCESSORS_FILES = {
    "page-text": ["pages.jsonl"],
    SITE_AUDIT: ["pages.csv", "links.csv", "redirects.csv", "sitemap.xml", "sitemap-[0-9]*.xml"],
}


class FeedExporter(feedexport.FeedExporter):
    """Scrapy's only logs an item that it could not write, and the page would be committed without it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if run := session_of(crawler).run:
            others = [name for each in run.config.processor_names for name in _PROCESSORS_FILES.get(each, ())]
            check_targets(self.feeds, run.config, [*report_names(run.config), *others])

    def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            super().item_scraped(item, spider)
        except OSError as error:
            session_of(spider.crawler).on_export_error(OutputError.writing("the export", error))
        except Exception as error:
            session_of(spider.crawler).on_export_error(error)


class FileStorage(feedexport.FileFeedStorage):
    """Writes each item at once, so that it outlives SIGKILL, and keeps those of the run that is resumed."""

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._is_appendable = (feed_options or {}).get("format") in _APPENDABLE

    def open(self, spider: Spider) -> IO[bytes]:
        path = Path(self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = self.write_mode
        if session_of(spider.crawler).continues_export and path.is_file():
            if self._is_appendable:
                mode = "ab"
            elif mode == "wb":
                _set_aside(path)
        return path.open(mode, buffering=0)


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
    earlier = path.rename(next(name for name in names if not name.exists()))
    logger.warning("The items from before the resume are in %s. A .jsonl export would be added to.", earlier)
