"""`scrapy crawl worker`: works on every crawl of a store, and runs its watches."""

from typing import Any, ClassVar

from spidey_project.crawls.runs import Stores
from spidey_project.engine.worker_session import WorkerSession
from spidey_project.engine.workloads import Appetite
from spidey_project.options import values
from spidey_project.options.config import SpideyConfig
from spidey_project.options.settings import SETTING_OPTIONS, UserSettings, check_settings
from spidey_project.options.unhonoured import Advice
from spidey_project.spiders.base import BaseSpider, only_arguments
from spidey_project.store import store_url
from spidey_project.watching.keeper import Keeper


class WorkerSpider(BaseSpider):
    name = "worker"
    _also_unhonoured: ClassVar[Advice] = {
        tuple(SETTING_OPTIONS): "each crawl brings its own options; give them to `spidey submit`"
    }

    def _open_session(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores) -> WorkerSession:
        only_arguments(arguments, "store", "header", "idle_exit", "_submitted_only", "_only")
        check_settings(settings)
        idle_exit = arguments.get("idle_exit")
        if idle_exit is not None:
            idle_exit = values.named("idle_exit", values.duration, idle_exit)
        config = SpideyConfig(store=arguments.get("store"), header=arguments.get("header"))
        is_choosy, only = bool(arguments.get("_submitted_only")), arguments.get("_only")
        appetite = Appetite(settings, config.header, idle_exit, is_choosy, only)
        url = store_url(config.store, settings)
        store = stores.open(url)
        # A server has a Keeper of its own.
        keeper = None if is_choosy or only else Keeper(store, url, settings)
        return WorkerSession(self.crawler, stores, store, appetite, keeper)
