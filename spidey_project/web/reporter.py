"""The reports of stored crawls: written when a crawl from here ends, and held ready for the pages."""

import logging
import threading
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from spidey_project.base.errors import StoreError, UsageError, describe
from spidey_project.crawls.opening import open_for_report
from spidey_project.crawls.pruning import overview_key
from spidey_project.crawls.runs import Run, find_crawl, stored_config
from spidey_project.notify.targets import Target
from spidey_project.options.settings import UserSettings
from spidey_project.plan.jobs import Crawl, Status
from spidey_project.processors.registry import BUILTIN, load_processors
from spidey_project.reports.accepted import accepted_links
from spidey_project.reports.model import Report
from spidey_project.reports.overview import Headline, load_headline, load_overview, save_headline, save_overview
from spidey_project.reports.publish import assemble, publish, record
from spidey_project.store.base import Store
from spidey_project.web.finding_list import FindingList
from spidey_project.web.page_table import PageTable
from spidey_project.web.prepared import Prepared
from spidey_project.web.starter import is_from_here, readable_baseline

logger = logging.getLogger(__name__)

# A small crawl is soon read, and is waited for. For a large one the page says that it is being prepared.
_SMALL_CRAWL = 2000
_SMALL_PATIENCE = 10
_LARGE_PATIENCE = 0.1


class Reporter:
    """Every method blocks."""

    def __init__(self, store: Store, store_url: str, settings: UserSettings, targets: Sequence[Target]) -> None:
        # With no URL, so that no page waits for a delivery. The Keeper sees to that.
        self._targets = [replace(target, url=None) for target in targets]
        self._store = store
        self._store_url = store_url
        self._settings = settings
        self._findings: Prepared[FindingList] = Prepared(4)
        self._tables: Prepared[PageTable] = Prepared(2)
        self._concluding = threading.Lock()
        self._concluded: set[tuple[str, float]] = set()
        # The complete crawls that a page listed, and that have no headline in the store.
        self._without_headline: dict[str, Crawl] = {}
        self._unreadable: set[tuple[str, float]] = set()

    def full_report(self, crawl: Crawl) -> Report:
        run = self.run_of(crawl)
        return assemble(run, run.fold())

    def run_of(self, crawl: Crawl) -> Run:
        return open_for_report(self._store, crawl.id, {"store": self._store_url, **_baseline(crawl)}, self._settings)

    def findings(self, crawl: Crawl) -> FindingList | None:
        """Give None while the crawl runs, or while a large one is being read."""
        if crawl.owner.is_ordinary:
            raise UsageError(f"crawl {crawl.id} has a spider's items, and no pages or findings")
        if crawl.status is Status.RUNNING:
            return None
        return self._findings.get(self._key(crawl), lambda: FindingList(self.overview(crawl)), _patience(crawl))

    def table(self, findings: FindingList) -> PageTable | None:
        """Give None while a large crawl is being read."""
        crawl = findings.report.crawl
        return self._tables.get(self._key(crawl), partial(PageTable, findings.report), _patience(crawl))

    def headline(self, crawl: Crawl, accepted: Iterable[str]) -> Headline | None:
        """One that the store lacks is made in the background, as for a crawl that nobody has reported."""
        if not crawl.complete:
            return None
        headline = load_headline(self._store, crawl.id)
        if headline is None and (crawl.id, crawl.created) not in self._unreadable:
            self._without_headline[crawl.id] = crawl
        return headline and headline.without(accepted)

    @property
    def is_making_headlines(self) -> bool:
        return bool(self._without_headline)

    def make_headlines(self) -> None:
        for crawl in list(self._without_headline.values()):
            try:
                if load_headline(self._store, crawl.id) is None:
                    save_headline(self.overview(crawl))
            except StoreError:
                raise
            except Exception:
                # The crawl's own page says why.
                self._unreadable.add((crawl.id, crawl.created))
            del self._without_headline[crawl.id]

    def conclude_crawls(self) -> None:
        """Write the reports of the crawls started here that have ended, and let them count in their series."""
        with self._concluding:
            for crawl in self._store.crawls.all(Status.COMPLETE):
                if _awaits_report(crawl) and (crawl.id, crawl.created) not in self._concluded:
                    self._conclude(crawl)
                    self._concluded.add((crawl.id, crawl.created))

    def _conclude(self, crawl: Crawl) -> None:
        try:
            run = self.run_of(crawl)
            run.targets = self._targets
            record(publish(run, run.fold()))
        except StoreError:
            raise
        except Exception as error:
            logger.error("The reports of %s were not written: %s", crawl.id, describe(error))

    def _key(self, crawl: Crawl) -> Hashable:
        accepted = tuple(accepted_links(self._store, crawl).items())
        if crawl.complete:
            # Recording a run fixes its comparison. One from here is always recorded before it is shown.
            return crawl.id, crawl.created, crawl.exit_code is not None or _awaits_report(crawl), accepted
        # It may have been resumed and stopped again.
        return crawl.id, crawl.created, crawl.status, repr(self._store.jobs.tally(crawl.id)), accepted

    def overview(self, crawl: Crawl) -> Report:
        """Give a report that is fit for showing, and not for writing."""
        if _awaits_report(crawl):
            self.conclude_crawls()
        crawl = find_crawl(self._store, crawl.id)
        config = stored_config(crawl).replace(**_baseline(crawl))
        # The pages show no custom result, so they need not have those processors.
        known = config.replace(processors=[name for name in config.processors if name in BUILTIN])
        run = Run(self._store, crawl, config, load_processors(known, None))
        stored = load_overview(run) if crawl.complete else None
        if stored:
            return stored
        report = assemble(run, run.fold())
        if crawl.exit_code is not None and self._store.notes.get(overview_key(crawl.id)):
            # It was made before a link was accepted.
            save_overview(report)
        return report


def _baseline(crawl: Crawl) -> dict[str, object]:
    """The server only ever reads a baseline. Going without one must not take away the link checker that it implies."""
    options = {"baseline": readable_baseline(crawl), "processors": stored_config(crawl).processor_names}
    return {**options, "update_baseline": False}


def _awaits_report(crawl: Crawl) -> bool:
    return is_from_here(crawl) and crawl.complete and crawl.exit_code is None


def _patience(crawl: Crawl) -> float:
    return _SMALL_PATIENCE if crawl.frontier.next_slot <= _SMALL_CRAWL else _LARGE_PATIENCE
