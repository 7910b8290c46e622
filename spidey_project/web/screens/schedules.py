"""A site's schedule."""

from fastapi import APIRouter, HTTPException, Request, Response

from spidey_project.base.errors import UsageError
from spidey_project.crawls.runs import site_key
from spidey_project.notify import outbox
from spidey_project.watching import watches
from spidey_project.web.history import runs_of
from spidey_project.web.rendering import Form, see_other
from spidey_project.web.schedule_form import schedule_of
from spidey_project.web.scheduling import set_schedule
from spidey_project.web.screens.sites import render_site
from spidey_project.web.service import Served

router = APIRouter()


@router.post("/sites/{series}/schedule")
def schedule(series: str, request: Request, service: Served, fields: Form) -> Response:
    latest = runs_of(service, series)[0]
    try:
        set_schedule(service, latest, schedule_of(fields, service.store.now()))
    except UsageError as error:
        return render_site(request, service, series, typed=fields, error=str(error))
    return see_other(f"/sites/{series}#schedule")


@router.post("/sites/{series}/unschedule")
def stop(series: str, service: Served) -> Response:
    found = [watch for watch in watches.all_watches(service.store) if watch.crawl.series == series]
    if not found:
        raise HTTPException(404, "This site has no schedule.")
    watches.remove(service.store, found[0])
    has_runs = any(crawl.series == series for crawl in service.store.crawls.all())
    return see_other(f"/sites/{series}#schedule" if has_runs else "/")


@router.post("/sites/{series}/discard")
def discard_notices(series: str, service: Served) -> Response:
    outbox.withdraw(service.store, site_key(runs_of(service, series)[0]))
    return see_other(f"/sites/{series}")
