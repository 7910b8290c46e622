"""`/metrics`, for Prometheus. Every value is read from the store, so any server of it gives the same."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from spidey_project.base.wording import printable
from spidey_project.crawls.status import Progress, live_workers
from spidey_project.crawls.warnings import noted_outage
from spidey_project.news.feeds.health import feed_states
from spidey_project.notify import outbox
from spidey_project.plan.jobs import Status
from spidey_project.reports.text import address
from spidey_project.store.base import Role
from spidey_project.watching.watches import all_watches
from spidey_project.web.history import RunSummary, crawls_by_series, summaries
from spidey_project.web.service import Served, Service

router = APIRouter()

Samples = Iterable[tuple[tuple[str, ...], float | None]]


@router.get("/metrics", response_class=Response)
def metrics(service: Served) -> Response:
    """Gauges in Prometheus's text format."""
    registry = CollectorRegistry()
    registry.register(_Gauges(service))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _gauge(name: str, help: str, labels: tuple[str, ...], samples: Samples) -> GaugeMetricFamily:
    """A value that is not known is left out, since zero would be a claim."""
    gauge = GaugeMetricFamily(f"spidey_{name}", help, labels=labels)
    for values, value in samples:
        if value is not None:
            gauge.add_metric(list(map(printable, values)), value)
    return gauge


class _Gauges(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._store = service.store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._sites()
        yield from self._queue()
        yield from self._feeds()

    def _sites(self) -> Iterator[GaugeMetricFamily]:
        good, failed = {}, {}
        failing_watches = {watch.crawl.series for watch in all_watches(self._store) if watch.error}
        for series, crawls in crawls_by_series(self._service).items():
            site = next(map(address, crawls[0].starts), crawls[0].owner.spider or ""), series
            failed[site] = series in failing_watches
            for run in summaries(self._service, crawls):
                if run.state == Status.COMPLETE and run.headline:
                    good[site] = run
                    break
                failed[site] |= self._has_failed(run)
        broken = ((site, run.broken) for site, run in good.items())
        successes_at = ((site, run.crawl.ended or run.crawl.created) for site, run in good.items())
        seconds = ((site, run.crawl.ended and run.crawl.ended - run.crawl.created) for site, run in good.items())
        labels = ("site", "series")
        yield _gauge("site_broken_links", "Broken links in the last good run.", labels, broken)
        yield _gauge("site_last_success_timestamp_seconds", "When that run ended.", labels, successes_at)
        yield _gauge("site_last_duration_seconds", "How long it took, from being queued.", labels, seconds)
        yield _gauge("site_failing", "Whether the last run that ended has failed.", labels, failed.items())

    def _has_failed(self, run: RunSummary) -> bool:
        is_down = run.state == Status.PAUSED and noted_outage(self._store, run.crawl.id) is not None
        return is_down or run.state == Status.FAILED

    def _queue(self) -> Iterator[GaugeMetricFamily]:
        running = [Progress.of(self._store, crawl) for crawl in self._store.crawls.all(Status.RUNNING)]
        jobs = (((state,), sum(each.jobs[state] for each in running)) for state in ("open", "in_progress"))
        roles = Counter(worker.role for worker in live_workers(self._store))
        yield _gauge("queue_crawls", "Crawls that are running or waiting.", (), [((), len(running))])
        yield _gauge("queue_jobs", "Their URLs that are not done.", ("state",), jobs)
        yield _gauge("workers", "Live processes.", ("role",), (((role.value,), roles[role]) for role in Role))
        yield _gauge("notices_waiting", "Notices not yet delivered.", (), [((), len(outbox.waiting(self._store)))])

    def _feeds(self) -> Iterator[GaugeMetricFamily]:
        subscribed = self._store.entries.subscriptions()
        states = {
            url: each for url, each in feed_states(self._store).items() if url in subscribed or each.config is not None
        }
        failures = (((url,), state.failures) for url, state in states.items())
        successes = (((url,), state.last_success) for url, state in states.items())
        yield _gauge("feed_failures", "Polls in a row that have failed.", ("feed",), failures)
        yield _gauge("feed_last_success_timestamp_seconds", "When a poll last succeeded.", ("feed",), successes)
