"""Signing in with the server's token, and out."""

from fastapi import APIRouter, Request, Response

from spidey_project.web.guards import COOKIE, LIFETIME_SECONDS, Guard
from spidey_project.web.rendering import Form, own_path, render, see_other

router = APIRouter()


@router.get("/login")
def login_page(request: Request) -> Response:
    if request.state.is_signed_in or not _guard(request).token:
        return see_other("/")
    return render(request, "login.html", has_failed=False, wanted="/")


@router.post("/login")
def log_in(request: Request, fields: Form) -> Response:
    wanted = own_path(fields.get("wanted", ""))
    guard = _guard(request)
    if not guard.accepts(fields.get("token", "").strip()):
        return render(request, "login.html", 401, has_failed=True, wanted=wanted)
    response = see_other(wanted)
    is_secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, guard.sessions.begin(), LIFETIME_SECONDS, httponly=True, secure=is_secure)
    return response


@router.post("/logout")
def log_out(request: Request) -> Response:
    _guard(request).sessions.end(request.cookies.get(COOKIE, ""))
    response = see_other("/login")
    response.delete_cookie(COOKIE)
    return response


def _guard(request: Request) -> Guard:
    guard: Guard = request.app.state.guard
    return guard
