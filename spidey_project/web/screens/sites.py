"""The home page, which lists the sites, and the page of one site."""

from collections import Counter
from itertools import islice

from fastapi import APIRouter, HTTPException, Request, Response

from spidey_project.web.history import Site, crawls_by_series, site_of
from spidey_project.web.plain_options import differences, in_plain_words
from spidey_project.web.rendering import Offset, Paged, render
from spidey_project.web.screens.spiders import spider_runs
from spidey_project.web.screens.starting import new_crawl
from spidey_project.web.service import Served

router = APIRouter()

_SITES = 25
_RUNS_IN_TREND = 12
_RUNS = 30
_SPIDER_RUNS = 5


@router.get("/")
def home(request: Request, service: Served, offset: Offset = 0) -> Response:
    series = list(crawls_by_series(service).values())
    spiders = list(islice(spider_runs(service), _SPIDER_RUNS))
    if not (series or spiders):
        return new_crawl(request, service)
    paged = Paged.of(request, series[offset:], offset, _SITES)
    sites = [site_of(service, crawls[:_RUNS_IN_TREND]) for crawls in paged.items]
    is_changing = service.reporter.is_making_headlines or any(site.latest.is_running for site in sites)
    is_changing |= any(run.state == "running" for run in spiders)
    return render(
        request, "home.html", sites=sites, paged=paged, labels=_labels(sites), spiders=spiders, is_changing=is_changing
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
    crawls = crawls_by_series(service).get(series)
    if not crawls:
        raise HTTPException(404, "There is no such site. Its runs may have been pruned.")
    site = site_of(service, crawls[:_RUNS])
    paged = Paged.of(request, crawls[offset:], offset, _RUNS)
    runs = site_of(service, paged.items).runs if offset else site.runs
    is_changing = service.reporter.is_making_headlines or any(run.is_running for run in runs)
    options = list(in_plain_words(site.config))
    return render(request, "site.html", site=site, runs=runs, paged=paged, options=options, is_changing=is_changing)
