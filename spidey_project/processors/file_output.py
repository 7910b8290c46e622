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

from spidey_project.files import write_atomically
from spidey_project.net.responses import ContentType, HttpResponse
from spidey_project.net.urls import authority_of
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.base import BuiltinProcessor
from spidey_project.processors.monoids import Monoid
from spidey_project.store.packing import decompress
from spidey_project.store.view import CrawlView

BODIES = ".files"

_READABLE_BYTES = 120


def file_name(url: str) -> str:
    """A digest that makes the name unique, even where case doesn't count, then the URL's host and path."""
    path = url.partition("?")[0].split("/", 3)[-1]
    readable = re.sub(r"[^\w.-]+|\.{2,}", "_", f"{authority_of(url)}/{unquote(path)}")
    ending = readable.encode()[-_READABLE_BYTES:].decode(errors="ignore").strip("._")
    return f"{hashlib.sha256(url.encode()).hexdigest()[:20]}-{ending}"


def _merge(values: Iterable[dict[str, str]]) -> dict[str, str]:
    return {url: name for value in values for url, name in value.items()}


class FileOutput(BuiltinProcessor[dict[str, str]]):
    name = "file-output"
    monoid = Monoid[dict[str, str]](identity=dict, combine=operator.or_, bulk=_merge)

    def __init__(self, target_dir: str | None) -> None:
        """With no folder, as on a worker, the pipeline commits each body under BODIES for `deliver`."""
        self.target_dir = target_dir

    @classmethod
    def from_config(cls, config: SpideyConfig) -> Self:
        return cls(config.target_dir)

    def wants_body(self, content_type: ContentType) -> bool:
        return True

    async def apply(self, url: str, response: HttpResponse) -> dict[str, str]:
        if not response.is_success:
            return {}
        name = file_name(url)
        if self.target_dir:
            await asyncio.to_thread(write_atomically, Path(self.target_dir, name), [response.body])
        return {url: name}

    def deliver(self, view: CrawlView, config: SpideyConfig) -> None:
        if not config.target_dir:
            return
        if (first_folder := view.crawl.options["target_dir"]) not in (None, config.target_dir):
            for name in _merge(value for _, value in view.values(self.name)).values():
                with suppress(FileNotFoundError), Path(first_folder, name).open("rb") as file:
                    write_atomically(Path(config.target_dir, name), file)
        pages = view.pages()
        for place, body in view.store.jobs.values(view.crawl.id, BODIES):
            url = next(job.url for job, _ in pages if job.place == place)
            write_atomically(Path(config.target_dir, file_name(url)), [decompress(body)])
