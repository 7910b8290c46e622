"""Name resolution that can refuse private addresses."""

import asyncio
import socket
import threading
from concurrent.futures import Future
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult

from spidey_project.base.errors import Cause, FetchError, ShortageError, shortage_in
from spidey_project.base.net.urls import ip_address, is_private
from spidey_project.download.shortages import present_shortage


async def look_up(host: str, port: int = 0, family: int = socket.AF_UNSPEC) -> list[ResolveResult]:
    """Raises OSError or ShortageError. In a thread of its own, a stuck look-up holds up nothing, nor the exit."""
    answer: Future[list[Any]] = Future()

    def ask() -> None:
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(socket.getaddrinfo(host, port, family, socket.SOCK_STREAM))
            except UnicodeError:
                answer.set_exception(OSError(0, "invalid host name"))
            except OSError as error:
                answer.set_exception(_shortage_behind(error) or error)

    try:
        threading.Thread(target=ask, name="spidey-dns", daemon=True).start()
    except RuntimeError:
        raise ShortageError("cannot start a thread; see ulimit -u") from None
    flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
    return [
        ResolveResult(hostname=host, host=address[0], port=address[1], family=kind, proto=proto, flags=flags)
        for kind, _, proto, _, address in await asyncio.wrap_future(answer)
    ]


def _shortage_behind(error: OSError) -> ShortageError | None:
    if not isinstance(error, socket.gaierror):
        return shortage_in(error)
    if error.errno == socket.EAI_MEMORY:
        return ShortageError("no memory to look up a name")
    return present_shortage()


async def addresses_of(host: str) -> list[str]:
    """Give no address if the name does not resolve. Raises ShortageError."""
    try:
        return [host] if ip_address(host) else [each["host"] for each in await look_up(host)]
    except OSError:
        return []


async def has_private_address(host: str) -> bool:
    return any(map(is_private, await addresses_of(host)))


def refuse_private(host: str, addresses: list[str]) -> None:
    if any(map(is_private, addresses)):
        raise FetchError(Cause.PRIVATE, f"{host} is a private address; see --allow-private")


class Resolver(AbstractResolver):
    """With `public_only`, it checks the very addresses that are connected to, so a name can't change in between."""

    def __init__(self, *, public_only: bool) -> None:
        self._public_only = public_only

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        results = await look_up(host, port, family)
        if self._public_only:
            refuse_private(host, [each["host"] for each in results])
        return results

    async def close(self) -> None:
        pass
