"""The project's Scrapy settings. An ordinary spider gets what a new Scrapy project would give it.

Spidey's own spiders add spider_settings.py. The options of a crawl are in options/config.py.
"""

from spidey_project.options.settings import ordinary

BOT_NAME = "spidey"
SPIDER_MODULES = ["spidey_project.spiders"]
NEWSPIDER_MODULE = "spidey_project.spiders"
COMMANDS_MODULE = "spidey_project.commands"

# Spidey's spiders pass over a value that is marked `ordinary`. A plain value holds for every spider.
ROBOTSTXT_OBEY = ordinary(True)
CONCURRENT_REQUESTS_PER_DOMAIN = ordinary(1)
DOWNLOAD_DELAY = ordinary(1)
DEFAULT_REQUEST_HEADERS = {
    "Accept": ordinary("text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"),
    "Accept-Language": ordinary("en"),
}
DOWNLOAD_HANDLERS: dict[str, str | None] = {}
FEED_EXPORT_ENCODING = "utf-8"

# Both listen on a port and run Python.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# Custom processors by name: {"sizes": "my.module.Sizes"}.
SPIDEY_PROCESSORS: dict[str, str] = {}
SPIDEY_PROGRESS = True
