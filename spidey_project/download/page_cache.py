"""One crawl's use of the page cache, with look-ups and writes in batches."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from spidey_project.download.budget import SMALL_BYTES
from spidey_project.plan.outcomes import cache_key
from spidey_project.store import bodies
from spidey_project.store.base import Cache, CachedPage
from spidey_project.store.packing import compress

T = TypeVar("T")


class PageCache:
    def __init__(self, cache: Cache, user: str, user_agent: str | None, header_digest: str | None) -> None:
        self._cache = cache
        self._user = user
        self._agent = user_agent
        self._header_digest = header_digest
        # Keyed by whether bodies are wanted.
        self._lookups: dict[bool, list[tuple[bytes, asyncio.Future[CachedPage | None]]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        # Filled on the event loop and emptied in a thread.
        self._new: deque[tuple[bytes, CachedPage]] = deque()
        self._used: deque[tuple[bytes, bool]] = deque()
        self._dropped: deque[bytes] = deque()

    def key(self, url: str, *, with_headers: bool, with_cookies: bool) -> bytes:
        return cache_key(url, self._agent, self._header_digest if with_headers else None, with_cookies=with_cookies)

    def get(self, key: bytes, *, body: bool) -> "asyncio.Future[CachedPage | None]":
        """Look-ups made in one turn of the event loop share a query."""
        if body not in self._lookups:
            self._lookups[body] = []
            task = asyncio.create_task(self._look_up(whole=body))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        found: asyncio.Future[CachedPage | None] = asyncio.get_running_loop().create_future()
        self._lookups[body].append((key, found))
        return found

    async def _look_up(self, *, whole: bool) -> None:
        batch = self._lookups.pop(whole)
        try:
            pages = await asyncio.to_thread(self._cache.get, [key for key, _ in batch], bodies=whole)
        except Exception as error:
            for _, found in batch:
                if not found.done():
                    found.set_exception(error)
        else:
            for key, found in batch:
                if not found.done():
                    found.set_result(pages.get(key))

    async def put(self, key: bytes, page: CachedPage, plain_body: bytes = b"") -> None:
        """`plain_body` is for a page that has no compressed one yet."""
        if len(page.body or plain_body) > SMALL_BYTES:
            # Now, while its body still counts against the memory budget.
            await asyncio.to_thread(lambda: self._cache.put(self._user, {key: _with_body(page, plain_body)}))
        else:
            self._new.append((key, _with_body(page, plain_body)))

    async def put_pieces(self, pieces: Iterable[bytes], size: int) -> list[str]:
        """Keep a body, and give the keys of its pieces."""
        if size > SMALL_BYTES:
            return await asyncio.to_thread(bodies.put_pieces, self._cache, self._user, pieces)
        small = [(bodies.piece_key(piece), bodies.as_page(piece)) for piece in pieces]
        self._new += small
        return [key.hex() for key, _ in small]

    async def take_pieces(self, keys: list[str]) -> Callable[[], Iterable[bytes]] | None:
        """Give None if some of them were pruned."""
        if await asyncio.to_thread(bodies.keep_pieces, self._cache, self._user, keys):
            return partial(bodies.read_pieces, self._cache, keys)
        return None

    def use(self, key: bytes, *, revalidated: bool) -> None:
        self._used.append((key, revalidated))

    def drop(self, key: bytes) -> None:
        self._dropped.append(key)

    def flush(self) -> None:
        """Write what has gathered. It blocks."""
        if self._new:
            self._cache.put(self._user, dict(_drain(self._new)))
        used = list(_drain(self._used))
        for revalidated in {revalidated for _, revalidated in used}:
            keys = [key for key, each in used if each == revalidated]
            self._cache.use(self._user, keys, revalidated=revalidated)
        if dropped := list(_drain(self._dropped)):
            self._cache.drop(dropped)


def _with_body(page: CachedPage, plain_body: bytes) -> CachedPage:
    return page._replace(body=compress(plain_body)) if plain_body else page


def _drain(queue: deque[T]) -> Iterator[T]:
    return (queue.popleft() for _ in range(len(queue)))
