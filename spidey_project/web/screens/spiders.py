"""The crawls of ordinary spiders, which `spidey run` makes."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from spidey_project.crawls.ordinary import Counts, error_of, failures
from spidey_project.crawls.pruning import items_key
from spidey_project.crawls.status import live_workers, why_waiting
from spidey_project.plan.jobs import Crawl, Status
from spidey_project.web.rendering import Offset, Paged, render
from spidey_project.web.service import Served, Service

router = APIRouter()

_CRAWLS = 25
_FAILURES = 100


class SpiderRun(NamedTuple):
    crawl: Crawl
    counts: Counts
    # As of the end of its last run.
    items: int | None
    problem: str | None

    @classmethod
    def of(cls, service: Service, crawl: Crawl) -> "SpiderRun":
        store = service.store
        items = store.notes.get(items_key(crawl.id)) if crawl.status is not Status.RUNNING else None
        counts = Counts.of(store, crawl)
        problem = error_of(store, crawl, counts) or why_waiting(store, crawl, live_workers(store))
        return cls(crawl, counts, int(items) if items else None, problem)

    @property
    def state(self) -> str:
        if self.problem:
            return "waiting" if self.crawl.status is Status.RUNNING else Status.FAILED
        return self.crawl.status


def spider_runs(service: Service, offset: int = 0) -> Iterator[SpiderRun]:
    """The newest comes first."""
    crawls = [crawl for crawl in reversed(service.store.crawls.all()) if crawl.owner.is_ordinary]
    return (SpiderRun.of(service, crawl) for crawl in crawls[offset:])


@router.get("/spiders")
def spiders_page(request: Request, service: Served, offset: Offset = 0) -> Response:
    return render(request, "spiders.html", runs=Paged.of(request, spider_runs(service, offset), offset, _CRAWLS))


def spider_page(request: Request, service: Service, crawl: Crawl, offset: int) -> Response:
    failed = Paged.of(request, islice(failures(service.store, crawl), offset, None), offset, _FAILURES)
    return render(request, "spider.html", run=SpiderRun.of(service, crawl), crawl=crawl, failed=failed)
