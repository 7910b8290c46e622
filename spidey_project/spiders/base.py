"""What every Spidey spider shares."""

import inspect
from collections.abc import AsyncIterator, Mapping
from typing import Any, ClassVar, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from spidey_project import spider_settings
from spidey_project.base.errors import UsageError, unknown
from spidey_project.crawls.runs import Stores
from spidey_project.engine.session import Session, session_of
from spidey_project.options.config import OPTIONS
from spidey_project.options.settings import UserSettings
from spidey_project.options.unhonoured import Advice, setting_warnings


class BaseSpider(Spider):
    """Brings Spidey's settings and components with it, and leaves the work to a Session."""

    _transport: ClassVar[str] = "spidey_project.download.transports.http.HttpTransport"
    _also_unhonoured: ClassVar[Advice] = {}
    # None where a command such as `scrapy parse` has only borrowed the spider.
    spidey_session: Session | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        spider_settings.configure_log(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Raises SpideyError, before any request, if an argument or a setting is wrong."""
        own = {name: value for name, value in kwargs.items() if cls._is_own_argument(name)}
        spider = super().from_crawler(crawler, *args, **own)
        if is_borrowed(cls, crawler):
            return spider
        if hasattr(cls, "start_requests") and cls.start is BaseSpider.start:
            raise UsageError(f"{cls.__name__}: Scrapy no longer calls start_requests(); write `async def start()`")
        settings = spider_settings.user_settings(crawler.settings)
        spider_settings.configure_components(crawler.settings, cls._transport)
        # scrapyd passes on `_version`, by which it chose the egg.
        arguments = {name: value for name, value in kwargs.items() if name not in (*own, "_version")}
        stores = Stores()
        try:
            spider.spidey_session = spider._open_session(arguments, settings, stores)  # noqa: SLF001
        except BaseException:
            stores.close()
            raise
        spider.spidey_session.warnings = list(setting_warnings(settings, cls._also_unhonoured))
        # A subclass's own has been read by now.
        spider.start = spider._start_session  # type: ignore[method-assign]  # noqa: SLF001
        return spider

    async def _start_session(self) -> AsyncIterator[Any]:
        # Requests are not yielded from here: while `start` runs, Scrapy never reports that it is idle.
        session_of(self.crawler).start()
        return
        yield

    def _open_session(self, arguments: dict[str, Any], settings: UserSettings, stores: Stores) -> Session:
        raise NotImplementedError

    @classmethod
    def _is_own_argument(cls, name: str) -> bool:
        """Whether a subclass asks for this argument, by a parameter of `__init__` or by a class attribute."""
        if name in OPTIONS or name in ("config", "options", "self", "kwargs") or name.startswith("_"):
            return False
        if hasattr(cls, name):
            return not hasattr(BaseSpider, name) and not callable(getattr(cls, name)) and name != "name"
        return name in inspect.signature(cls.__init__).parameters


def is_borrowed(spider: type[Spider], crawler: Crawler) -> bool:
    """`scrapy shell` settles the settings first, and `fetch`, `parse` and `check` put in a `start` of their own."""
    return crawler.settings.frozen or spider.start.__module__.startswith("scrapy.commands.")


def only_arguments(arguments: Mapping[str, Any], *valid: str) -> None:
    """Raise UsageError for any other argument than these and scrapyd's own `_job`."""
    for name in arguments:
        if name not in (*valid, "_job"):
            raise UsageError(unknown("option", name, [each for each in valid if not each.startswith("_")]))
