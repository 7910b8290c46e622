from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured

from spidey_project.items import PageItem
from spidey_project.spiders.pages import PageSpider


class CommitPipeline:
    """Hands each processed page to the frontier, which commits pages in batches."""

    def __init__(self, spider: PageSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, PageSpider):
            raise NotConfigured
        return cls(crawler.spider)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            if item.work.assignment.policy.halt.is_set:
                raise DropItem("the crawl stopped before the page was committed", log_level="DEBUG")
            self._spider.commit(item.work)
        return item

    async def close_spider(self) -> None:
        await self._spider.settle(closing=True)
