"""Spidey, a web crawler. The names in `__all__` are its public Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spidey_project.base.version import VERSION

if TYPE_CHECKING:
    from spidey_project.base.errors import FetchError, SpideyError, UsageError
    from spidey_project.base.net.responses import ContentType, HttpResponse
    from spidey_project.durable.addon import Durable
    from spidey_project.library import crawl, crawl_sync
    from spidey_project.options.config import SpideyConfig
    from spidey_project.plan.link_rules import LinkRules
    from spidey_project.processors.base import CrawledPage, Notice, Processor, StoredCrawl, Summary
    from spidey_project.processors.findings import Finding, Referrer, Verdict
    from spidey_project.processors.monoids import Monoid, check_monoid_laws
    from spidey_project.spiders.spidey import SpideySpider

__version__ = VERSION
__all__ = [
    "ContentType",
    "CrawledPage",
    "Durable",
    "FetchError",
    "Finding",
    "HttpResponse",
    "LinkRules",
    "Monoid",
    "Notice",
    "Processor",
    "Referrer",
    "SpideyConfig",
    "SpideyError",
    "SpideySpider",
    "StoredCrawl",
    "Summary",
    "UsageError",
    "Verdict",
    "check_monoid_laws",
    "crawl",
    "crawl_sync",
]

# Imported on first use, so that `spidey status` and the parser processes never load Scrapy.
_HOMES = {
    "ContentType": "base.net.responses",
    "CrawledPage": "processors.base",
    "Durable": "durable.addon",
    "FetchError": "base.errors",
    "Finding": "processors.findings",
    "HttpResponse": "base.net.responses",
    "LinkRules": "plan.link_rules",
    "Monoid": "processors.monoids",
    "Notice": "processors.base",
    "Processor": "processors.base",
    "Referrer": "processors.findings",
    "SpideyConfig": "options.config",
    "SpideyError": "base.errors",
    "SpideySpider": "spiders.spidey",
    "StoredCrawl": "processors.base",
    "Summary": "processors.base",
    "UsageError": "base.errors",
    "Verdict": "processors.findings",
    "check_monoid_laws": "processors.monoids",
    "crawl": "library",
    "crawl_sync": "library",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
