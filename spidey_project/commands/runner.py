"""What `scrapy crawl` and `scrapy runspider` share."""

import argparse
import asyncio
import logging
from collections import defaultdict

from scrapy import Spider
from scrapy.commands import BaseRunSpiderCommand

from spidey_project.base.errors import SpideyError, UsageError, unknown
from spidey_project.base.tuning import quieten_libraries, tune_collector
from spidey_project.engine.launch import start_errors
from spidey_project.engine.session import session_of
from spidey_project.options.config import OPTIONS
from spidey_project.reports.text import print_error

logger = logging.getLogger(__name__)

# Scrapy's own parameters on the way to the spider, and Spidey's.
_RESERVED = {"cls", "self", "crawler", "crawler_or_spidercls", "_run"}


class SpideyRunner:
    """Runs one of Spidey's spiders, with one-line errors and its exit code. Scrapy exits 0 after most failures."""

    def __init__(self, command: BaseRunSpiderCommand, opts: argparse.Namespace) -> None:
        """Make it before Scrapy reads `opts`, which keeps only the last of several `-a header=...`."""
        self._command = command
        self._opts = opts
        self._repeated = defaultdict(list)
        for argument in opts.spargs:
            name, _, value = argument.partition("=")
            if name in OPTIONS and OPTIONS[name].repeatable:
                self._repeated[name].append(value)

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "-q", "--quiet", action="store_true", help="print only errors and findings (Spidey's spiders)"
        )

    def run(self, spider: type[Spider]) -> int:
        try:
            return self._crawl(spider)
        except SpideyError as error:
            return self.refuse(error)

    def refuse(self, error: SpideyError) -> int:
        print_error(error)
        # Under scrapyd, the log file is all that a user sees of a job's output.
        if self._command.settings and self._command.settings["LOG_FILE"]:
            logger.error(error)
        return error.exit_code

    def _crawl(self, spider: type[Spider]) -> int:
        process = self._command.crawler_process
        assert process
        arguments = self._opts.spargs | {name: "\n".join(values) for name, values in self._repeated.items()}
        for name in arguments.keys() & _RESERVED:
            raise UsageError(unknown("option", name, OPTIONS))
        quieten_libraries()
        crawler = process.create_crawler(spider)
        if self._opts.quiet:
            crawler.settings.setdict({"SPIDEY_PROGRESS": False, "SPIDEY_SUMMARY": "quiet"}, priority="cmdline")
        crawling = process.crawl(crawler, **arguments)
        tune_collector()
        process.start()
        if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
            with start_errors():
                crawling.result()
        if process.bootstrap_failed:
            return SpideyError.exit_code
        return session_of(crawler).exit_code
