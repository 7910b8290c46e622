"""The watches that visitors make and edit."""

from dataclasses import replace

from spidey_project.crawls.runs import stored_config
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Crawl
from spidey_project.watching import watches
from spidey_project.watching.schedule import Schedule
from spidey_project.watching.watches import Watch
from spidey_project.web.service import Service
from spidey_project.web.starter import readable_baseline, repeatable_options

# A visitor can't give these, so they stay as `spidey watch add` had them.
_NOT_THE_VISITORS = ("keep", "baseline", "sources", "output_dir", "fail_on")


def own_watch(service: Service, crawl: Crawl) -> Watch | None:
    """Give the watch that makes runs of this one's series."""
    watch = watches.find_watch(service.store, crawl)
    return watch if watch and watch.crawl.series == crawl.series else None


def set_schedule(service: Service, latest: Crawl, schedule: Schedule) -> None:
    """A site with no watch gets one with the options of its latest run. Raises UsageError."""
    store = service.store
    due = schedule.after(store.now())
    if watch := own_watch(service, latest):
        watches.save(store, replace(watch, schedule=schedule, due=due))
        return
    other = watches.find_watch(store, latest)
    config = service.starter.config_of(repeatable_options(latest))
    config = config.replace(keep=stored_config(latest).keep, baseline=readable_baseline(latest))
    _save(service, config.replace(notify=other and other.notify), schedule, due)


def editable_watch(service: Service, crawl: Crawl) -> Watch | None:
    """The form has no header values, so a watch that needs them would lose them by an edit."""
    watch = own_watch(service, crawl)
    return watch if watch and not watch.crawl.has_credentials else None


def follow_edit(service: Service, earlier: Crawl, config: SpideyConfig) -> None:
    """Give the site's watch the edited options, unless they are for another URL or job. Raises UsageError."""
    watch = editable_watch(service, earlier)
    if watch and watches.key_of(config) == watch.key:
        kept = {name: watch.crawl.options.get(name) for name in _NOT_THE_VISITORS}
        _save(service, config.replace(**kept, notify=watch.notify), watch.schedule, watch.due)


def _save(service: Service, config: SpideyConfig, schedule: Schedule, due: float) -> None:
    watch = watches.new_watch(service.store, config, schedule, due, public_only=service.public_only)
    watches.save(service.store, watch)
