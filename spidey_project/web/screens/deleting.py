"""Deleting a run, or a site with all that the store has of it."""

import shutil
from collections.abc import Sequence

from fastapi import APIRouter, HTTPException, Request, Response

from spidey_project.crawls.pruning import drop, series_key
from spidey_project.crawls.runs import site_key
from spidey_project.crawls.status import live_workers
from spidey_project.plan.jobs import Crawl, Status
from spidey_project.reports.accepted import accepted_links, set_accepted
from spidey_project.reports.telling import forget_told
from spidey_project.watching import watches
from spidey_project.web.history import crawls_by_series, runs_of
from spidey_project.web.rendering import render, see_other
from spidey_project.web.scheduling import own_watch
from spidey_project.web.service import Served, Service
from spidey_project.web.starter import is_from_here

router = APIRouter()


@router.get("/crawls/{crawl_id}/delete")
def run_deletion(crawl_id: str, request: Request, service: Served) -> Response:
    crawl = service.crawl(crawl_id)
    is_last = len(crawls_by_series(service).get(crawl.series, [])) == 1
    watch = own_watch(service, crawl) if is_last else None
    return render(request, "deletion.html", crawl=crawl, runs=None, is_last=is_last, watch=watch)


@router.post("/crawls/{crawl_id}/delete")
def delete_run(crawl_id: str, service: Served) -> Response:
    crawl = service.crawl(crawl_id)
    _refuse_running(service, [crawl])
    _drop(service, [crawl])
    return see_other(f"/sites/{crawl.series}" if crawl.series in crawls_by_series(service) else "/")


@router.get("/sites/{series}/delete")
def site_deletion(series: str, request: Request, service: Served) -> Response:
    runs = runs_of(service, series)
    return render(request, "deletion.html", crawl=runs[0], runs=runs)


@router.post("/sites/{series}/delete")
def delete_site(series: str, service: Served) -> Response:
    store, runs = service.store, runs_of(service, series)
    _refuse_running(service, runs)
    latest, site = runs[0], site_key(runs[0])
    if watch := own_watch(service, latest):
        watches.remove(store, watch)
    others = [crawls[0] for key, crawls in crawls_by_series(service).items() if key != series]
    if all(site_key(other) != site for other in others if set(other.starts) == set(latest.starts)):
        for url in accepted_links(store, latest):
            set_accepted(store, latest, url, None)
        forget_told(store, site)
    store.notes.delete(series_key(series))
    # Last, so that the site is there to be deleted again after a crash.
    _drop(service, runs_of(service, series))
    return see_other("/")


def _refuse_running(service: Service, crawls: Sequence[Crawl]) -> None:
    """A run whose process was killed still says that it is running."""
    worked_on = {crawl_id for worker in live_workers(service.store) for crawl_id in worker.crawls}
    for crawl in crawls:
        if crawl.status is Status.RUNNING and crawl.id in worked_on:
            raise HTTPException(409, f"The run {crawl.id} is under way. Cancel it first.")


def _drop(service: Service, crawls: Sequence[Crawl]) -> None:
    for crawl in filter(is_from_here, crawls):
        shutil.rmtree(crawl.options["output_dir"], ignore_errors=True)
    drop(service.store, crawls)
