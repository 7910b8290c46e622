"""Bodies that are kept in pieces. Each piece lies in the cache under its own digest, so no rerun adds a copy of it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from spidey_project.base.errors import StoreError
from spidey_project.store.base import Cache, CachedPage
from spidey_project.store.packing import compress, decompress

_PIECES_AT_ONCE = 16


def piece_key(piece: bytes) -> bytes:
    return hashlib.sha256(piece).digest()[:20]


def as_page(piece: bytes) -> CachedPage:
    return CachedPage(200, [], has_body=True, body=compress(piece))


def put_pieces(cache: Cache, user: str, pieces: Iterable[bytes]) -> list[str]:
    """Keep them for as long as `user` is, and give their keys."""
    keys: list[bytes] = []
    rest = iter(pieces)
    while batch := [(piece_key(piece), piece) for piece in islice(rest, _PIECES_AT_ONCE)]:
        cache.put(user, {key: as_page(piece) for key, piece in batch})
        keys += (key for key, _ in batch)
    return [key.hex() for key in keys]


def keep_pieces(cache: Cache, user: str, keys: Sequence[str]) -> bool:
    """Keep another's pieces for `user` too. Say whether all of them are still there."""
    wanted = list(set(map(bytes.fromhex, keys)))
    # First, so that no prune can take one that was found.
    cache.use(user, wanted, revalidated=False)
    return len(cache.get(wanted, bodies=False)) == len(wanted)


def read_pieces(cache: Cache, keys: Iterable[str]) -> Iterator[bytes]:
    for key in map(bytes.fromhex, keys):
        page = cache.get([key], bodies=True).get(key)
        if not (page and page.body):
            raise StoreError("the store is damaged: part of a saved file is missing")
        yield decompress(page.body)
