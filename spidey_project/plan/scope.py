"""Which URLs belong to a crawl, and which may be sent its headers."""

import re
from collections.abc import Iterable

from spidey_project.net.urls import MAX_URL_LENGTH, authority_of, host_of, ip_address, is_within, origin_of, port_of
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Frontier
from spidey_project.plan.unsafe import has_credentials, looks_unsafe


class Scope:
    def __init__(self, config: SpideyConfig, frontier: Frontier) -> None:
        # Those of the start URLs, and those that their redirects added.
        self.hosts = set(frontier.hosts)
        self.ports = {*map(port_of, config.url), *frontier.ports}
        # The frontier remembers it for the reports, which are not given the headers.
        self.has_credentials = frontier.has_credentials or has_credentials(config.header)
        self.avoids_unsafe = self.has_credentials and not config.follow_unsafe
        self._any_host = not config.same_domain_only
        self._any_port = self._any_host or not config.same_port_only
        self._domains = config.allowed_domain
        self._include = [re.compile(pattern) for pattern in config.include]
        self._exclude = [re.compile(pattern) for pattern in config.exclude]

    def __contains__(self, url: str) -> bool:
        return not self.forbids(url) and self.has_site(url) and self.includes(url)

    def has_host(self, host: str) -> bool:
        return self._any_host or host in self.hosts or any(is_within(host, domain) for domain in self._domains)

    def has_site(self, url: str) -> bool:
        """Whether the URL's host and port are the crawl's."""
        host = host_of(url)
        if not self.has_host(host):
            return False
        return self._any_port or port_of(url) in self.ports or (host not in self.hosts and not port_of(url))

    def includes(self, url: str) -> bool:
        return not self._include or any(pattern.search(url) for pattern in self._include)

    def excludes(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._exclude)

    def is_unsafe(self, url: str) -> bool:
        return self.avoids_unsafe and looks_unsafe(url)

    def forbids(self, url: str) -> bool:
        """Whether the URL is never requested, not even as an external link."""
        return len(url) > MAX_URL_LENGTH or self.excludes(url) or self.is_unsafe(url)

    def follow_start_redirect(self, source: str, target: str) -> bool:
        """Whether a start URL's redirect is followed. One within its own site widens the scope."""
        host, site = host_of(target), _without_www(host_of(source))
        if self.forbids(target) or not (self.has_host(host) or is_within(host, site)):
            return False
        self.hosts.add(host)
        self.ports.add(port_of(target))
        return True


def _without_www(host: str) -> str:
    bare = host.removeprefix("www.")
    return bare if "." in bare or bare == "localhost" else host


def trusted_origins(start_urls: Iterable[str]) -> frozenset[str]:
    """The start URLs' origins, with their `https` and `www.` forms."""
    origins = set()
    for url in start_urls:
        authority = authority_of(url)
        authorities = {authority}
        if not ip_address(host := host_of(url)):
            bare = _without_www(host) + authority.removeprefix(host)
            authorities |= {bare, f"www.{bare}"}
        schemes = {origin_of(url).partition(":")[0], "https"}
        origins |= {f"{scheme}://{each}" for scheme in schemes for each in authorities}
    return frozenset(origins)
