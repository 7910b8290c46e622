"""`file-output`: URL → the file that holds its body."""

import asyncio
import hashlib
import operator
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from spidey_project.base.files import write_atomically
from spidey_project.base.net.responses import HttpResponse
from spidey_project.base.net.urls import authority_of
from spidey_project.base.wording import counted, short_path
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.monoids import Monoid
from spidey_project.readers.documents import pieces_of

_READABLE_BYTES = 120


def file_name(url: str) -> str:
    """A digest that makes the name unique, even where case doesn't count, then the URL's host and path."""
    path = url.partition("?")[0].split("/", 3)[-1]
    readable = re.sub(r"[^\w.-]+|\.{2,}", "_", f"{authority_of(url)}/{unquote(path)}")
    ending = readable.encode()[-_READABLE_BYTES:].decode(errors="ignore").strip("._")
    return f"{hashlib.sha256(url.encode()).hexdigest()[:20]}-{ending}"


def _merge(values: Iterable[dict[str, str]]) -> dict[str, str]:
    return {url: name for value in values for url, name in value.items()}


class FileOutput(Processor[dict[str, str]]):
    name = "file-output"
    monoid = Monoid[dict[str, str]](identity=dict, combine=operator.or_, bulk=_merge)
    has_plain_values = True
    has_side_effects = True
    takes_pieces = True

    def __init__(self, target_dir: str | None) -> None:
        """With no folder, as on a worker, the bodies wait in the store until the reports are written."""
        self._target_dir = target_dir

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        return cls(config.target_dir)

    async def apply(self, url: str, response: HttpResponse) -> dict[str, str]:
        if not response.is_success:
            return {}
        name = file_name(url)
        if self._target_dir:
            await asyncio.to_thread(write_atomically, Path(self._target_dir, name), pieces_of(response))
        return {url: name}

    def keeps_body(self, response: HttpResponse) -> bool:
        return response.is_success and not self._target_dir

    def summarize_result(self, result: dict[str, str], crawl: StoredCrawl) -> Summary:
        return Summary(f"{counted(len(result), 'file')} saved in {short_path(crawl.config.target_dir or '')}")

    def write_files(self, result: dict[str, str], crawl: StoredCrawl) -> None:
        folder = crawl.config.target_dir
        if not folder:
            return
        first_folder = crawl.view.crawl.options["target_dir"]
        if first_folder not in (None, folder):
            for name in result.values():
                with suppress(FileNotFoundError), Path(first_folder, name).open("rb") as file:
                    write_atomically(Path(folder, name), file)
        for url, pieces in crawl.bodies_in_pieces():
            if url in result:
                write_atomically(Path(folder, result[url]), pieces)
