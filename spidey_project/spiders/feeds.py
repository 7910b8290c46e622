"""`scrapy crawl feeds`: one round over the feeds, or with `once=false`, a service."""

from typing import Any, ClassVar

from spidey_project.base.errors import UsageError
from spidey_project.crawls.runs import Stores
from spidey_project.engine.session import Session
from spidey_project.options import values
from spidey_project.options.settings import SETTING_OPTIONS, UserSettings, check_settings, setting
from spidey_project.options.unhonoured import Advice
from spidey_project.spiders.base import BaseSpider, only_arguments
from spidey_project.store import store_url

_WAITS = "spidey_project.middlewares.feed_waits.FeedWaitMiddleware"
_NEXT_TO_THE_TRANSPORT = 10_030


class FeedsSpider(BaseSpider):
    name = "feeds"
    _also_unhonoured: ClassVar[Advice] = {tuple(SETTING_OPTIONS): "use the keys of the feeds file"}

    def _open_session(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores) -> Session:
        # `scrapy crawl` loads every spider, and the others need none of this.
        from spidey_project.news.feeds.subscriptions import Roster
        from spidey_project.news.search.service import Search, open_index
        from spidey_project.news.sessions import FeedsSession

        only_arguments(arguments, "config", "store", "index", "once", "_stored_only")
        check_settings(settings)
        path = arguments.get("config") or setting(settings, "CONFIG_PATH")
        once = values.named("once", values.boolean, arguments.get("once", True))
        roster = Roster(path, is_stored_only=bool(arguments.get("_stored_only")))
        url = store_url(arguments.get("store"), settings)
        # A round with nothing to poll leaves no empty store behind.
        store = stores.open(url, create=bool(roster.config.feeds) or not once)
        roster.refresh(store)
        if once and not roster.feeds:
            raise UsageError(
                "no feeds: subscribe with `spidey feeds add URL`, or list them under parsers in a --config file"
            )
        index_url = roster.config.index_url(arguments.get("index") or setting(settings, "SPIDEY_INDEX"))
        index = open_index(index_url, store, url)
        stores.callback(index.close)
        # Not in `custom_settings`, which a subclass would replace.
        self.crawler.settings["DOWNLOADER_MIDDLEWARES_BASE"].set(_WAITS, _NEXT_TO_THE_TRANSPORT, "default")
        return FeedsSession(self.crawler, stores, store, Search(store, index), roster, once=once)
