"""The Scrapy settings of Spidey's own spiders. No other spider in the project gets them."""

from importlib.util import find_spec
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from spidey_project.download.shortages import most_transfers
from spidey_project.options.settings import UserSettings, chosen, uses_proxy

# Above Scrapy's defaults, and below whatever a user sets.
_DEFAULT = "addon"
_DEFAULTS: dict[str, Any] = {
    # Breadth-first. The pump supplies the barrier between depths.
    "DEPTH_PRIORITY": 1,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    # For the whole process. The `concurrency` option is for one host.
    "CONCURRENT_REQUESTS": most_transfers(),
    # Scrapy starts this many tasks for every response, and most responses give one item.
    "CONCURRENT_ITEMS": 1,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "RETRY_HTTP_CODES": range(500, 600),
    "RETRY_EXCEPTIONS": [],
    "RETRY_PRIORITY_ADJUST": 0,
    # The reports tell of every page that was given up.
    "RETRY_GIVE_UP_LOG_LEVEL": "DEBUG",
    "LOG_FORMATTER": "spidey_project.logformatter.LogFormatter",
    "STATS_CLASS": "spidey_project.extensions.stats.StatsCollector",
    "FEED_EXPORT_ENCODING": "utf-8",
    # Components go in the _BASE settings, so that a user's ITEM_PIPELINES and the like add to them.
    # Most of Scrapy's are left out: they follow redirects, keep cookies, and drop long URLs and error pages.
    "DOWNLOADER_MIDDLEWARES_BASE": {
        "spidey_project.middlewares.offsite.OffsiteMiddleware": 50,
        "spidey_project.middlewares.login.LoginMiddleware": 60,
        "spidey_project.middlewares.render.RenderMiddleware": 70,
        "spidey_project.middlewares.robots.RobotsTxtMiddleware": 100,
        "spidey_project.middlewares.retry.RetryMiddleware": 550,
        "spidey_project.middlewares.outage.OutageMiddleware": 555,
        "spidey_project.middlewares.proxy.HttpProxyMiddleware": 750,
        "spidey_project.middlewares.stats.DownloaderStats": 850,
        "spidey_project.middlewares.cache.CacheMiddleware": 900,
        "spidey_project.middlewares.proxy.ProxyRefusalMiddleware": 950,
        # After any of a user's, so that they see each request as it will be sent.
        "spidey_project.middlewares.terms.TermsMiddleware": 10_000,
        "spidey_project.middlewares.bodies.LargeBodyMiddleware": 10_005,
        "spidey_project.middlewares.addresses.AddressRuleMiddleware": 10_010,
        "spidey_project.middlewares.politeness.PolitenessMiddleware": 10_020,
        "spidey_project.middlewares.jar.JarMiddleware": 10_030,
    },
    "SPIDER_MIDDLEWARES_BASE": {"spidey_project.middlewares.links.LinksMiddleware": -1},
    "ITEM_PIPELINES_BASE": {"spidey_project.pipelines.processors.ProcessorPipeline": -1},
    "EXTENSIONS_BASE": {
        # First, so that monitors find the final stats when the spider closes.
        "spidey_project.extensions.stats.CoreStats": -1,
        "scrapy.extensions.logcount.LogCount": 0,
        "scrapy.extensions.logstats.LogStats": 0,
        "scrapy.extensions.closespider.CloseSpider": 0,
        "scrapy.extensions.memusage.MemoryUsage": 0,
        "spidey_project.extensions.one_crawl.DeadlineExtension": 0,
        "spidey_project.extensions.one_crawl.ProgressExtension": 0,
    },
}

# The guarantees rest on these, so no user's value counts.
_FIXED: dict[str, Any] = {
    "DOWNLOADER": "spidey_project.download.downloader.Downloader",
    "SCHEDULER": "scrapy.core.scheduler.Scheduler",
    # The store knows what was seen, and unlike Scrapy's queue on disk it survives SIGKILL.
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
    "JOBDIR": None,
}


def user_settings(settings: BaseSettings) -> UserSettings:
    """The settings that someone chose, as opposed to Scrapy's and Spidey's defaults."""
    default = SETTINGS_PRIORITIES[_DEFAULT]
    return {name: settings[name] for name in settings if (settings.getpriority(name) or 0) > default}


def configure_process(settings: BaseSettings) -> None:
    """Set what Scrapy reads before it knows the spider."""
    # Plain asyncio starts sooner, and lets the library run any number of crawls in any event loop.
    settings.set("TWISTED_REACTOR_ENABLED", False, _DEFAULT)
    settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop" if find_spec("uvloop") else None, _DEFAULT)
    settings.set("LOG_VERSIONS", [], _DEFAULT)
    configure_log(settings)


def configure_log(settings: BaseSettings) -> None:
    # A terminal gets a summary. A log file, as under scrapyd, is all that its reader has.
    settings.set("LOG_LEVEL", "INFO" if settings["LOG_FILE"] else "WARNING", _DEFAULT)


def configure_components(settings: BaseSettings, transport: str) -> None:
    """Put Spidey's components in place of Scrapy's. `transport` is the download handler for http and https."""
    has_proxy = uses_proxy(user_settings(settings))
    # So that the log and users' components do not show limits that are not in force.
    for name in settings.keys() - chosen(settings).keys():
        del settings[name]
        settings.set(name, getattr(default_settings, name, None), "default")
    settings.setdict(_DEFAULTS, _DEFAULT)
    settings.setdict(_FIXED, "cmdline")
    handlers = {"http": transport, "https": transport, "file": None, "data": None, "ftp": None, "s3": None}
    # Not in the _BASE setting, which Scrapy rewrites when it runs without a reactor.
    settings.set("DOWNLOAD_HANDLERS", handlers | settings.getdict("DOWNLOAD_HANDLERS"), "cmdline")
    # These two cost time even with nothing to do.
    settings.set("HTTPPROXY_ENABLED", has_proxy or bool(settings.getdict("DOWNLOADER_MIDDLEWARES")), _DEFAULT)
    if settings.getdict("FEEDS") or settings.get("FEED_URI"):
        settings["EXTENSIONS_BASE"].set("spidey_project.extensions.exports.FeedExporter", 0, _DEFAULT)
        storages = dict.fromkeys(("", "file"), "spidey_project.extensions.exports.FileStorage")
        settings["FEED_STORAGES_BASE"].update(storages, priority=_DEFAULT)
