"""`scrapy crawl` with Spidey's messages and exit codes. Scrapy's own exits 0 after almost any failure."""

import argparse
import asyncio
import logging
from collections import defaultdict

from scrapy.commands import crawl

from spidey_project.errors import SpideyError, UsageError, unknown
from spidey_project.options.config import OPTIONS
from spidey_project.reports.text import print_error
from spidey_project.spiders.base import BaseSpider
from spidey_project.tuning import tune_collector

logger = logging.getLogger(__name__)


class Command(crawl.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("-q", "--quiet", action="store_true", help="print only errors and findings")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        repeated = defaultdict(list)
        for name, _, value in (argument.partition("=") for argument in opts.spargs):
            if name in OPTIONS and OPTIONS[name].repeatable:
                repeated[name].append(value)
        super().process_options(args, opts)
        # Scrapy would keep only the last of several `-a header=...`.
        opts.spargs.update({name: "\n".join(values) for name, values in repeated.items()})
        if opts.quiet and self.settings:
            self.settings.set("SPIDEY_PROGRESS", False, priority="cmdline")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            super().run(args, opts)
            return
        try:
            self.exitcode = self._crawl(args[0], opts)
        except SpideyError as error:
            print_error(error)
            # Under scrapyd, the log file is all that a user sees of a job's output.
            if self.settings and self.settings["LOG_FILE"]:
                logger.error(error)
            self.exitcode = error.exit_code

    def _crawl(self, name: str, opts: argparse.Namespace) -> int:
        process = self.crawler_process
        assert process
        if name not in process.spider_loader.list():
            raise UsageError(unknown("spider", name, process.spider_loader.list()))
        if taken := opts.spargs.keys() & {"cls", "self", "crawler", "crawler_or_spidercls", "_run"}:
            raise UsageError(unknown("option", taken.pop(), OPTIONS))
        crawler = process.create_crawler(name)
        crawling = process.crawl(crawler, **opts.spargs)
        tune_collector()
        process.start()
        if isinstance(crawling, asyncio.Task) and not crawling.cancelled():
            crawling.result()
        if isinstance(crawler.spider, BaseSpider):
            return crawler.spider.conclude(quiet=opts.quiet)
        return int(process.bootstrap_failed)
