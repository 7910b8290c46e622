"""Spidey, a web crawler. The names in `__all__` are its public Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spidey_project.version import VERSION

if TYPE_CHECKING:
    from spidey_project.errors import FetchError, SpideyError, UsageError
    from spidey_project.library import crawl, crawl_sync
    from spidey_project.net.responses import ContentType, HttpResponse
    from spidey_project.options.config import SpideyConfig
    from spidey_project.processors.base import Processor
    from spidey_project.processors.monoids import Monoid, check_monoid_laws

__version__ = VERSION
__all__ = [
    "ContentType",
    "FetchError",
    "HttpResponse",
    "Monoid",
    "Processor",
    "SpideyConfig",
    "SpideyError",
    "UsageError",
    "check_monoid_laws",
    "crawl",
    "crawl_sync",
]

# Imported on first use, so that `spidey status` and the parser processes never load Scrapy.
_HOMES = {
    "ContentType": "net.responses",
    "FetchError": "errors",
    "HttpResponse": "net.responses",
    "Monoid": "processors.monoids",
    "Processor": "processors.base",
    "SpideyConfig": "options.config",
    "SpideyError": "errors",
    "UsageError": "errors",
    "check_monoid_laws": "processors.monoids",
    "crawl": "library",
    "crawl_sync": "library",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
