"""Who may use the server: the Host and Origin checks, the token, and the headers of every answer."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import Request, Response

from spidey_project.net.urls import host_of, ip_address
from spidey_project.web.rendering import problem, render

COOKIE = "spidey_token"
_OPEN_PATHS = ("/login", "/static/")
_HEADERS = {
    # Charts set their bars' widths in style attributes.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address.is_loopback if address else host == "localhost"


@dataclass(frozen=True)
class Guard:
    token: str | None = None
    # The names that the server answers to, besides loopback's.
    hosts: frozenset[str] = frozenset()
    # True off loopback. An address, unlike a name, can't be pointed here by another site's DNS.
    any_address: bool = False

    async def __call__(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._refusal(request) or await proceed(request)
        response.headers.update(_HEADERS)
        return response

    def accepts(self, token: str) -> bool:
        return not self.token or secrets.compare_digest(token.encode(), self.token.encode())

    def _refusal(self, request: Request) -> Response | None:
        authority, path = request.headers.get("host", ""), request.scope["path"]
        host = "" if set(authority) & set("@/?#\\") else host_of(f"http://{authority}")
        if not (is_loopback(host) or host in self.hosts or (self.any_address and ip_address(host))):
            return problem(request, 403, "This server does not answer to that host name. See --allowed-host.")
        if request.method not in ("GET", "HEAD"):
            origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
            if origin not in (None, f"http://{authority}", f"https://{authority}") or site in (
                "cross-site",
                "same-site",
            ):
                return problem(request, 403, "A request from another site can't change anything here.")
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.accepts(bearer) or self.accepts(request.cookies.get(COOKIE, "")) or path.startswith(_OPEN_PATHS):
            return None
        if path.startswith("/api/"):
            return problem(request, 401, "Send the token as `Authorization: Bearer TOKEN`.")
        return render("login.html", 401, failed=False)
