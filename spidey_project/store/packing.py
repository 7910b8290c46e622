"""How values and bodies are compressed for a store."""

import json
import sys
import threading
from typing import Any

from spidey_project.errors import StoreError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["compress", "decompress", "pack", "unpack", "zstd"]

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    # So that damage shows as an error, not as a wrong result.
    zstd.CompressionParameter.checksum_flag: 1,
}
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class _Compressor(threading.local):
    """Setting one up costs more than compressing a small page."""

    def __init__(self) -> None:
        self.compress = zstd.ZstdCompressor(options=_OPTIONS).compress


_compressor = _Compressor()


def compress(data: bytes) -> bytes:
    return _compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes) -> bytes:
    try:
        return zstd.decompress(data)
    except zstd.ZstdError as error:
        raise StoreError(f"the store is damaged: {error}") from None


def pack(value: Any) -> bytes:
    return compress(_to_json(value).encode(errors="surrogatepass"))


def unpack(data: bytes) -> Any:
    return json.loads(decompress(data).decode(errors="surrogatepass"))
