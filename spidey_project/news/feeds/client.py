"""What the poller needs from the crawler that runs it."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Protocol

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.backoff import retry_after
from spidey_project.base.net.responses import HttpResponse
from spidey_project.store.entries import Entry

# A server's mistake must not silence its feed for good.
_LONGEST_WAIT = 86400

# Is given the entries that are new or revised, before they are stored.
Announce = Callable[[Sequence[Entry]], Awaitable[None]]


class Client(Protocol):
    """Fetches for one poll of one feed. Both methods follow redirects, and raise FetchError."""

    async def document(self, url: str, headers: Mapping[str, str]) -> tuple[str, HttpResponse]:
        """Return the final URL of the feed or of something that it stands for, and its response."""

    async def article(self, url: str, delay: float, headers: Mapping[str, str]) -> tuple[str, HttpResponse]: ...


class BusyError(SpideyError):
    """The server asks to be left alone for a time."""

    def __init__(self, status: int, seconds: float) -> None:
        super().__init__(f"the server answered {status}, and asked for a wait of {seconds:,.0f} s")
        self.until = time.time() + seconds


def asked_wait(status: int, header: str | None) -> float:
    """Return the seconds for which a busy server asks to be left alone. A crawl would wait two minutes at most."""
    if status not in (429, 503):
        return 0
    return retry_after(header, time.time(), _LONGEST_WAIT) or 0


def require_success(response: HttpResponse) -> None:
    wait = asked_wait(response.status, response.headers.get("retry-after"))
    if wait:
        raise BusyError(response.status, wait)
    if not response.is_success:
        raise SpideyError(f"the server answered {response.status}")


def conditions(etag: str | None, modified: str | None) -> dict[str, str]:
    """Return the headers that ask for a document only if it has changed."""
    headers = {"If-None-Match": etag, "If-Modified-Since": modified}
    return {name: value for name, value in headers.items() if value}
