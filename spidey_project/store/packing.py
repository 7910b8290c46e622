"""How values and bodies are compressed for a store."""

import json
import sys
import threading
from typing import Any

from spidey_project.base.errors import StoreError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class _Contexts(threading.local):
    """Setting one up costs more than a small value does."""

    def __init__(self) -> None:
        # With a checksum, damage shows as an error and not as a wrong result.
        options = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.checksum_flag: 1}
        self.compressor = zstd.ZstdCompressor(options=options)  # type: ignore[arg-type]


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes) -> bytes:
    frame = zstd.ZstdDecompressor()
    try:
        whole = frame.decompress(data)
    except zstd.ZstdError as error:
        raise StoreError(f"the store is damaged: {error}") from None
    if not frame.eof or frame.unused_data:
        raise StoreError("the store is damaged: a value has the wrong length")
    return whole


def decompressed_size(data: bytes) -> int:
    try:
        return zstd.get_frame_info(data).decompressed_size or 0
    except zstd.ZstdError as error:
        raise StoreError(f"the store is damaged: {error}") from None


def encode(value: Any) -> bytes:
    return _to_json(value).encode(errors="surrogatepass")


def decode(data: bytes) -> Any:
    return json.loads(data.decode(errors="surrogatepass"))


def pack(value: Any) -> bytes:
    return compress(encode(value))


def unpack(data: bytes) -> Any:
    return decode(decompress(data))
