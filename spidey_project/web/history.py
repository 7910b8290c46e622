"""Runs and sites as the lists show them. A site is a series of runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fastapi import HTTPException

from spidey_project.crawls.runs import stored_config
from spidey_project.crawls.status import live_workers, why_waiting
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Crawl, Status
from spidey_project.reports.accepted import accepted_links
from spidey_project.reports.overview import Headline
from spidey_project.reports.starts import crawl_error
from spidey_project.store.view import CrawlView
from spidey_project.web.presets import Preset, preset_of
from spidey_project.web.service import Service
from spidey_project.web.starter import time_limit_of, why_not_repeatable


@dataclass(frozen=True)
class RunSummary:
    crawl: Crawl
    # Its status, but `failed` for a complete crawl that reached no page, and more exact for a running one.
    state: str
    headline: Headline | None = None
    # Why it failed, or why it stands still.
    problem: str | None = None

    @property
    def is_running(self) -> bool:
        return self.crawl.status is Status.RUNNING

    @property
    def broken(self) -> int | None:
        """None unless it is a count that other runs can be compared with."""
        return self.headline.broken if self.headline and self.state == Status.COMPLETE else None

    @property
    def unfixed(self) -> int:
        """The broken links with those that went out of sight, so that an outage is no improvement."""
        return (self.broken or 0) + (self.headline.unseen if self.headline else 0)

    @property
    def not_repeatable(self) -> str | None:
        return why_not_repeatable(self.crawl)


def _summarize(service: Service, crawl: Crawl, accepted: Iterable[str]) -> RunSummary:
    if crawl.status is Status.RUNNING:
        workers = live_workers(service.store)
        waiting = why_waiting(service.store, crawl, workers)
        if waiting:
            return RunSummary(crawl, "waiting", problem=waiting)
        return RunSummary(crawl, "running" if any(crawl.id in each.crawls for each in workers) else "starting")
    headline = service.reporter.headline(crawl, accepted)
    error = headline.error if headline else crawl_error(stored_config(crawl), CrawlView(service.store, crawl))
    # The headline may be older than a failure to write the reports.
    error = crawl.error or error
    return RunSummary(crawl, Status.FAILED.value if error else crawl.status.value, headline, error)


@dataclass(frozen=True)
class Site:
    # Newest first.
    runs: Sequence[RunSummary]

    @property
    def latest(self) -> RunSummary:
        return self.runs[0]

    @cached_property
    def config(self) -> SpideyConfig:
        return stored_config(self.latest.crawl).replace(time_limit=time_limit_of(self.latest.crawl))

    @property
    def preset(self) -> Preset:
        return preset_of(self.config)

    @cached_property
    def counted(self) -> list[RunSummary]:
        """The runs that have a count of broken links, oldest first."""
        return [run for run in reversed(self.runs) if run.broken is not None]

    @property
    def trend(self) -> str:
        if len(self.counted) < 2:
            return ""
        change = self.counted[-1].unfixed - self.counted[-2].unfixed
        if not change:
            return "as many as before"
        return f"{abs(change):,} {'more' if change > 0 else 'fewer'} than before"


def crawls_by_series(service: Service) -> dict[str, list[Crawl]]:
    """The series that ran last comes first, and so does its last run."""
    series = defaultdict(list)
    for crawl in reversed(service.store.crawls.all()):
        if not crawl.owner.is_ordinary:
            series[crawl.series].append(crawl)
    return dict(series)


def runs_of(service: Service, series: str) -> list[Crawl]:
    crawls = crawls_by_series(service).get(series)
    if not crawls:
        raise HTTPException(404, "There is no such site. Its runs may have been pruned or deleted.")
    return crawls


def summaries(service: Service, crawls: Sequence[Crawl]) -> Iterator[RunSummary]:
    accepted = accepted_links(service.store, crawls[0]) if crawls else {}
    return (_summarize(service, crawl, accepted) for crawl in crawls)


def site_of(service: Service, crawls: Sequence[Crawl]) -> Site:
    return Site(list(summaries(service, crawls)))
