"""`scrapy crawl feeds -a config=feeds.yaml`: one round over the feeds, or with `once=false`, a service."""

from typing import Any, ClassVar

from spidey_project.crawls.runs import Stores
from spidey_project.errors import UsageError
from spidey_project.options import values
from spidey_project.options.settings import SETTING_OPTIONS, UserSettings, check_settings, setting
from spidey_project.options.unhonoured import Advice
from spidey_project.spiders.base import BaseSpider, only_arguments
from spidey_project.store import store_url
from spidey_project.worker.session import Session


class FeedsSpider(BaseSpider):
    name = "feeds"
    _also_unhonoured: ClassVar[Advice] = {tuple(SETTING_OPTIONS): "use the keys of the feeds file"}

    def _open_session(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores) -> Session:
        # `scrapy crawl` loads every spider, and the others need none of this.
        from spidey_project.feeds.config_files import load_config
        from spidey_project.search.service import Search, open_index
        from spidey_project.worker.feeds_session import FeedsSession

        only_arguments(arguments, "config", "store", "index", "once")
        check_settings(settings)
        path = arguments.get("config") or setting(settings, "CONFIG_PATH")
        if not path:
            raise UsageError("config: name the feeds file, or set CONFIG_PATH")
        once = values.named("once", values.boolean, arguments.get("once", True))
        config = load_config(path)
        url = store_url(arguments.get("store"), settings)
        store = stores.open(url)
        index = open_index(config.index_url(arguments.get("index") or setting(settings, "SPIDEY_INDEX")), store, url)
        stores.callback(index.close)
        return FeedsSession(self.crawler, stores, store, Search(store, index), config, once=once)
