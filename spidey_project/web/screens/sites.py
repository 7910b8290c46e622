"""The home page, which lists the sites, and the page of one site."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice

from fastapi import APIRouter, Request, Response

from spidey_project.watching import watches
from spidey_project.watching.schedule import WEEKDAYS
from spidey_project.web.history import Site, crawls_by_series, runs_of, site_of
from spidey_project.web.plain_options import differences, in_plain_words
from spidey_project.web.rendering import Offset, Paged, render
from spidey_project.web.schedule_form import fields_of
from spidey_project.web.screens.spiders import spider_runs
from spidey_project.web.screens.starting import new_crawl
from spidey_project.web.service import Served, Service

router = APIRouter()

_SITES = 25
_RUNS_IN_TREND = 12
_RUNS = 30
_SPIDER_RUNS = 5


@router.get("/")
def home(request: Request, service: Served, offset: Offset = 0) -> Response:
    by_series = crawls_by_series(service)
    series = list(by_series.values())
    watched = {watch.crawl.series: watch for watch in watches.all_watches(service.store)}
    spiders = list(islice(spider_runs(service), _SPIDER_RUNS))
    if not (series or spiders or watched):
        return new_crawl(request, service)
    paged = Paged.of(request, series[offset:], offset, _SITES)
    sites = [site_of(service, crawls[:_RUNS_IN_TREND]) for crawls in paged.items]
    is_changing = service.reporter.is_making_headlines or any(site.latest.is_running for site in sites)
    is_changing |= any(run.state == "running" for run in spiders)
    return render(
        request,
        "home.html",
        sites=sites,
        paged=paged,
        labels=_labels(sites),
        spiders=spiders,
        watched=watched,
        to_come=[watch for key, watch in watched.items() if key not in by_series],
        is_changing=is_changing,
    )


def _labels(sites: list[Site]) -> list[str]:
    """Say of each what it does. If two have the same URL, that is all that tells them apart."""
    starts = Counter(site.config.starts[:1] for site in sites)
    labels = []
    for site in sites:
        phrases = differences(site.config, site.preset.config)
        shown = phrases if starts[site.config.starts[:1]] > 1 else phrases[:2]
        labels.append((site.config.starts[:1], " · ".join([site.preset.label, *shown])))
    return [
        f"{label} · series {site.latest.crawl.series[:6]}" if labels.count((start, label)) > 1 else label
        for site, (start, label) in zip(sites, labels, strict=True)
    ]


@router.get("/sites/{series}")
def site_page(series: str, request: Request, service: Served, offset: Offset = 0) -> Response:
    return render_site(request, service, series, offset)


def render_site(
    request: Request, service: Service, series: str, offset: int = 0, typed: Mapping[str, str] = {}, error: str = ""
) -> Response:
    """`typed` has the fields of a schedule that was refused."""
    crawls = runs_of(service, series)
    site = site_of(service, crawls[:_RUNS])
    paged = Paged.of(request, crawls[offset:], offset, _RUNS)
    runs = site_of(service, paged.items).runs if offset else site.runs
    watch = watches.find_watch(service.store, crawls[0])
    return render(
        request,
        "site.html",
        422 if error else 200,
        site=site,
        runs=runs,
        paged=paged,
        options=list(in_plain_words(site.config)),
        is_changing=service.reporter.is_making_headlines or any(run.is_running for run in runs),
        watch=watch,
        fields={**fields_of(watch.schedule if watch else None), **typed},
        weekdays=WEEKDAYS,
        error=error,
        targets=list(dict.fromkeys([*(watch.notify if watch else ()), *(each.name for each in service.targets)])),
        undelivered=watches.undelivered(service.store, crawls[0]),
    )
