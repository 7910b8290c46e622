"""`scrapy crawl spidey`: one crawl, from its start to its reports. It is also the base of users' spiders."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from spidey_project.base.errors import SpideyError
from spidey_project.crawls.opening import leave_word, open_run
from spidey_project.crawls.runs import Run, Stores
from spidey_project.engine.crawl_session import CrawlSession
from spidey_project.engine.session import session_of
from spidey_project.items import PageItem
from spidey_project.options.inputs import build_config, given_options
from spidey_project.options.settings import UserSettings
from spidey_project.plan.jobs import State
from spidey_project.spiders.base import BaseSpider


class SpideySpider(BaseSpider):
    """Crawls in a repeatable order, politely, and resumes after a crash.

    A subclass may set `start_urls`, `allowed_domains` and `options`, and define `parse`.
    """

    name = "spidey"
    # Any of Spidey's options. Arguments win over them.
    options: ClassVar[Mapping[str, Any]] = {}

    def parse(self, response: Response) -> Any:
        """Give the items of a 2xx page, and plain GET Requests for any links to add.

        This one serves only `scrapy parse`. In a crawl, a spider without its own exports a row for every page.
        """
        return [PageItem(response.url, response.meta.get("depth", 0), State.FETCHED.value, response.status)]

    def _open_session(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores) -> CrawlSession:
        """The arguments are the options, or `_run`: a Run that the caller has opened."""
        has_own_parse = type(self).parse is not SpideySpider.parse
        run = arguments.get("_run")
        if run is None:
            run = self._open_run(arguments, settings, stores, self.name if has_own_parse else None)
        return CrawlSession(self.crawler, stores, run, self.parse if has_own_parse else None)

    def _open_run(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores, spider: str | None) -> Run:
        # Under scrapyd, a job's id is the one handle that its user has.
        job = arguments.pop("_job", None)
        try:
            options = {"crawl_id": job} | given_options(arguments, settings, self._own_options())
            if not (options.get("url") or options.get("targets") or options.get("path")):
                options["url"] = self.start_urls
            return open_run(stores, build_config(options), settings, spider=spider)
        except SpideyError as error:
            if job:
                crawl_id = Path(arguments.get("crawl_id") or job).name
                leave_word(Path(arguments.get("output_dir") or Path("spidey-out", crawl_id)), crawl_id, error)
            raise

    def _own_options(self) -> dict[str, Any]:
        domains = getattr(self, "allowed_domains", None)
        return {"allowed_domain": domains, **self.options} if domains else dict(self.options)


def only_if(crawler: Crawler, is_needed: Callable[[Run], object]) -> None:
    """Raise NotConfigured if the process runs one crawl, which does not need it. A worker may be given any."""
    session = session_of(crawler)
    if isinstance(session, CrawlSession) and not is_needed(session.run):
        raise NotConfigured
