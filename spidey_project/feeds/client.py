"""What the poller needs from the crawler that runs it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Protocol

from spidey_project.errors import SpideyError
from spidey_project.net.responses import HttpResponse
from spidey_project.store.entries import Entry

# Is given the entries that are new or revised, before they are stored.
Announce = Callable[[Sequence[Entry]], Awaitable[None]]


class Client(Protocol):
    """Fetches for one poll of one feed. Both methods follow redirects, and raise FetchError."""

    async def feed(self, headers: Mapping[str, str]) -> tuple[str, HttpResponse]:
        """The final URL, and its response."""

    async def article(self, url: str, delay: float) -> HttpResponse: ...


def require_success(response: HttpResponse) -> None:
    if not response.is_success:
        raise SpideyError(f"the server answered {response.status}")
