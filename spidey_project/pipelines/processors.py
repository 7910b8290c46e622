"""The processors as item pipelines."""

import asyncio
from collections.abc import Iterable
from typing import Any, ClassVar, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from spidey_project.errors import SpideyError
from spidey_project.items import PageItem
from spidey_project.options.config import LINK_CHECKER
from spidey_project.processors.base import BuiltinProcessor, Processor
from spidey_project.processors.broken_link_detector import BrokenLinkDetector
from spidey_project.processors.file_output import BODIES, FileOutput
from spidey_project.processors.registry import BUILTIN, Processors
from spidey_project.processors.search_index import SearchIndex
from spidey_project.processors.word_counter import WordCounter
from spidey_project.spiders.pages import PageSpider
from spidey_project.spiders.spidey import SpideySpider
from spidey_project.store.packing import compress


class ProcessorPipeline:
    """Applies a processor to each page, and folds the committed values in crawl order when the spider closes."""

    processor_name: ClassVar[str]

    def __init__(self, spider: PageSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = crawler.spider
        if not isinstance(spider, PageSpider):
            raise NotConfigured
        if isinstance(spider, SpideySpider) and not list(cls.names(spider.run.processors)):
            raise NotConfigured
        return cls(spider)

    @classmethod
    def names(cls, processors: Processors) -> Iterable[str]:
        """Those of a crawl's processors that are this pipeline's."""
        return (cls.processor_name,) if cls.processor_name in processors else ()

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            processors = item.work.assignment.run.processors
            for name in self.names(processors):
                await self._apply(name, processors[name], item)
        return item

    async def _apply(self, name: str, processor: Processor[Any], item: PageItem) -> None:
        work = item.work
        if work.response is None:
            return
        try:
            if isinstance(processor, BuiltinProcessor):
                value = await processor.apply(item.url, work.response)
            else:
                async with work.assignment.policy.halt.guard():
                    value = await processor.apply(item.url, work.response)
        except Exception as error:
            self.spider.fail(work, error)
            item.show(work)
            return
        try:
            if data := work.assignment.run.values.keep(name, processor, value):
                work.values[name] = data
        except SpideyError as error:
            self.spider.frontier.fail_crawl(work.assignment, error)

    async def close_spider(self) -> None:
        spider = self.spider
        await spider.settle(closing=True)
        # Other workers may still add to an unfinished crawl, so that is folded only once it is paused.
        if isinstance(spider, SpideySpider) and spider.run.crawl.complete and not spider.frontier.error:
            try:
                for name in self.names(spider.run.processors):
                    spider.results[name] = await asyncio.to_thread(spider.run.fold, name)
            except Exception as error:
                # Raised here, it would only be logged.
                spider.error = error


class WordCountPipeline(ProcessorPipeline):
    processor_name = WordCounter.name


class BrokenLinkPipeline(ProcessorPipeline):
    processor_name = BrokenLinkDetector.name


class LinkCheckPipeline(ProcessorPipeline):
    processor_name = LINK_CHECKER


class SearchIndexPipeline(ProcessorPipeline):
    processor_name = SearchIndex.name


class FileOutputPipeline(ProcessorPipeline):
    processor_name = FileOutput.name

    async def _apply(self, name: str, processor: Processor[Any], item: PageItem) -> None:
        await super()._apply(name, processor, item)
        work = item.work
        if work.response and name in work.values and isinstance(processor, FileOutput) and not processor.target_dir:
            work.values[BODIES] = await asyncio.to_thread(compress, work.response.body)


class CustomProcessorPipeline(ProcessorPipeline):
    """Runs the processors that users add."""

    @classmethod
    def names(cls, processors: Processors) -> Iterable[str]:
        return [name for name in processors if name not in BUILTIN]
