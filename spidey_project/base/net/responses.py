"""The response that processors see."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar, overload

from multidict import CIMultiDict

from spidey_project.base import quirks
from spidey_project.base.net.encodings import decode

T = TypeVar("T")

REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})

PIECE_BYTES = 256 * 1024

_LARGEST_CHALLENGE = 100_000
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([^\s;,"']+)""", re.IGNORECASE)


def is_success(status: int | None) -> bool:
    return status is not None and 200 <= status < 300


class ContentType(str):
    """A parsed Content-Type header. As a string it is the MIME type, empty if there was no header."""

    charset: str | None = None

    @staticmethod
    @lru_cache(maxsize=256)
    def parse(header: str) -> "ContentType":
        parsed = ContentType(re.split("[;,]", header, maxsplit=1)[0].strip().lower())
        match = _CHARSET.search(header)
        if match:
            parsed.charset = match[1].lower()
        return parsed

    @property
    def mime_type(self) -> str:
        return str(self)

    @property
    def is_html(self) -> bool:
        return self in ("text/html", "application/xhtml+xml")


class Headers(Mapping[str, str]):
    """Header values by name, in any case. A repeated header's values are joined by commas."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self._values = CIMultiDict(pairs)

    def __getitem__(self, name: str) -> str:
        return ", ".join(self._values.getall(name))

    def __contains__(self, name: object) -> bool:
        # Mapping's own would raise and catch an error for each absent header, as would its `get`.
        return name in self._values

    @overload
    def get(self, name: str) -> str | None: ...
    @overload
    def get(self, name: str, default: T) -> str | T: ...
    def get(self, name: str, default: object = None) -> object:
        return self[name] if name in self._values else default

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name.lower() for name in self._values))

    def __len__(self) -> int:
        return len({name.lower() for name in self._values})

    def __repr__(self) -> str:
        return repr(dict(self))

    def getlist(self, name: str) -> list[str]:
        return self._values.getall(name, [])

    @property
    def content_type(self) -> ContentType:
        return ContentType.parse(", ".join(self._values.getall("content-type", ())))


class Unloaded(NamedTuple):
    """A large body that is only to be saved, and so never has to be in memory."""

    size: int
    digest: str
    # It blocks.
    pieces: Callable[[], Iterable[bytes]]


class Answer(NamedTuple):
    """What a server or a disk gave for a URL."""

    status: int
    headers: Headers
    # None if it was not downloaded, or is not loaded.
    body: bytes | None
    unloaded: Unloaded | None = None


@dataclass(frozen=True)
class HttpResponse:
    """One response. `body` is decompressed, and empty if no processor wanted it."""

    status: int
    headers: Mapping[str, str] = field(default_factory=Headers)
    body: bytes = field(default=b"", repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.headers, Headers):
            object.__setattr__(self, "headers", Headers(self.headers.items()))

    @property
    def content_type(self) -> ContentType:
        return ContentType.parse(self.headers.get("content-type", ""))

    @cached_property
    def text(self) -> str:
        text, _ = decode(self.body, self.content_type.charset, is_html=self.content_type.is_html)
        return text

    async def parse(self, function: Callable[..., T], *arguments: object) -> T:
        """Give `function(body, *arguments)`. In a crawl it runs in another process, under caps on time and memory.

        So the function must stand at the top of a module, and its arguments and result must be picklable.
        """
        return function(self.body, *arguments)

    @property
    def is_success(self) -> bool:
        return is_success(self.status)

    @property
    def is_client_error(self) -> bool:
        return 400 <= self.status < 500

    @property
    def is_server_error(self) -> bool:
        return 500 <= self.status < 600


def wall_of(status: int, headers: Headers, body: bytes | None = None) -> str | None:
    """Name the bot wall that gave this answer, if one did."""
    if (
        body
        and len(body) <= _LARGEST_CHALLENGE
        and b"anubis" in body
        and headers.content_type.is_html
        and quirks.ANUBIS_TAG.search(body)
    ):
        return "Anubis"
    for name, _, header, value in _walls_with(status):
        if not header or (header in headers and value in headers[header].lower()):
            return name
    return None


@lru_cache(maxsize=64)
def _walls_with(status: int) -> list[quirks.Wall]:
    return [wall for wall in quirks.WALLS if status in wall.statuses]
