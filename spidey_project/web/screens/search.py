"""Searching the stories and the searchable crawls."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request, Response

from spidey_project.base.errors import SearchError
from spidey_project.base.net.urls import host_of
from spidey_project.base.wording import counted
from spidey_project.news.feeds.health import feed_names, feed_states, feed_titles
from spidey_project.news.reading import saved_searches
from spidey_project.news.search.base import Sort
from spidey_project.news.search.query import Filters
from spidey_project.web.rendering import Form, Offset, Paged, path_with, render, see_other
from spidey_project.web.service import Served, Service
from spidey_project.web.shelves import Shelved

router = APIRouter()

_HITS = 10
# Telling stories from their copies takes time for each hit, so more than this many are estimated.
_MOST_COUNTED = 2000
_DATE = "give a date such as 2026-03-17"
# Each field's label, and what to say if it can't be read.
_FIELDS = {
    "lang": ("Language", "choose one from the list"),
    "resource_id": ("Source", "choose one from the list"),
    "since": ("From", _DATE),
    "until": ("To", _DATE),
    "feed": ("Feed", "choose one from the list"),
}


@router.get("/search")
def search(
    request: Request, service: Served, q: str = "", sort: str = "", all_revisions: bool = False, offset: Offset = 0
) -> Response:
    filters, errors = _filters(request.query_params, all_revisions)
    order = Sort.DATE if sort == Sort.DATE else None
    is_asked = not errors and bool(q.strip() or order or filters.is_narrowing)
    hits, total, languages, failure = [], "", [], None
    try:
        languages = service.search.index.languages()
        if is_asked:
            hits = service.find(q, filters, _HITS + 1, offset, order)
            total = _total(service, q, filters) if hits or offset else ""
    except SearchError as error:
        failure = str(error)
    states, names = feed_states(service.store), feed_names(service.store)
    return render(
        request,
        "search.html",
        503 if failure else 422 if errors else 200,
        hits=Paged.of(request, hits, offset, _HITS),
        total=total,
        is_asked=is_asked,
        errors=errors,
        failure=failure,
        languages=sorted(languages),
        sources={state.resource_id: host_of(url) for url, state in states.items() if state.resource_id is not None},
        names=names,
        titles=feed_titles(service.store, names),
        all_revisions=all_revisions,
        targets=[target.name for target in service.targets],
        edited=saved_searches.saved_searches(service.store).get(request.query_params.get("edit", "")),
        atom_query=request.url.remove_query_params(["offset", "edit"]).query,
    )


@router.post("/search/save")
def save(request: Request, service: Served, fields: Form) -> Response:
    given = {name: value for name, value in request.query_params.items() if value and name in ("q", *_FIELDS)}
    wanted = saved_searches.SavedSearch(fields.get("name", ""), given, "notifies" in fields)
    saved = saved_searches.save(service.store, service.search, wanted)
    edited = saved_searches.saved_searches(service.store).get(fields.get("edit", ""))
    if edited and edited.name != saved.name:
        saved_searches.delete(service.store, edited)
    return see_other(path_with("/news", search=saved.name))


@router.post("/search/delete")
def delete(service: Served, shelf: Shelved) -> Response:
    saved_searches.delete(service.store, shelf.saved(service))
    return see_other("/news")


def _filters(given: Mapping[str, str], all_revisions: bool) -> tuple[Filters, dict[str, str]]:
    """Give the filters, and a message for each field that can't be used."""
    parsed: dict[str, Any] = dict.fromkeys(_FIELDS)
    errors = {}
    for name, (label, advice) in _FIELDS.items():
        try:
            parsed[name] = saved_searches.FILTERS[name](given[name]) if given.get(name) else None
        except ValueError:
            errors[name] = f"{label}: {advice}"
    if parsed["since"] and parsed["until"] and parsed["since"] > parsed["until"]:
        errors["since"] = "From: it is later than To"
    return Filters(language=parsed.pop("lang"), **parsed, all_revisions=all_revisions), errors


def _total(service: Service, text: str, filters: Filters) -> str:
    estimate = service.search.estimate(text, filters)
    if estimate > _MOST_COUNTED:
        return f"About {counted(estimate, 'hit')}"
    return counted(service.search.count(text, filters), "hit")
