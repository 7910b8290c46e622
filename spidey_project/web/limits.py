"""How much a visitor may send."""

from collections.abc import Mapping
from typing import Any

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spidey_project.base.errors import UsageError

MOST_BODY_BYTES = 10_000_000
# Compiling a pattern takes seconds for each megabyte.
MOST_CHARACTERS = 100_000
_MOST_WORDS = 200_000
_LONG_LISTS = ("url", "expect_redirect", "stop_words")


class BodyLimit:
    """Answers 413 to a large body, before reading it if its length is declared."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def receive_within_limit() -> Message:
            nonlocal size
            _check_body(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            size += len(message.get("body", b""))
            _check_body(size)
            return message

        await self._app(scope, receive_within_limit if scope["type"] == "http" else receive, send)


def _check_body(size: int) -> None:
    if size > MOST_BODY_BYTES:
        raise HTTPException(413, f"The request is over the limit of {MOST_BODY_BYTES // 1_000_000} MB.")


def check_sizes(options: Mapping[str, Any]) -> None:
    """Raise UsageError for a value that would take long even to parse."""
    for name, value in options.items():
        text = str(value)
        if name in _LONG_LISTS:
            if len(text.split(maxsplit=_MOST_WORDS)) > _MOST_WORDS:
                raise UsageError(f"{name}: it has more than {_MOST_WORDS:,} entries")
        elif len(name) + len(text) > MOST_CHARACTERS:
            raise UsageError(f"{name[:40]}: it is longer than {MOST_CHARACTERS:,} characters")
