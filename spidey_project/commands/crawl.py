"""`scrapy crawl`."""

import argparse

from scrapy.commands import crawl
from scrapy.spiderloader import get_spider_loader

from spidey_project.base.errors import SpideyError, UsageError, unknown
from spidey_project.commands.runner import SpideyRunner
from spidey_project.options.settings import check_settings
from spidey_project.reports.text import print_error
from spidey_project.spider_settings import configure_process
from spidey_project.spiders.base import BaseSpider


class Command(crawl.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        SpideyRunner.add_options(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        self._runner = SpideyRunner(self, opts)
        super().process_options(args, opts)
        assert self.settings is not None
        # Scrapy picks the event loop and starts its log before it looks at the spider.
        loader = get_spider_loader(self.settings)
        if len(args) == 1 and (args[0] not in loader.list() or issubclass(loader.load(args[0]), BaseSpider)):
            configure_process(self.settings)
            try:
                check_settings({name: self.settings[name] for name in ("LOG_FILE", "LOG_LEVEL")})
            except SpideyError as error:
                print_error(error)
                raise SystemExit(error.exit_code) from None

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        loader = self.crawler_process.spider_loader
        if len(args) == 1 and args[0] not in loader.list():
            self.exitcode = self._runner.refuse(UsageError(unknown("spider", args[0], loader.list())))
        elif len(args) == 1 and issubclass(loader.load(args[0]), BaseSpider):
            self.exitcode = self._runner.run(loader.load(args[0]))
        else:
            super().run(args, opts)
