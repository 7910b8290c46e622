"""`scrapy crawl spidey`: one crawl, from its start to its reports. It is also the base of users' spiders."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.asyncgen import collect_asyncgen

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.urls import host_of
from spidey_project.crawls.opening import leave_word, open_run
from spidey_project.crawls.runs import Run, Stores
from spidey_project.durable.links import is_link
from spidey_project.engine.crawl_session import CrawlSession
from spidey_project.engine.session import session_of
from spidey_project.items import PageItem
from spidey_project.options.config import SpideyConfig
from spidey_project.options.inputs import build_config, given_options
from spidey_project.options.settings import UserSettings
from spidey_project.plan.jobs import State
from spidey_project.spiders.base import BaseSpider


class _Start(NamedTuple):
    urls: list[str]
    # Items, and Requests that say more than a URL.
    others: list[Any]


def _outputs_of(start: AsyncIterator[Any]) -> list[Any]:
    """The start URLs are options of the crawl, so they are needed before this thread's event loop can give them."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, collect_asyncgen(start)).result()


class SpideySpider(BaseSpider):
    """Crawls in a repeatable order, politely, and resumes after a crash.

    A subclass may set `start_urls`, `allowed_domains` and `options`, and define `start`, `parse` and other callbacks.
    """

    name = "spidey"
    # Any of Spidey's options. Arguments win over them.
    options: ClassVar[Mapping[str, Any]] = {}

    def parse(self, response: Response) -> Any:
        """Give the items of a 2xx page, and any Requests. A plain GET adds a link.

        This one serves only `scrapy parse`. In a crawl, a spider without its own exports a row for every page.
        """
        return [PageItem(response.url, response.meta.get("depth", 0), State.FETCHED.value, response.status)]

    def _open_session(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores) -> CrawlSession:
        """The arguments are the options, or `_run`: a Run that the caller has opened."""
        has_own_parse = type(self).parse is not SpideySpider.parse
        has_own_start = type(self).start is not SpideySpider.start
        outputs = _outputs_of(self.start()) if has_own_start else []
        urls = [each.url for each in outputs if self._is_start_url(each)] if has_own_start else self.start_urls
        start = _Start(urls, [each for each in outputs if not self._is_start_url(each)])
        name = self.name if has_own_parse or has_own_start else None
        run = arguments.get("_run") or self._open_run(arguments, settings, stores, start, name)
        session = CrawlSession(self.crawler, stores, run, self.parse if has_own_parse else None)
        if name:
            from spidey_project.durable.subclasses import add_subclass_components

            session.take_own_requests(self, start.others)
            add_subclass_components(self.crawler.settings)
        return session

    def _open_run(
        self, arguments: dict[str, Any], settings: UserSettings, stores: Stores, start: _Start, spider: str | None
    ) -> Run:
        # Under scrapyd, a job's id is the one handle that its user has.
        job = arguments.pop("_job", None)
        try:
            options = {"crawl_id": settings.get("SPIDEY_CRAWL_ID") or job}
            options |= given_options(arguments, settings, self._own_options())
            hosts = {host_of(each.url) for each in start.others if isinstance(each, Request)}
            if options.get("url") or options.get("targets") or options.get("path"):
                config = build_config(options)
            elif start.urls or not hosts:
                config = build_config(options | {"url": start.urls})
            else:
                config = SpideyConfig(**options)
            hosts.update(map(host_of, config.url))
            return open_run(stores, config, settings, hosts=sorted(hosts), spider=spider)
        except SpideyError as error:
            if job:
                crawl_id = Path(arguments.get("crawl_id") or job).name
                leave_word(Path(arguments.get("output_dir") or Path("spidey-out", crawl_id)), crawl_id, error)
            raise

    def _is_start_url(self, output: object) -> bool:
        return isinstance(output, Request) and is_link(output, self, but=("dont_filter",))

    def _own_options(self) -> dict[str, Any]:
        domains = getattr(self, "allowed_domains", None)
        return {"allowed_domain": domains, **self.options} if domains else dict(self.options)


def only_if(crawler: Crawler, is_needed: Callable[[Run], object]) -> None:
    """Raise NotConfigured if the process runs one crawl, which does not need it. A worker may be given any."""
    session = session_of(crawler)
    if isinstance(session, CrawlSession) and not is_needed(session.run):
        raise NotConfigured
