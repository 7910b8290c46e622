"""Receiving a body. A large one waits on disk, as it was sent, until there is memory for it.

To leave it in the socket would make the server wait, and a server that waits hangs up.
"""

import hashlib
import io
import os
import tempfile
import weakref
from collections.abc import AsyncIterable, Iterable
from contextlib import suppress
from functools import partial
from typing import IO

from spidey_project.base.errors import Cause, FetchError, ShortageError, too_large
from spidey_project.base.net.responses import PIECE_BYTES, Unloaded
from spidey_project.download.budget import SMALL_BYTES
from spidey_project.download.content_codings import decoded


class LargeBody:
    """A body that has been received, but is not in memory. Its methods block."""

    def __init__(self, file: IO[bytes], coding: str, limit: int, status: int) -> None:
        # Of the decoded body, once it is measured.
        self.size = 0
        self.digest = ""
        self._file = file
        self._decode = partial(decoded, header=coding, limit=limit, status=status)
        # A component may drop the response at any point.
        weakref.finalize(self, _discard, file)

    def write(self, chunks: Iterable[bytes]) -> None:
        try:
            self._file.writelines(chunks)
            self._file.flush()
        except OSError as error:
            raise _no_room(error) from error

    def measure(self) -> None:
        """Set `size` and `digest`, in little memory. Raises FetchError if it is too large or can't be decoded."""
        digest = hashlib.sha256()
        for piece in self._pieces():
            digest.update(piece)
            self.size += len(piece)
        self.digest = digest.hexdigest()[:16]

    def unloaded(self) -> Unloaded:
        return Unloaded(self.size, self.digest, self._pieces)

    def _pieces(self) -> Iterable[bytes]:
        self._file.seek(0)
        return self._decode(iter(partial(self._file.read, PIECE_BYTES), b""))


async def receive(stream: AsyncIterable[bytes], coding: str, limit: int, status: int) -> bytes | LargeBody:
    """Give a small body decoded, or a large one unread. Raises FetchError."""
    chunks, size = [], 0
    large = None
    async for chunk in stream:
        chunks.append(chunk)
        size += len(chunk)
        if size > _most_sent(limit, coding):
            raise too_large(limit, status)
        if size > SMALL_BYTES:
            large = large or LargeBody(_temporary_file(), coding, limit, status)
            large.write(chunks)
            chunks.clear()
    if large:
        return large
    sent = b"".join(chunks)
    if not coding:
        return sent
    try:
        return b"".join(decoded([sent], coding, min(limit, SMALL_BYTES), status))
    except FetchError as error:
        if error.cause is not Cause.TOO_LARGE or limit <= SMALL_BYTES:
            raise
    return LargeBody(io.BytesIO(sent), coding, limit, status)


async def receive_start(stream: AsyncIterable[bytes], coding: str, limit: int, status: int) -> bytes:
    """Give a body decoded, or if it is longer than `limit`, its whole lines up to there. Raises FetchError."""
    sent = bytearray()
    async for chunk in stream:
        sent += chunk
        if len(sent) > _most_sent(limit, coding):
            break
    body = bytearray()
    for piece in decoded([bytes(sent)], coding, _most_sent(limit, coding), status):
        body += piece
        if len(body) > limit:
            return bytes(body[:limit].rpartition(b"\n")[0])
    return bytes(body)


def _most_sent(limit: int, coding: str) -> int:
    """Compression makes a tiny or random body a little larger."""
    return limit + limit // 100 + 1024 if coding else limit


def _temporary_file() -> IO[bytes]:
    # On many systems /tmp is itself memory.
    prefers_disk = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
    try:
        return tempfile.TemporaryFile(dir="/var/tmp" if prefers_disk else None)
    except OSError as error:
        raise _no_room(error) from error


def _discard(file: IO[bytes]) -> None:
    # On a full disk, closing fails as the last write did.
    with suppress(OSError):
        file.close()


def _no_room(error: OSError) -> ShortageError:
    return ShortageError(f"cannot keep a large body in a temporary file: {error.strerror}; see TMPDIR")
