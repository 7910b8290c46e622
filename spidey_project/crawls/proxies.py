"""Keeping a crawl that began behind a proxy from going direct. Its URL may hold a password, so is not stored."""

from collections.abc import Iterable, Sequence

from spidey_project.base.errors import UsageError
from spidey_project.options.settings import UserSettings, bypasses_proxy, uses_proxy
from spidey_project.plan.jobs import Crawl

# It stands among the variables if the start URLs do go through the proxy.
_NO_BYPASS = "no_proxy"


def proxy_terms(start_urls: Iterable[str], settings: UserSettings) -> list[str]:
    """Name the variables that send this process's requests through a proxy."""
    if not uses_proxy(settings):
        return []
    from urllib.request import getproxies

    terms = [f"{scheme}_proxy" for scheme in ("http", "https") if scheme in getproxies()]
    return terms if any(map(bypasses_proxy, start_urls)) else [*terms, _NO_BYPASS]


def require_proxy(crawl: Crawl, terms: Sequence[str]) -> None:
    """Raise UsageError if going on under `terms` would send directly what has gone through a proxy."""
    lost = [name for name in crawl.owner.proxy_terms if name not in terms]
    if lost:
        variables = " and ".join(name for name in lost if name != _NO_BYPASS)
        advice = f"set {variables} again" if variables else "take its site out of no_proxy"
        raise UsageError(f"crawl {crawl.id} began behind a proxy, and would now go direct; {advice}")
