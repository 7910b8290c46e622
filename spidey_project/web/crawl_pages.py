"""The pages about crawls."""

from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from spidey_project.crawls import control
from spidey_project.crawls.status import Progress, live_workers, why_waiting
from spidey_project.crawls.warnings import noted_outage, noted_warnings
from spidey_project.errors import UsageError
from spidey_project.options.config import CHECK_DEFAULTS, LINK_CHECKER, OPTIONS
from spidey_project.plan.jobs import Page, Status
from spidey_project.store.view import CrawlView
from spidey_project.web import browsing
from spidey_project.web.api import Offset
from spidey_project.web.rendering import Form, Paged, crawl_path, form_fields, render
from spidey_project.web.service import Served, Service

router = APIRouter(include_in_schema=False)

_ROWS = 50
_LINKS = 200
_SOURCE_CHARACTERS = 200_000
_SWITCHES = ("check_external", "check_anchors", "obey_robots")
# What a link check takes from `spidey check`, unless the form says otherwise.
_AS_IN_CHECK = ("retries_on_error", "outage_wait", "trap_guard", "same_port_only")
_NEW_FORM: Form = {"processors": [LINK_CHECKER, "word-counter"], "check_anchors": ["on"], "obey_robots": ["on"]}


def _home(request: Request, service: Service, form: Form, offset: int = 0, error: str | None = None) -> Response:
    history = Paged.of(request, service.store.crawls.all()[::-1][offset:], offset, _ROWS)
    return render("home.html", 422 if error else 200, form=form, error=error, history=history, options=OPTIONS)


@router.get("/")
def home(request: Request, service: Served, offset: Offset = 0) -> Response:
    return _home(request, service, _NEW_FORM, offset)


@router.post("/")
def start(request: Request, service: Served, form: Annotated[Form, Depends(form_fields)]) -> Response:
    options: dict[str, Any] = {name: texts if len(texts) > 1 else texts[0].strip() for name, texts in form.items()}
    # A box that is not ticked sends nothing.
    options |= {name: name in form for name in _SWITCHES} | {"processors": form.get("processors", [])}
    if LINK_CHECKER in options["processors"]:
        options = {name: CHECK_DEFAULTS[name] for name in _AS_IN_CHECK} | options
    else:
        options |= {"check_external": False, "check_anchors": False}
    try:
        return RedirectResponse(crawl_path(service.start(options).id), 303)
    except UsageError as error:
        return _home(request, service, form, error=str(error))


@router.post("/crawls/{crawl_id}/cancel")
def cancel(crawl_id: str, service: Served) -> Response:
    if not service.crawl(crawl_id).complete:
        control.cancel(service.store, crawl_id)
    return RedirectResponse(crawl_path(crawl_id), 303)


@router.post("/crawls/{crawl_id}/resume")
def resume(crawl_id: str, service: Served) -> Response:
    control.resume(service.store, service.crawl(crawl_id).id)
    return RedirectResponse(crawl_path(crawl_id), 303)


@router.get("/crawls/{crawl_id}")
def crawl_page(crawl_id: str, request: Request, service: Served, q: str = "", offset: Offset = 0) -> Response:
    crawl, store = service.crawl(crawl_id), service.store
    if crawl.status is Status.RUNNING:
        progress = Progress.of(store, crawl)
        latest = browsing.latest_pages(CrawlView(store, crawl), progress, 12)
        waiting = why_waiting(store, crawl, live_workers(store))
        warnings = noted_warnings(store, crawl.id)
        return render("running.html", crawl=crawl, progress=progress, latest=latest, waiting=waiting, warnings=warnings)
    if (report := service.overview(crawl)) is None:
        return render("running.html", crawl=crawl, progress=None)
    wanted = q.strip().lower()
    found = [each for each in report.findings_by_urgency if not wanted or each.mentions(wanted)]
    findings = Paged.of(request, found[offset:], offset, _ROWS)
    outage = noted_outage(store, crawl.id)
    return render("results.html", crawl=crawl, report=report, q=q, findings=findings, outage=outage)


@router.get("/crawls/{crawl_id}/finding")
def finding_page(crawl_id: str, url: str, request: Request, service: Served, offset: Offset = 0) -> Response:
    crawl = service.crawl(crawl_id)
    report = service.overview(crawl) if crawl.status is not Status.RUNNING else None
    if report is None:
        return RedirectResponse(crawl_path(crawl_id), 303)
    if not (finding := next((each for each in report.findings if each.url == url), None)):
        raise HTTPException(404, "This crawl has no finding for that link.")
    referrers = Paged.of(request, finding.referrers[offset : offset + _LINKS + 1], offset, _LINKS)
    return render("finding.html", crawl=crawl, finding=finding, referrers=referrers)


def _visit(view: CrawlView, url: str) -> Page:
    if page := view.visit(url):
        return page
    raise HTTPException(404, "This crawl did not reach that URL.")


@router.get("/crawls/{crawl_id}/tree")
def tree_page(crawl_id: str, service: Served, url: str = "", start: Offset = 0) -> Response:
    view = CrawlView(service.store, service.crawl(crawl_id))
    children = list(islice(browsing.children_of(view, _visit(view, url) if url else None, start), _LINKS + 1))
    more = crawl_path(crawl_id, "/tree", url=url, start=children[-1][0]) if len(children) > _LINKS else None
    return render("tree.html", crawl=view.crawl, url=url, children=[page for _, page in children[:_LINKS]], more=more)


@router.get("/crawls/{crawl_id}/page")
def page_page(crawl_id: str, url: str, request: Request, service: Served, offset: Offset = 0) -> Response:
    view = CrawlView(service.store, service.crawl(crawl_id))
    page = _visit(view, url)
    links = browsing.links_of(view, page)
    shown = [(link, view.visit(link)) for link in links[offset : offset + _LINKS + 1]]
    cached = browsing.cached_response(view, page)
    is_text = cached and (
        cached.content_type.startswith("text/") or cached.content_type.endswith(("xml", "json", "script"))
    )
    source = cached.text if cached and is_text else ""
    return render(
        "page.html",
        crawl=view.crawl,
        page=page,
        parent=view.at(page.job.parent),
        link_count=len(links),
        links=Paged.of(request, shown, offset, _LINKS),
        source=source[:_SOURCE_CHARACTERS].expandtabs(4).splitlines(),
        is_cut=len(source) > _SOURCE_CHARACTERS,
    )
