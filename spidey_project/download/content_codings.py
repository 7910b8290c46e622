"""Undoing Content-Encoding piece by piece, within a size limit, and noticing a stream that was cut short."""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import brotli

from spidey_project.base.errors import Cause, NetworkError, too_large
from spidey_project.base.net.responses import PIECE_BYTES
from spidey_project.store.packing import zstd

ACCEPTED = "gzip, deflate, br, zstd"
# In place of gzip, where a server may have named a file's own packing as its coding.
GZIP_FILE = "gzip file"
# A body may be several streams end to end. Each copies the rest of a piece, so their number is bounded.
_MOST_MEMBERS = 1000
_GZIP_WINDOW = 16 + zlib.MAX_WBITS


def decoded(pieces: Iterable[bytes], header: str, limit: int, status: int) -> Iterable[bytes]:
    """Give a body's decoded pieces. Going through them raises FetchError, after the piece that passes `limit`.

    An unknown coding is left alone, as browsers leave `Content-Encoding: utf-8`.
    """
    for coding in reversed(header.lower().split(",")):
        if coding.strip() in _DECODERS:
            pieces = _undo(coding.strip(), _Input(pieces), limit, status)
    return pieces


class _Input:
    """The coded pieces that are still to be read."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._next = b""

    def take(self) -> bytes:
        """Give the next piece, which is empty at the end."""
        piece = self._next or next(self._pieces, b"")
        self._next = b""
        return piece

    def put_back(self, data: bytes) -> None:
        self._next = data + self._next

    def peek(self, count: int) -> bytes:
        while len(self._next) < count and (piece := next(self._pieces, b"")):
            self._next += piece
        return self._next[:count]


def _undo(coding: str, coded: _Input, limit: int, status: int) -> Iterator[bytes]:
    if not coded.peek(1):
        return
    size = 0
    try:
        for piece in _DECODERS[coding](coded):
            yield piece
            size += len(piece)
            if size > limit:
                raise too_large(limit, status)
    except EOFError:
        # A browser shows what came, and that may be all that there is to see.
        raise NetworkError(Cause.TRUNCATED, f"the {coding} stream ends early").in_doubt() from None
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        failure = NetworkError(Cause.BAD_RESPONSE, f"the body is not valid {coding}")
        # Browsers ignore gzip's trailer, and junk after a brotli stream, which this library can't tell from damage.
        is_bad_trailer = "gzip" in coding and str(error).endswith(("data check", "length check"))
        if is_bad_trailer or coding == "br":
            failure = failure.in_doubt()
        raise failure from None


def _gzip(coded: _Input) -> Iterator[bytes]:
    return _members(coded, _gzip_member, b"\x1f\x8b")


def _gzip_file(coded: _Input) -> Iterator[bytes]:
    """Leave the file's own packing, and undo only a second one."""
    start = zlib.decompressobj(_GZIP_WINDOW).decompress(coded.peek(PIECE_BYTES), 2)
    return _gzip(coded) if start == b"\x1f\x8b" else iter(coded.take, b"")


def _zstd(coded: _Input) -> Iterator[bytes]:
    return _members(coded, _zstd_frame, b"\x28\xb5\x2f\xfd")


def _members(coded: _Input, member: Callable[[_Input], Iterator[bytes]], magic: bytes) -> Iterator[bytes]:
    for _ in range(_MOST_MEMBERS):
        yield from member(coded)
        if coded.peek(len(magic)) != magic:
            return
    raise EOFError


def _gzip_member(coded: _Input) -> Iterator[bytes]:
    stream = zlib.decompressobj(_GZIP_WINDOW)
    checksum = size = 0
    for piece in _inflate(stream, coded):
        checksum = zlib.crc32(piece, checksum)
        size += len(piece)
        yield piece
    _require_end(stream, struct.pack("<II", checksum, size % 2**32))


def _deflate(coded: _Input) -> Iterator[bytes]:
    start = coded.peek(2)
    # Some servers leave out the zlib header.
    has_header = start[0] & 0x0F == 8 and int.from_bytes(start) % 31 == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    checksum = zlib.adler32(b"")
    for piece in _inflate(stream, coded):
        checksum = zlib.adler32(piece, checksum)
        yield piece
    _require_end(stream, checksum.to_bytes(4) if has_header else b"")


def _inflate(stream: "zlib._Decompress", coded: _Input) -> Iterator[bytes]:
    while not stream.eof:
        data = stream.unconsumed_tail or coded.take()
        piece = stream.decompress(data, PIECE_BYTES)
        if not (data or piece):
            return
        yield piece
    coded.put_back(stream.unused_data)


def _require_end(stream: "zlib._Decompress", trailer: bytes) -> None:
    """Raise EOFError unless the stream has ended, or lacks nothing but some of `trailer`."""
    if stream.eof:
        return
    for received in range(len(trailer)):
        mended = stream.copy()
        with suppress(zlib.error):
            if not mended.decompress(trailer[received:]) and mended.eof:
                return
    raise EOFError


def _zstd_frame(coded: _Input) -> Iterator[bytes]:
    stream = zstd.ZstdDecompressor()
    while not stream.eof:
        if stream.needs_input and not coded.peek(1):
            raise EOFError
        yield stream.decompress(coded.take() if stream.needs_input else b"", PIECE_BYTES)
    coded.put_back(stream.unused_data)


def _brotli(coded: _Input) -> Iterator[bytes]:
    stream = brotli.Decompressor()
    while not stream.is_finished():
        data = coded.take() if stream.can_accept_more_data() else b""
        piece = stream.process(data, output_buffer_limit=PIECE_BYTES)
        if not (data or piece or stream.is_finished() or coded.peek(1)):
            raise EOFError
        yield piece


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd, GZIP_FILE: _gzip_file}
