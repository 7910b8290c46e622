"""Who may use the server: the Host and Origin checks, the token, and the headers of every answer."""

import base64
import secrets
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote

from fastapi import Request, Response

from spidey_project.base.net.urls import host_of, ip_address
from spidey_project.web.rendering import is_for_programs, problem, render

COOKIE = "spidey_session"
_OPEN_PATHS = ("/login", "/logout", "/static/")
# Charts set their bars' widths in style attributes.
CONTENT_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
)
_HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Otherwise Back would show a page after signing out.
    "Cache-Control": "no-store",
}
LIFETIME_SECONDS = 30 * 86400
_MOST_SESSIONS = 1000


def is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address.is_loopback if address else host == "localhost"


class Sessions:
    """They are kept in memory, so a restart signs everyone out."""

    def __init__(self) -> None:
        self._ends: dict[str, float] = {}
        self._lock = threading.Lock()

    def begin(self) -> str:
        value = secrets.token_urlsafe()
        with self._lock:
            self._ends[value] = time.time() + LIFETIME_SECONDS
            if len(self._ends) > _MOST_SESSIONS:
                del self._ends[next(iter(self._ends))]
        return value

    def has(self, value: str) -> bool:
        return self._ends.get(value, 0) > time.time()

    def end(self, value: str) -> None:
        with self._lock:
            self._ends.pop(value, None)


@dataclass(frozen=True)
class Guard:
    token: str | None = None
    # The names that the server answers to, besides loopback's.
    hosts: frozenset[str] = frozenset()
    # True off loopback. An address, unlike a name, can't be pointed here by another site's DNS.
    any_address: bool = False
    sessions: Sessions = field(default_factory=Sessions)

    async def __call__(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        request.state.is_signed_in = self.sessions.has(request.cookies.get(COOKIE, ""))
        response = self._refusal(request) or await proceed(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def accepts(self, token: str) -> bool:
        return not self.token or secrets.compare_digest(token.encode(), self.token.encode())

    def _refusal(self, request: Request) -> Response | None:
        authority, path = request.headers.get("host", ""), request.scope["path"]
        host = "" if set(authority) & set("@/?#\\") else host_of(f"http://{authority}")
        if not (is_loopback(host) or host in self.hosts or (self.any_address and ip_address(host))):
            return problem(request, 403, "This server does not answer to that host name. See --allowed-host.")
        if request.method not in ("GET", "HEAD") and _is_from_elsewhere(request, authority):
            return problem(request, 403, "A request from another site can't change anything here.")
        if request.state.is_signed_in or self.accepts(_token_of(request)) or path.startswith(_OPEN_PATHS):
            return None
        if is_for_programs(path):
            refusal = problem(request, 401, "Send the token as `Authorization: Bearer TOKEN`.")
            # wget and many feed readers send a password only when they are challenged.
            refusal.headers["WWW-Authenticate"] = 'Basic realm="Spidey"'
            return refusal
        wanted = f"{quote(path)}?{request.url.query}".removesuffix("?") if request.method == "GET" else "/"
        return render(request, "login.html", 401, has_failed=False, wanted=wanted)


def _is_from_elsewhere(request: Request, authority: str) -> bool:
    is_own_origin = request.headers.get("origin") in (None, f"http://{authority}", f"https://{authority}")
    return not is_own_origin or request.headers.get("sec-fetch-site") in ("cross-site", "same-site")


def _token_of(request: Request) -> str:
    """Feed readers can send a password, but seldom a bearer token."""
    given = request.headers.get("authorization", "")
    if given.startswith("Basic "):
        with suppress(ValueError):
            return base64.b64decode(given.removeprefix("Basic ")).decode().partition(":")[2]
    return given.removeprefix("Bearer ")
