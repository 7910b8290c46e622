"""An ordinary spider's exports. They are written from the store as a run ends, so each item is there once, in order."""

import asyncio
import hashlib
import os
import platform
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions import feedexport
from scrapy.utils.misc import load_object

from spidey_project.base.errors import OutputError, SpideyError, UsageError, describe
from spidey_project.base.files import write_atomically
from spidey_project.crawls.pruning import appended_key
from spidey_project.crawls.runs import Run
from spidey_project.durable import plain_data
from spidey_project.engine.session import session_of
from spidey_project.extensions.targets import check_targets
from spidey_project.store.packing import pack, unpack

_ITEMS_AT_ONCE = 1000
_CHUNK_BYTES = 1 << 20


class FeedExporter(feedexport.FeedExporter):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """It listens to no signal."""
        try:
            exporter = cls(crawler)
        except NotConfigured:
            if crawler.settings["FEEDS"]:
                # Scrapy would crawl all the same, and export nothing.
                raise UsageError("FEEDS: an export has an unknown format or storage; the log says which") from None
            raise
        run = session_of(crawler).run
        assert run
        check_targets(exporter.feeds, run.config)
        for feed in exporter.feeds.values():
            feed["uri_params"] = partial(_with_crawls_times, run.crawl.created, feed["uri_params"])
        return exporter

    async def export(self, items: Iterable[bytes], spider: Spider) -> None:
        """Raises SpideyError, after writing all that can be written."""
        problems: list[Exception] = []
        self.open_spider(spider)
        for number, packed in enumerate(items, 1):
            item = plain_data.loads(packed, sets_as_lists=True)
            try:
                self.item_scraped(item, spider)
            except Exception as error:
                problems = problems or [SpideyError(f"item {number:,} can't be exported: {describe(error)}")]
            if number % _ITEMS_AT_ONCE == 0:
                # A batch that is full is stored meanwhile.
                await asyncio.sleep(0)
        await self.close_spider(spider)
        if any(name.startswith("feedexport/failed_count") for name in self.crawler.stats.get_stats()):
            problems.append(SpideyError("an export could not be stored; the log says why"))
        if problems:
            raise problems[0]


def _with_crawls_times(began: float, own: Any, params: dict[str, Any], spider: Spider) -> Any:
    """Every run writes all of the items, so with a time of its own in a file's name it would double them."""
    moment = datetime.fromtimestamp(began, UTC)
    params["time"] = moment.isoformat(timespec="seconds").replace(":", "-")
    params["batch_time"] = (moment + timedelta(microseconds=params["batch_id"])).isoformat().replace(":", "-")
    return load_object(own)(params, spider) if own else params


class FileStorage(feedexport.FileFeedStorage):
    """Replaces its file in one step. Where it appends, it replaces what an earlier run of the crawl appended."""

    def open(self, spider: Spider) -> IO[bytes]:
        self._session = session_of(spider.crawler)
        path = Path(self.path)
        self._target = path.resolve()
        # Not of the target: /dev/stdout may be a link to a pipe, which has no path.
        self._is_device = path.exists() and not path.is_file()
        return super().open(spider) if self._is_device else TemporaryFile()

    def store(self, file: IO[bytes]) -> None:
        with file:
            if self._is_device:
                return
            try:
                assert self._session.run
                self._write(file, self._session.run)
            except OSError as error:
                self._session.fail(OutputError.writing(self.path, error))
            except SpideyError as error:
                self._session.fail(error)

    def _write(self, file: IO[bytes], run: Run) -> None:
        size = file.tell()
        like = self._target.stat() if self._target.exists() else None
        if self.write_mode == "wb":
            write_atomically(self._target, _chunks(file, 0, size), like=like)
            return
        self._target.parent.mkdir(parents=True, exist_ok=True)
        with self._target.open("a+b") as old:
            end = old.seek(0, os.SEEK_END)
            start, length = self._note_place(run, old, end, [size, _digest(file, 0, size)])
            pieces = chain(_chunks(old, 0, start), _chunks(file, 0, size), _chunks(old, start + length, end))
            write_atomically(self._target, pieces, like=like)

    def _note_place(self, run: Run, old: IO[bytes], end: int, new: list[Any]) -> tuple[int, int]:
        """Give where the crawl's items lie in the file. The new ones are noted first, in case of a kill."""
        note = run.store.notes.get(appended_key(run.crawl.id))
        places = unpack(note) if note else {}
        own = places.setdefault(f"{platform.node()} {self._target}", [])
        found = ((at, length) for at, length, digest in own if length and _digest(old, at, at + length) == digest)
        start, length = max(found, key=lambda place: place[1], default=(end, 0))
        if [start, *new] not in own:
            own.append([start, *new])
            run.store.notes.put(appended_key(run.crawl.id), pack(places))
        return start, length


def _chunks(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    while start < end and (chunk := file.read(min(_CHUNK_BYTES, end - start))):
        start += len(chunk)
        yield chunk


def _digest(file: IO[bytes], start: int, end: int) -> str:
    digest = hashlib.sha256()
    for chunk in _chunks(file, start, end):
        digest.update(chunk)
    return digest.hexdigest()
