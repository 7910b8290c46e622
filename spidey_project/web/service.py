"""What the pages and the API work with."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from spidey_project.news.feeds.config import FeedsConfig
from spidey_project.news.reading.saved_searches import SavedSearch
from spidey_project.news.search.base import Sort
from spidey_project.news.search.hits import Hit
from spidey_project.news.search.query import Filters
from spidey_project.news.search.service import Search
from spidey_project.notify.targets import Target
from spidey_project.options.settings import UserSettings
from spidey_project.plan.jobs import Crawl
from spidey_project.store.base import Store
from spidey_project.watching.keeper import Keeper
from spidey_project.web.reporter import Reporter
from spidey_project.web.search_folders import SearchFolders
from spidey_project.web.starter import Starter

_INDEXED_PER_QUERY = 200


class Service:
    """Every method blocks."""

    def __init__(
        self,
        store: Store,
        store_url: str,
        search: Search,
        settings: UserSettings,
        feeds_config: FeedsConfig,
        headers: tuple[str, ...] | None,
        targets: Sequence[Target],
        *,
        polls: bool,
        public_only: bool,
    ) -> None:
        """`headers` are the local worker's values, if there is one. `polls` says if there is a local poller.

        With `public_only`, nothing that a visitor asks for reaches a private address.
        """
        self.public_only = public_only
        self.polls = polls
        self.store = store
        self.search = search
        self.settings = settings
        self.feeds_config = feeds_config
        self.starter = Starter(store, settings, headers, public_only=public_only)
        self.targets = targets
        self.reporter = Reporter(store, store_url, settings, targets)
        self.search_folders = SearchFolders(store, search, targets)
        self.keeper = Keeper(store, store_url, settings, targets)

    def crawl(self, crawl_id: str) -> Crawl:
        crawl = self.store.crawls.get(crawl_id)
        if crawl is None:
            raise HTTPException(404, f"There is no crawl {crawl_id}. It may have been pruned.")
        return crawl

    def find(self, text: str, filters: Filters, limit: int, offset: int, sort: Sort | None) -> list[Hit]:
        self.search.catch_up(_INDEXED_PER_QUERY)
        return self.search.find(text, filters, limit, offset, sort)

    def count(self, text: str, filters: Filters) -> int:
        self.search.catch_up(_INDEXED_PER_QUERY)
        return self.search.count(text, filters)

    def tend(self) -> None:
        """Do what no request waits for."""
        self.reporter.conclude_crawls()
        self.reporter.make_headlines()
        self.search.catch_up(10 * _INDEXED_PER_QUERY)
        self.search_folders.tend()

    def keys_of(self, saved: SavedSearch) -> list[str]:
        self.search.catch_up(_INDEXED_PER_QUERY)
        return self.search_folders.look_up(saved)


def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
