"""A page archive: documents end to end in one file, and an index of where each URL's lies."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from spidey_project.base.errors import UsageError
from spidey_project.options.inputs import read_text

_NUMBER = re.compile(r"0[xX][0-9a-fA-F]{1,64}|[0-9]{1,64}")
# Only ASCII white space ends a link, so only that may end a URL in the index.
_FIELD = re.compile(r"\S+", re.ASCII)
_CHUNK_BYTES = 1 << 20
_MAX_URL_BYTES = 1 << 16
_LINK = re.compile(rb"https?://\S*")


class Archive:
    def __init__(self, index: str, pages: str) -> None:
        """Raises UsageError, naming the line, for a bad index."""
        try:
            self._path = Path(pages)
            with self._path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
        except OSError as error:
            raise UsageError(f"cannot read {pages}: {error.strerror}") from None
        self._ranges: dict[str, tuple[int, int]] = {}
        for number, line in enumerate(read_text(index).split("\n"), 1):
            if not (fields := _FIELD.findall(line)):
                continue
            if len(fields) != 3 or not all(map(_NUMBER.fullmatch, fields[1:])):
                raise UsageError(f"{index}, line {number}: expected 'URL OFFSET LENGTH', not {line.strip()[:80]!r}")
            offset, length = (int(field, 16 if "x" in field.lower() else 10) for field in fields[1:])
            if offset + length > size:
                raise UsageError(f"{index}, line {number}: the range ends past the end of {pages} ({size:,} bytes)")
            self._ranges[fields[0]] = offset, length

    def length(self, url: str) -> int | None:
        """None if the URL is not in the archive."""
        return self._ranges[url][1] if url in self._ranges else None

    def chunks(self, url: str) -> Iterator[bytes]:
        offset, length = self._ranges[url]
        with self._path.open("rb") as file:
            file.seek(offset)
            while length and (chunk := file.read(min(length, _CHUNK_BYTES))):
                length -= len(chunk)
                yield chunk

    def links(self, url: str) -> list[str]:
        """The distinct tokens that start with `http://` or `https://`, however large the document."""
        found: dict[bytes, None] = {}
        unfinished = b""
        for chunk in self.chunks(url):
            text = unfinished + chunk
            end = max(text.rfind(space) for space in b" \t\n\r\v\f") + 1
            found |= _links(text[:end])
            # A token too long for a URL is kept only as something that is no link.
            unfinished = text[end:] if len(text) - end <= _MAX_URL_BYTES else b"-"
        found |= _links(unfinished)
        return list(dict.fromkeys(link.decode(errors="replace") for link in found))


def _links(text: bytes) -> dict[bytes, None]:
    starts_token = (link for link in _LINK.finditer(text) if not text[max(0, link.start() - 1) : link.start()].strip())
    return dict.fromkeys(link[0] for link in starts_token if len(link[0]) <= _MAX_URL_BYTES)
