"""The JSON API."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from spidey_project.crawls import control
from spidey_project.crawls.status import crawl_status, live_workers, store_status
from spidey_project.news.feeds.health import feed_health
from spidey_project.news.reading.saved_searches import FILTERS
from spidey_project.news.search.base import Sort
from spidey_project.news.search.query import Filters
from spidey_project.options import values
from spidey_project.options.config import OPTIONS
from spidey_project.reports.publish import FILE_NAMES, render
from spidey_project.web.atom import atom_feed
from spidey_project.web.downloads import batched
from spidey_project.web.rendering import Offset
from spidey_project.web.service import Served
from spidey_project.web.starter import SERVER_OPTIONS

router = APIRouter(prefix="/api")

Json = dict[str, Any]
Limit = Annotated[int, Query(ge=0, le=1000)]
_MEDIA_TYPES = {
    "json": "application/json",
    "html": "text/html",
    "csv": "text/csv",
    "junit": "application/xml",
    "markdown": "text/markdown",
}
_OPTIONS_SCHEMA = {
    "required": ["url"],
    "properties": {name: {"description": spec.help} for name, spec in OPTIONS.items() if name not in SERVER_OPTIONS},
}


def search_filters(
    lang: str = "", resource_id: str = "", since: str = "", until: str = "", feed: str = "", all_revisions: bool = False
) -> Filters:
    return Filters(
        _parsed("lang", lang),
        _parsed("resource_id", resource_id),
        _parsed("since", since),
        _parsed("until", until),
        _parsed("feed", feed),
        all_revisions,
    )


def search_order(sort: str = "") -> Sort | None:
    if sort and sort not in list(Sort):
        raise HTTPException(422, f"sort: choose from {', '.join(Sort)}")
    return Sort(sort) if sort else None


def _parsed(name: str, text: str) -> Any:
    """An empty value, as a form sends, is no filter."""
    return values.named(name, FILTERS[name], text) if text else None


@router.post("/crawls", status_code=201)
def start_crawl(options: Annotated[Json, Body(json_schema_extra=_OPTIONS_SCHEMA)], service: Served) -> Json:
    """Start a crawl. The answer has its `crawl_id`."""
    crawl = service.starter.start(service.starter.config_of(options))
    return get_crawl(crawl.id, service)


@router.get("/crawls")
def list_crawls(service: Served) -> Json:
    """Every crawl and the live workers, as `spidey status --json` gives them."""
    return store_status(service.store, service.store.crawls.all())


@router.get("/crawls/{crawl_id}")
def get_crawl(crawl_id: str, service: Served) -> Json:
    """Its `status`, whether it is `complete`, and its `jobs` by state."""
    return crawl_status(service.store, service.crawl(crawl_id), live_workers(service.store))


@router.post("/crawls/{crawl_id}/cancel")
def cancel_crawl(crawl_id: str, service: Served) -> Json:
    control.cancel(service.store, service.crawl(crawl_id).id)
    return get_crawl(crawl_id, service)


@router.post("/crawls/{crawl_id}/resume")
def resume_crawl(crawl_id: str, service: Served) -> Json:
    control.resume(service.store, service.crawl(crawl_id).id, public_only=service.public_only)
    return get_crawl(crawl_id, service)


@router.get("/crawls/{crawl_id}/report")
def get_report(crawl_id: str, service: Served, format: str = "json") -> StreamingResponse:
    """report.json as it stands, or the report in the format `html`, `csv`, `junit`, `markdown` or another."""
    if format not in FILE_NAMES:
        raise HTTPException(422, f"format: choose from {', '.join(FILE_NAMES)}")
    batches = batched(render(service.reporter.full_report(service.crawl(crawl_id)), format))
    download = {"Content-Disposition": f'attachment; filename="{FILE_NAMES[format]}"'}
    return StreamingResponse(batches, headers=download, media_type=_MEDIA_TYPES.get(format, "text/plain"))


@router.get("/feeds")
def list_feeds(service: Served) -> list[Json]:
    """As `spidey feeds list --json` gives them."""
    return feed_health(service.store)


@router.get("/search")
def search(
    service: Served,
    filters: Annotated[Filters, Depends(search_filters)],
    sort: Annotated[Sort | None, Depends(search_order)],
    q: str | None = None,
    limit: Limit = 10,
    offset: Offset = 0,
    count: bool = False,
) -> list[Json] | int:
    """Hits as `spidey search --json` gives them, or with `count` their number."""
    if count:
        return service.count(q or "", filters)
    if q is None and sort is None and not filters.is_narrowing:
        raise HTTPException(422, "q: give a query, a filter or sort=date")
    return [hit.to_json() for hit in service.find(q or "", filters, limit, offset, sort)]


@router.get("/search.atom", response_class=Response)
def search_feed(
    request: Request,
    service: Served,
    filters: Annotated[Filters, Depends(search_filters)],
    sort: Annotated[Sort | None, Depends(search_order)],
    q: str = "",
    limit: Limit = 50,
    offset: Offset = 0,
) -> Response:
    """The same search as an Atom feed, newest first."""
    hits = service.find(q, filters, limit, offset, sort or Sort.DATE)
    return Response(atom_feed(q, str(request.url), hits), media_type="application/atom+xml; charset=utf-8")
