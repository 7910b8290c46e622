"""What the pages and the API do with the store."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from spidey_project.crawls import control
from spidey_project.crawls.opening import open_for_report
from spidey_project.crawls.runs import Run, new_crawl_id, stored_config
from spidey_project.errors import StoreError, UsageError, describe
from spidey_project.options.config import SpideyConfig
from spidey_project.options.inputs import with_targets
from spidey_project.options.settings import UserSettings, setting
from spidey_project.options.stop_words import parse_stop_words
from spidey_project.plan.jobs import Crawl, Status
from spidey_project.processors.registry import BUILTIN, load_processors
from spidey_project.reports.model import Report
from spidey_project.reports.overview import load_overview
from spidey_project.reports.publish import assemble, publish, record
from spidey_project.search.base import Sort
from spidey_project.search.hits import Hit
from spidey_project.search.query import Filters
from spidey_project.search.service import Search
from spidey_project.store.base import Store

logger = logging.getLogger(__name__)

# They would let a visitor read or write the server's files, or point it at another database.
SERVER_OPTIONS = (
    "config",
    "targets",
    "path",
    "warc",
    "mirror_dir",
    "expect_redirects",
    "root_dir",
    "store",
    "cache",
    "index",
    "output_dir",
    "target_dir",
    "baseline",
)
_REPORTS_KEPT = 4
_PATIENCE_SECONDS = 2
_INDEXED_PER_QUERY = 200


class Service:
    """Every method blocks."""

    def __init__(
        self, store: Store, store_url: str, search: Search, settings: UserSettings, headers: tuple[str, ...] | None
    ) -> None:
        """`headers` are the local worker's values, if there is a local worker."""
        self._headers = headers
        self.store = store
        self.search = search
        self._store_url = store_url
        self._settings = settings
        self._output = Path("spidey-out", "web").absolute()
        self._reports: OrderedDict[object, Future[Report]] = OrderedDict()
        self._lock = threading.Lock()
        self._tended: set[tuple[str, float]] = set()

    def crawl(self, crawl_id: str) -> Crawl:
        if crawl := self.store.crawls.get(crawl_id):
            return crawl
        raise HTTPException(404, f"There is no crawl {crawl_id}. It may have been pruned.")

    def start(self, options: Mapping[str, Any]) -> Crawl:
        """Raises UsageError."""
        for name in SERVER_OPTIONS:
            if options.get(name) is not None and (name, options[name]) != ("cache", "off"):
                raise UsageError(f"{name}: an option that names a path or a store can't be set from here")
        config = with_targets(SpideyConfig(**options))
        # It refuses the name of a file.
        parse_stop_words(config.stop_words)
        load_processors(config, setting(self._settings, "SPIDEY_PROCESSORS"))
        if self._headers is not None and not set(config.header) <= set(self._headers):
            raise UsageError("header: a header or password is never stored, so give it to `spidey serve --header` too")
        crawl_id = config.crawl_id or new_crawl_id()
        return control.submit_for_workers(
            self.store, config.replace(crawl_id=crawl_id, output_dir=self._output / crawl_id)
        )

    def full_report(self, crawl: Crawl) -> Report:
        run = self._run(crawl)
        return assemble(run, run.fold())

    def overview(self, crawl: Crawl) -> Report | None:
        """For a crawl that is not running. None while a large one is still being folded."""
        # An unfinished crawl may have been resumed and stopped again.
        key = (crawl.id, crawl.created, crawl.complete or (crawl.status, repr(self.store.jobs.tally(crawl.id))))
        with self._lock:
            if key not in self._reports:
                self._reports[key] = Future()
                threading.Thread(target=self._prepare, args=(crawl, self._reports[key]), daemon=True).start()
            self._reports.move_to_end(key)
            future = self._reports[key]
            if future.done() and future.exception():
                del self._reports[key]
            elif len(self._reports) > _REPORTS_KEPT:
                self._reports.popitem(last=False)
        with suppress(TimeoutError):
            return future.result(_PATIENCE_SECONDS)
        return None

    def find(self, text: str, filters: Filters, limit: int, offset: int, sort: Sort | None) -> list[Hit]:
        self.search.catch_up(_INDEXED_PER_QUERY)
        return self.search.find(text, filters, limit, offset, sort)

    def count(self, text: str, filters: Filters) -> int:
        self.search.catch_up(_INDEXED_PER_QUERY)
        return self.search.count(text, filters)

    def tend(self) -> None:
        """Write the reports of the crawls started here that have finished, and index what is new."""
        for crawl in self.store.crawls.all(Status.COMPLETE):
            is_ours = crawl.options["output_dir"] == str(self._output / crawl.id)
            if is_ours and crawl.exit_code is None and (crawl.id, crawl.created) not in self._tended:
                self._tended.add((crawl.id, crawl.created))
                try:
                    run = self._run(crawl)
                    record(publish(run, run.fold()))
                except StoreError:
                    self._tended.discard((crawl.id, crawl.created))
                    raise
                except Exception as error:
                    logger.error("The reports of %s were not written: %s", crawl.id, describe(error))
        self.search.catch_up(10 * _INDEXED_PER_QUERY)

    def _run(self, crawl: Crawl) -> Run:
        return open_for_report(self.store, crawl.id, {"store": self._store_url}, self._settings)

    def _prepare(self, crawl: Crawl, future: Future[Report]) -> None:
        try:
            # The page shows no custom result, so it need not have those processors.
            config = stored_config(crawl)
            known = config.replace(processors=[name for name in config.processors if name in BUILTIN])
            run = Run(self.store, crawl, config, load_processors(known, None))
            future.set_result((crawl.complete and load_overview(run)) or assemble(run, run.fold()))
        except Exception as error:
            future.set_exception(error)


def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
