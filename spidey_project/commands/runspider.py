"""`scrapy runspider`."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from scrapy import Spider
from scrapy.commands import runspider
from scrapy.utils.spider import iter_spider_classes

from spidey_project.commands.runner import SpideyRunner
from spidey_project.spider_settings import configure_log
from spidey_project.spiders.base import BaseSpider


class Command(runspider.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        SpideyRunner.add_options(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        self._runner = SpideyRunner(self, opts)
        super().process_options(args, opts)
        assert self.settings is not None
        if opts.quiet:
            # Scrapy logs its start before the file is imported, so only this flag shows that the spider is Spidey's.
            configure_log(self.settings)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        spider = _spider_in(Path(args[0]).resolve()) if len(args) == 1 else None
        if spider and issubclass(spider, BaseSpider):
            self.exitcode = self._runner.run(spider)
        else:
            super().run(args, opts)


def _spider_in(file: Path) -> type[Spider] | None:
    """The spider that Scrapy would run. If there is none, Scrapy is left to say why."""
    if file.suffix != ".py" or not file.is_file():
        return None
    sys.path.insert(0, str(file.parent))
    try:
        spiders = list(iter_spider_classes(import_module(file.stem)))
    except (ImportError, ValueError):
        return None
    finally:
        sys.path.remove(str(file.parent))
    return spiders[-1] if spiders else None
