"""`scrapy crawl worker`: works on every crawl of a store, and writes no reports."""

from typing import Any

from spidey_project.errors import ExitCode
from spidey_project.options import values
from spidey_project.options.config import SpideyConfig
from spidey_project.options.settings import check_settings
from spidey_project.spiders.base import only_arguments, user_settings
from spidey_project.spiders.pages import PageSpider
from spidey_project.store import store_url
from spidey_project.worker.workloads import EveryCrawl


class WorkerSpider(PageSpider):
    name = "worker"

    def open(self, arguments: dict[str, Any]) -> None:
        only_arguments(arguments, "store", "header", "idle_exit")
        settings = user_settings(self.settings)
        check_settings(settings)
        seconds = arguments.get("idle_exit")
        idle_exit = None if seconds is None else values.named("idle_exit", values.duration, seconds)
        config = SpideyConfig(store=arguments.get("store"), header=arguments.get("header"))
        self.use_store(self.stores.open(store_url(config.store, settings)))
        self.work_on(EveryCrawl(self.membership, settings, config.header, idle_exit))

    def closed(self, reason: str) -> None:
        # A signal is how a worker is meant to be stopped.
        self.error = self.frontier.error
        self.exit_code = ExitCode.FAILED if self.error else ExitCode.COMPLETE
