"""Undoing Content-Encoding, within a size limit, and noticing a stream that was cut short."""

import zlib
from collections.abc import Callable

import brotli

from spidey_project.errors import Cause, FetchError, NetworkError
from spidey_project.store.packing import zstd

ACCEPTED = "gzip, deflate, br, zstd"


def too_large(limit: int, status: int) -> FetchError:
    return FetchError(Cause.TOO_LARGE, f"the body is over {limit:,} bytes", status)


def decode_body(body: bytes, header: str, limit: int, status: int) -> bytes:
    """Raises FetchError. An unknown coding is left alone, as browsers leave `Content-Encoding: utf-8`."""
    for coding in reversed(header.lower().split(",")):
        if body and (decoder := _DECODERS.get(coding.strip())):
            try:
                body, is_whole = decoder(body, limit + 1)
            except (zlib.error, brotli.error, zstd.ZstdError):
                raise NetworkError(Cause.BAD_RESPONSE, f"the body is not valid {coding.strip()}") from None
            if len(body) > limit:
                raise too_large(limit, status)
            if not is_whole:
                raise NetworkError(Cause.TRUNCATED, f"the {coding.strip()} stream ends early")
    return body


def _gzip(data: bytes, limit: int) -> tuple[bytes, bool]:
    return _members(data, limit, lambda: zlib.decompressobj(31), b"\x1f\x8b")


def _zstd(data: bytes, limit: int) -> tuple[bytes, bool]:
    return _members(data, limit, zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd")


def _members(
    data: bytes, limit: int, new: "Callable[[], zlib._Decompress | zstd.ZstdDecompressor]", magic: bytes
) -> tuple[bytes, bool]:
    """A body may be several streams end to end. Each copies the rest, so their number is bounded."""
    parts = []
    for _ in range(1000):
        stream = new()
        parts.append(stream.decompress(data, limit))
        limit -= len(parts[-1])
        data = stream.unused_data
        if not (stream.eof and limit > 0 and data.startswith(magic)):
            return b"".join(parts), stream.eof
    return b"", False


def _deflate(data: bytes, limit: int) -> tuple[bytes, bool]:
    # Some servers leave out the zlib header.
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    stream = zlib.decompressobj(15 if has_header else -15)
    return stream.decompress(data, limit), stream.eof


def _brotli(data: bytes, limit: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(data, output_buffer_limit=limit), stream.is_finished()


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
