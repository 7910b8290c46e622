"""`run`: a user's spider, as `scrapy runspider` or `scrapy crawl` would run it, but on Spidey's queue."""

import sys
from argparse import Namespace
from importlib import import_module
from pathlib import Path

import scrapy.exceptions
from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings
from scrapy.spiderloader import DummySpiderLoader, get_spider_loader
from scrapy.utils.conf import feed_process_params_from_cli
from scrapy.utils.project import get_project_settings
from scrapy.utils.spider import iter_spider_classes

from spidey_project.base.errors import UsageError, describe, unknown
from spidey_project.base.tuning import tune_collector
from spidey_project.cli.arguments import assignments, options_of
from spidey_project.durable.addon import ARGUMENTS, Durable
from spidey_project.engine.launch import start_errors
from spidey_project.engine.session import session_of
from spidey_project.options.settings import check_settings
from spidey_project.spider_settings import configure_log, user_settings
from spidey_project.spiders.base import BaseSpider


def run(arguments: Namespace) -> int:
    given, options = assignments("-a", arguments.arguments), options_of(arguments)
    settings = _settings(arguments)
    spider = _spider(arguments.spider, settings)
    if issubclass(spider, BaseSpider):
        given = options | given
    else:
        settings.setdict({f"SPIDEY_{name.upper()}": value for name, value in options.items()}, "cmdline")
        settings.set(ARGUMENTS, given, "cmdline")
        settings.setdefault_in_component_priority_dict("ADDONS", Durable, 0)
    with start_errors():
        process = AsyncCrawlerProcess(settings)
        crawler = process.create_crawler(spider)
        crawling = process.crawl(crawler, **given)
        tune_collector()
        process.start()
        if crawling.done() and not crawling.cancelled():
            crawling.result()
    return session_of(crawler).exit_code


def _settings(arguments: Namespace) -> Settings:
    try:
        settings = get_project_settings()
    except Exception as error:
        raise UsageError(f"the project's settings: {describe(error)}") from error
    settings.setdict(assignments("-s", arguments.set), "cmdline")
    if arguments.quiet:
        settings.setdict({"SPIDEY_PROGRESS": False, "SPIDEY_SUMMARY": "quiet"}, "cmdline")
    if arguments.appended or arguments.overwritten:
        try:
            feeds = feed_process_params_from_cli(settings, arguments.appended, overwrite_output=arguments.overwritten)
        except scrapy.exceptions.UsageError as error:
            raise UsageError(str(error)) from None
        settings.set("FEEDS", feeds, "cmdline")
    check_settings(user_settings(settings))
    configure_log(settings)
    # Both listen on a port and run Python.
    settings.setdict({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}, "addon")
    return settings


def _spider(name: str, settings: Settings) -> type[Spider]:
    if name.endswith(".py"):
        settings.set("SPIDER_LOADER_CLASS", DummySpiderLoader, "command")
        return _spider_in(Path(name))
    with start_errors():
        loader = get_spider_loader(settings)
    if not loader.list():
        raise UsageError(f"{name} is no .py file, and this folder is in no Scrapy project that has spiders")
    if name not in loader.list():
        raise UsageError(unknown("spider", name, loader.list()))
    return loader.load(name)


def _spider_in(file: Path) -> type[Spider]:
    """Of several, Scrapy runs the last."""
    if not file.is_file():
        raise UsageError(f"{file} does not exist")
    # It stays, so that the settings can name a pipeline that lies beside the spider.
    sys.path.insert(0, str(file.resolve().parent))
    try:
        module = import_module(file.stem)
    except Exception as error:
        raise UsageError(f"{file} can't be loaded: {describe(error)}") from error
    if Path(module.__file__ or "").resolve() != file.resolve():
        raise UsageError(f"{file} has the name of another Python module; rename it")
    spiders = list(iter_spider_classes(module))
    if not spiders:
        raise UsageError(f"{file} has no spider with a name")
    return spiders[-1]
