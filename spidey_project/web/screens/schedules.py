"""A site's schedule."""

from dataclasses import replace

from fastapi import APIRouter, HTTPException, Request, Response

from spidey_project.base.errors import UsageError
from spidey_project.crawls.runs import site_key, stored_config
from spidey_project.notify import outbox
from spidey_project.plan.jobs import Crawl
from spidey_project.watching import watches
from spidey_project.watching.schedule import Schedule
from spidey_project.watching.watches import Watch
from spidey_project.web.history import runs_of
from spidey_project.web.rendering import Form, see_other
from spidey_project.web.schedule_form import schedule_of
from spidey_project.web.screens.sites import render_site
from spidey_project.web.service import Served, Service
from spidey_project.web.starter import readable_baseline, repeatable_options

router = APIRouter()


@router.post("/sites/{series}/schedule")
def schedule(series: str, request: Request, service: Served, fields: Form) -> Response:
    latest = runs_of(service, series)[0]
    try:
        wanted = schedule_of(fields, service.store.now())
        watches.save(service.store, _watch_of(service, latest, wanted))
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


def _watch_of(service: Service, latest: Crawl, wanted: Schedule) -> Watch:
    """A watch keeps its targets, and its options unless those were edited."""
    store = service.store
    old, due = watches.find_watch(store, latest), wanted.after(store.now())
    if old and old.crawl.series == latest.series:
        return replace(old, schedule=wanted, due=due)
    config = service.starter.config_of(repeatable_options(latest))
    own = {"keep": stored_config(latest).keep, "baseline": readable_baseline(latest), "notify": old and old.notify}
    return watches.new_watch(store, config.replace(**own), wanted, due, public_only=service.public_only)
