"""A run: its progress, its findings and its files."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from spidey_project.crawls import control
from spidey_project.crawls.status import Progress
from spidey_project.crawls.warnings import noted_outage, noted_warnings
from spidey_project.plan.jobs import Crawl, Status
from spidey_project.reports.text import searchable
from spidey_project.store.view import CrawlView
from spidey_project.watching.watches import all_watches
from spidey_project.web import browsing
from spidey_project.web.downloads import download, downloads_of
from spidey_project.web.finding_list import Wanted
from spidey_project.web.history import site_of
from spidey_project.web.rendering import Offset, Paged, crawl_path, render, see_other
from spidey_project.web.screens.spiders import spider_page
from spidey_project.web.service import Served, Service

router = APIRouter()

_FINDINGS = 50
_PLACES = 200
_NOTICES = 100
_LATEST_PAGES = 12


def render_run(request: Request, service: Service, crawl: Crawl, template: str, /, **context: Any) -> Response:
    return render(request, template, crawl=crawl, run=site_of(service, [crawl]).latest, **context)


@router.post("/crawls/{crawl_id}/cancel")
def cancel(crawl_id: str, service: Served) -> Response:
    if not service.crawl(crawl_id).complete:
        control.cancel(service.store, crawl_id)
    return see_other(crawl_path(crawl_id))


@router.post("/crawls/{crawl_id}/resume")
def resume(crawl_id: str, service: Served) -> Response:
    control.resume(service.store, service.crawl(crawl_id).id, public_only=service.public_only)
    return see_other(crawl_path(crawl_id))


@router.get("/crawls/{crawl_id}")
def results(
    crawl_id: str,
    request: Request,
    service: Served,
    q: str = "",
    kind: str = "",
    new: bool = False,
    by: str = "",
    offset: Offset = 0,
) -> Response:
    crawl = service.crawl(crawl_id)
    if crawl.owner.is_ordinary:
        return spider_page(request, service, crawl, offset)
    if crawl.status is Status.RUNNING:
        return _progress(request, service, crawl)
    findings = service.reporter.findings(crawl)
    if findings is None:
        return render_run(request, service, crawl, "preparing.html", tab="")
    wanted = Wanted(searchable(q.strip()), kind, new)
    found: Iterator[Any] = findings.by_page(wanted) if by == "page" else findings.by_link(wanted)
    return render_run(
        request,
        service,
        crawl,
        "results.html",
        report=findings.report,
        kinds=findings.kinds,
        accepted=findings.accepted,
        is_watched=any(watch.run == crawl.id for watch in all_watches(service.store)),
        wanted=wanted,
        found=Paged.of(request, islice(found, offset, None), offset, _FINDINGS),
        stop=None if crawl.complete else _why_stopped(service, crawl),
        downloads=downloads_of(findings.report),
    )


def _progress(request: Request, service: Service, crawl: Crawl) -> Response:
    progress = Progress.of(service.store, crawl)
    latest = browsing.latest_pages(CrawlView(service.store, crawl), progress, _LATEST_PAGES)
    warnings = noted_warnings(service.store, crawl.id)
    return render_run(request, service, crawl, "running.html", progress=progress, latest=latest, warnings=warnings)


def _why_stopped(service: Service, crawl: Crawl) -> str:
    progress = Progress.of(service.store, crawl)
    done = "before its first page"
    if progress.done:
        done = f"after {progress.done:,} of the {progress.known:,} URLs that it had found"
    if crawl.status is Status.CANCELLED:
        return f"It was cancelled {done}."
    if crawl.status is Status.FAILED:
        return f"It failed {done}."
    outage = noted_outage(service.store, crawl.id)
    if outage:
        return f"It paused {done}: {outage.message}."
    if crawl.deadline is not None and crawl.deadline <= service.store.now():
        return f"It reached its time limit {done}."
    return f"It was interrupted, or reached its time limit, {done}."


@router.get("/crawls/{crawl_id}/finding")
def finding_page(
    crawl_id: str, url: str, request: Request, service: Served, q: str = "", offset: Offset = 0
) -> Response:
    crawl = service.crawl(crawl_id)
    findings = service.reporter.findings(crawl)
    if findings is None:
        return render_run(request, service, crawl, "preparing.html")
    finding = findings.by_url.get(url)
    if finding is None:
        raise HTTPException(404, "This crawl has no finding for that link.")
    spread = findings.report.spread_of(finding)
    places = findings.places(finding, searchable(q.strip()))
    paged = Paged.of(request, islice(places, offset, None), offset, _PLACES)
    counts = {"count": len(places), "is_whole": len(places) == len(findings.places(finding, ""))}
    return render_run(request, service, crawl, "finding.html", finding=finding, spread=spread, places=paged, **counts)


@router.get("/crawls/{crawl_id}/notices")
def notices_page(
    crawl_id: str, kind: str, request: Request, service: Served, number: Offset = 0, offset: Offset = 0
) -> Response:
    """It lists the notices of one kind or, given a `number` from 1 on, the URLs of one of them."""
    crawl = service.crawl(crawl_id)
    findings = service.reporter.findings(crawl)
    if findings is None:
        return render_run(request, service, crawl, "preparing.html")
    notices = dict(findings.report.notice_groups).get(kind, [])
    if len(notices) < max(1, number):
        raise HTTPException(404, "This crawl has no such notice.")
    notice = notices[number - 1] if number else None
    paged = Paged.of(request, islice(notice.urls if notice else notices, offset, None), offset, _NOTICES)
    return render_run(request, service, crawl, "notices.html", kind=kind, notice=notice, paged=paged, offset=offset)


@router.get("/crawls/{crawl_id}/files/{name}")
def file(crawl_id: str, name: str, service: Served) -> Response:
    crawl = service.crawl(crawl_id)
    if name not in downloads_of(service.reporter.overview(crawl)):
        raise HTTPException(404, "This crawl has no such file.")
    saved_as, chunks = download(service.reporter.run_of(crawl), name)
    headers = {"Content-Disposition": f'attachment; filename="{saved_as}"'}
    return StreamingResponse(chunks, headers=headers, media_type="application/octet-stream")
