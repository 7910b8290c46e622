"""Reading pages: in processes whose time and memory are capped, but for the few that can do no harm."""

from collections.abc import Callable
from time import thread_time
from typing import TypeVar

from spidey_project.base.net.responses import ContentType
from spidey_project.download.halt import Halt
from spidey_project.engine.page_reading import read_body
from spidey_project.readers.capped.pool import HTML_TIME, Pool, default_processes
from spidey_project.readers.documents import Document, Part

__all__ = ["Parsers", "default_processes"]

T = TypeVar("T")

# Reading costs up to the cube of the size. The worst page found takes 0.1 s at this size, and 0.7 s at twice it.
_TINY = 512
# Tiny pages are read here until they have taken about as long as starting a process.
_SECONDS_HERE = 0.1


class Parsers:
    def __init__(self, most_processes: int) -> None:
        self._pool = Pool(most_processes)
        self._seconds_here = 0.0

    async def read(self, url: str, body: bytes, content_type: str, parts: Part, halt: Halt) -> Document:
        """`content_type` is the header. Raises what `read_document` does, OverCapError or Halted."""
        if self._seconds_here < _SECONDS_HERE and _is_harmless(body, content_type):
            began = thread_time()
            document = read_body(body, url, content_type, parts.value)
            self._seconds_here += thread_time() - began
            return document
        return await halt.watch(self._pool.call(HTML_TIME, read_body, body, url, content_type, parts.value))

    async def call(self, function: Callable[..., T], body: bytes, *arguments: object) -> T:
        """Run a processor's own parser, under the same caps."""
        return await self._pool.call(HTML_TIME, function, body, *arguments)

    async def close(self) -> None:
        await self._pool.close()


def _is_harmless(body: bytes, content_type: str) -> bool:
    return len(body) <= _TINY and ContentType.parse(content_type).is_html
