"""How values and bodies are compressed for a store."""

import json
import threading
from collections.abc import Sequence
from typing import Any

import zstandard

from spidey_project.base.errors import StoreError, describe

_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class _Contexts(threading.local):
    """Setting one up costs more than a small value does. The standard library's decompressor can't be used twice."""

    def __init__(self) -> None:
        # With a checksum, damage shows as an error and not as a wrong result.
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def compress_all(items: Sequence[bytes]) -> list[bytes]:
    """Compress items, none of them empty, in one call that leaves the GIL to other threads.

    A call for each item would wait for the busy event loop to give the GIL back each time.
    """
    # A build against the system's libzstd lacks it.
    if not items or "multi_compress_to_buffer" not in zstandard.backend_features:
        return list(map(compress, items))
    packed = _contexts.compressor.multi_compress_to_buffer(list(items))
    return [packed[position].tobytes() for position in range(len(items))]


def decompress(data: bytes) -> bytes:
    try:
        return _contexts.decompressor.decompress(data, allow_extra_data=False)
    # A damaged frame may claim any size.
    except (zstandard.ZstdError, MemoryError, OverflowError) as error:
        raise StoreError(f"the store is damaged: {describe(error)}") from None


def decompressed_size(data: bytes) -> int:
    try:
        return zstandard.frame_content_size(data)
    except zstandard.ZstdError as error:
        raise StoreError(f"the store is damaged: {error}") from None


def encode(value: Any) -> bytes:
    return _to_json(value).encode(errors="surrogatepass")


def decode(data: bytes) -> Any:
    return json.loads(data.decode(errors="surrogatepass"))


def pack(value: Any) -> bytes:
    return compress(encode(value))


def unpack(data: bytes) -> Any:
    return decode(decompress(data))
