"""Scrapy settings. Options that belong to a crawl are in options/config.py."""

from importlib.util import find_spec

BOT_NAME = "spidey"
SPIDER_MODULES = ["spidey_project.spiders"]
COMMANDS_MODULE = "spidey_project.commands"

# Custom processors by name: {"sizes": "my.module.Sizes"}.
SPIDEY_PROCESSORS: dict[str, str] = {}
SPIDEY_PROGRESS = True

# Plain asyncio, so that the library can run any number of crawls in any event loop.
TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else None

# Breadth-first. The frontier supplies the barrier between depths, and the store knows what was seen.
DEPTH_PRIORITY = 1
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
DUPEFILTER_CLASS = "scrapy.dupefilters.BaseDupeFilter"

# For the whole process. The `concurrency` option is for one host.
CONCURRENT_REQUESTS = 128
# Scrapy starts this many tasks for every response, and a response is one item.
CONCURRENT_ITEMS = 1
WARN_ON_GENERATOR_RETURN_VALUE = False

DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
DOWNLOADER = "spidey_project.download.downloader.Downloader"
DOWNLOAD_HANDLERS = {
    "http": "spidey_project.download.http.HttpDownloadHandler",
    "https": "spidey_project.download.http.HttpDownloadHandler",
    "data": None,
    "file": None,
    "ftp": None,
    "s3": None,
}

# Components go in the _BASE settings, so that `-s ITEM_PIPELINES=...` adds to them and can't remove them.
# Scrapy's own are left out: they follow redirects, keep cookies, and drop long URLs and error pages.
DOWNLOADER_MIDDLEWARES_BASE = {
    "spidey_project.middlewares.offsite.OffsiteMiddleware": 50,
    "spidey_project.middlewares.archive.ArchiveMiddleware": 75,
    "spidey_project.middlewares.robots.RobotsTxtMiddleware": 100,
    "spidey_project.middlewares.retry.RetryMiddleware": 550,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
    "spidey_project.middlewares.cache.CacheMiddleware": 900,
    "spidey_project.middlewares.politeness.PolitenessMiddleware": 990,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}

ITEM_PIPELINES_BASE = {
    "spidey_project.pipelines.processors.WordCountPipeline": 10,
    "spidey_project.pipelines.processors.BrokenLinkPipeline": 20,
    "spidey_project.pipelines.processors.LinkCheckPipeline": 30,
    "spidey_project.pipelines.processors.SearchIndexPipeline": 40,
    "spidey_project.pipelines.processors.CustomProcessorPipeline": 50,
    # After the other processors, so that a page that fails in one leaves no file.
    "spidey_project.pipelines.processors.FileOutputPipeline": 90,
    "spidey_project.pipelines.commit.CommitPipeline": 1000,
}

# The telnet console and the remote control are left out: both listen on a port and run Python.
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
    "spidey_project.extensions.deadline.DeadlineExtension": 0,
    "spidey_project.extensions.progress.ProgressExtension": 0,
    "spidey_project.extensions.outcome.OutcomeExtension": 0,
}
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

LOG_LEVEL = "WARNING"
LOG_FORMATTER = "spidey_project.logformatter.LogFormatter"
LOG_VERSIONS: list[str] = []
FEED_EXPORT_ENCODING = "utf-8"
