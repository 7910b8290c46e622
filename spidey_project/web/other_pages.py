"""The pages about workers, feeds and search, and signing in."""

from importlib import resources
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from spidey_project.crawls.status import store_status
from spidey_project.errors import SearchError
from spidey_project.feeds.health import feed_health, feed_states
from spidey_project.net.urls import host_of
from spidey_project.plan.jobs import Status
from spidey_project.search.base import Sort
from spidey_project.search.query import Filters
from spidey_project.web.api import Offset, search_filters, search_order
from spidey_project.web.guards import COOKIE
from spidey_project.web.rendering import Form, Paged, form_fields, render
from spidey_project.web.service import Served

router = APIRouter(include_in_schema=False)

_HITS = 10
_STATIC = {
    "style.css": ("spidey_project.reports", "text/css"),
    "web.css": ("spidey_project.web", "text/css"),
    "web.js": ("spidey_project.web", "text/javascript"),
    "icon.svg": ("spidey_project.web", "image/svg+xml"),
}


@router.get("/workers")
def workers_page(service: Served) -> Response:
    return render("workers.html", **store_status(service.store, service.store.crawls.all(Status.RUNNING)))


@router.get("/feeds")
def feeds_page(service: Served) -> Response:
    return render("feeds.html", feeds=sorted(feed_health(service.store), key=lambda feed: not feed["last_error"]))


@router.get("/search")
def search_page(
    request: Request,
    service: Served,
    filters: Annotated[Filters, Depends(search_filters)],
    sort: Annotated[Sort | None, Depends(search_order)],
    q: str = "",
    offset: Offset = 0,
) -> Response:
    hits, languages, error = [], [], None
    try:
        hits = service.find(q, filters, _HITS + 1, offset, sort)
        languages = service.search.index.languages()
    except SearchError as failure:
        error = str(failure)
    states = feed_states(service.store)
    sources = {state.resource_id: host_of(url) for url, state in states.items() if state.resource_id is not None}
    return render(
        "search.html",
        503 if error else 200,
        given=request.query_params,
        hits=Paged.of(request, hits, offset, _HITS),
        languages=sorted(languages),
        sources=sources,
        all_revisions=filters.all_revisions,
        is_asked=bool(q or sort or filters.is_narrowing),
        feeds=sorted(states),
        atom_query=request.url.remove_query_params("offset").query,
        error=error,
    )


@router.post("/login")
def log_in(request: Request, form: Annotated[Form, Depends(form_fields)]) -> Response:
    token = "".join(form.get("token", [])).strip()
    if not request.app.state.guard.accepts(token):
        return render("login.html", 401, failed=True)
    response = RedirectResponse("/", 303)
    response.set_cookie(COOKIE, token, httponly=True, samesite="lax", secure=request.url.scheme == "https")
    return response


@router.get("/static/{name}")
def static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404)
    package, media_type = _STATIC[name]
    content = (resources.files(package) / "templates" / name).read_bytes()
    return Response(content, media_type=media_type, headers={"Cache-Control": "max-age=600"})
