"""What aiohttp's connections lack: a cap on idle ones, and a clear word on how one failed."""

import asyncio
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http_exceptions import HttpProcessingError

from spidey_project.base.errors import Cause, NetworkError

# A browser looks for "HTTP", in any case, within this many bytes.
_GREETING_BYTES = 8


class IdleConnections:
    """Closes the connection that has been idle longest, once there are too many."""

    def __init__(self, most: int) -> None:
        self._most = most
        # Closed ones count too: one may hold its descriptor while it waits for the end of TLS.
        self._transports: dict[asyncio.Transport, None] = {}

    def add(self, transport: asyncio.Transport) -> None:
        self._transports[transport] = None
        self.trim(self._most)

    def discard(self, transport: asyncio.Transport) -> None:
        self._transports.pop(transport, None)

    def trim(self, most: int) -> None:
        while len(self._transports) > most:
            oldest = next(iter(self._transports))
            del self._transports[oldest]
            oldest.abort()


class Connector(aiohttp.TCPConnector):
    def __init__(self, idle: IdleConnections, **options: Any) -> None:
        super().__init__(**options)
        self._idle = idle

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        transport = connection.transport
        if transport:
            self._idle.discard(transport)
            connection.add_callback(partial(self._idle.add, transport))
        return connection


class ClientResponse(aiohttp.ClientResponse):
    """Tells apart the ways in which an answer fails."""

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        witness = _Witness.of(connection)
        is_first = witness.body is None
        try:
            await super().start(connection)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            # aiohttp would repeat the request. That is right only on a kept-alive connection.
            if is_first:
                raise aiohttp.ClientConnectionError("the server hung up without answering") from error
            raise
        except aiohttp.ClientResponseError:
            if b"http" in witness.greeting.lower():
                raise
            raise NetworkError(Cause.BAD_RESPONSE, "the answer is not HTTP") from None
        witness.body = self.content
        witness.pass_on_error()
        return self


class _Witness(asyncio.Protocol):
    """Stands between a socket and aiohttp's protocol, and changes nothing that passes."""

    def __init__(self, protocol: ResponseHandler) -> None:
        # The server's first bytes. aiohttp's errors are the same for sloppy HTTP as for none.
        self.greeting = b""
        # Of the latest response.
        self.body: aiohttp.StreamReader | None = None
        self._protocol = protocol

    @classmethod
    def of(cls, connection: Connection) -> "_Witness":
        assert connection.protocol is not None
        transport = connection.transport
        if transport is None or transport.is_closing():
            return cls(connection.protocol)
        witness = transport.get_protocol()
        if not isinstance(witness, cls):
            witness = cls(connection.protocol)
            transport.set_protocol(witness)
        return witness

    def pass_on_error(self) -> None:
        """aiohttp does not tell a body's reader of a chunk that it can't parse, so the reader would wait in vain."""
        error = self._protocol.exception()
        if isinstance(error, HttpProcessingError) and self.body and not self.body.is_eof():
            self.body.set_exception(error)

    def data_received(self, data: bytes) -> None:
        if len(self.greeting) < _GREETING_BYTES:
            self.greeting += data[: _GREETING_BYTES - len(self.greeting)]
        self._protocol.data_received(data)

    def connection_lost(self, error: Exception | None) -> None:
        self.pass_on_error()
        self._protocol.connection_lost(error)

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()
