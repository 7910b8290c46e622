"""The processors as an item pipeline."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured

from spidey_project.engine.crawl_session import CrawlSession
from spidey_project.engine.page_session import PageSession, current_page
from spidey_project.engine.session import session_of
from spidey_project.items import PageItem


class ProcessorPipeline:
    """Applies the crawl's processors to each page as its row passes, and folds their values when the spider closes."""

    def __init__(self, session: PageSession) -> None:
        self._session = session

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        session = session_of(crawler)
        if not isinstance(session, PageSession):
            raise NotConfigured
        return cls(session)

    async def process_item(self, item: Any) -> Any:
        page = current_page()
        if self._session.parse or not (page and page.awaits_processing):
            return item
        await page.process()
        if page.is_halted:
            raise DropItem("the crawl stopped before the page was committed", log_level="DEBUG")
        if page.outcome.error:
            _show_failure(item, page.row())
        return item

    async def close_spider(self) -> None:
        session = self._session
        await session.settle()
        # A worker leaves the fold to whoever asks for the report.
        if isinstance(session, CrawlSession):
            await session.conclude(session.run.fold)


def _show_failure(item: Any, row: PageItem) -> None:
    """A spider middleware may have made the row into any kind of item."""
    # It imports pydantic, which a crawl with no such failure need not wait for.
    from itemadapter import ItemAdapter

    adapter = ItemAdapter(item)
    for name in ("state", "error"):
        if name in adapter:
            adapter[name] = getattr(row, name)
