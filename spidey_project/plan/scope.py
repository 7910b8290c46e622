"""Which URLs belong to a crawl, and which may be sent its headers."""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

from spidey_project.base.net.urls import (
    MAX_URL_LENGTH,
    authority_of,
    host_of,
    ip_address,
    is_file,
    is_private_host,
    is_within,
    origin_of,
    port_of,
)
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.caution import Caution
from spidey_project.plan.jobs import MAX_HOPS, Frontier
from spidey_project.plan.unsafe import has_credentials, looks_unsafe


class Skip(StrEnum):
    """Why a URL was not checked. These are the keys of `counts.skipped` in run.json."""

    EXTERNAL = "external"
    EXCLUDED = "excluded"
    NOT_INCLUDED = "not_included"
    DEPTH = "depth"
    PAGE_LIMIT = "page_limit"
    ROBOTS_TXT = "robots_txt"
    NOFOLLOW = "nofollow"
    TRAP = "trap"
    UNREAD = "unread"
    DOCUMENTS = "documents"


class Scope:
    def __init__(self, config: SpideyConfig, frontier: Frontier, caution: Caution | None = None) -> None:
        """`caution` has what the crawl has learnt of unsafe links, beyond their names."""
        self._caution = caution or Caution()
        # Those of the start URLs, and those that their redirects added.
        self.hosts = set(frontier.hosts)
        self.ports = {*map(port_of, config.url), *frontier.ports}
        # The frontier remembers it for the reports, which are not given the headers.
        self.has_credentials = frontier.has_credentials or has_credentials(config.header)
        self.avoids_unsafe = self.has_credentials and not config.follow_unsafe
        self._takes_any_asset = config.makes_mirror
        has_public_base = config.base_url is not None and not is_private_host(host_of(config.base_url))
        self._avoids_private = has_public_base and not config.allow_private
        self._stand_ins = tuple(rule.split(" ")[1] for rule in config.remap)
        self._any_host = not config.same_domain_only
        self._any_port = self._any_host or not config.same_port_only
        self._domains = config.allowed_domain
        self._include = [re.compile(pattern) for pattern in config.include]
        self._exclude = [re.compile(pattern) for pattern in config.exclude]
        self._starts = config.url if config.no_parent else ()
        self.start_moves = list(frontier.start_moves)
        self._folders = _start_folders(self._starts, self.start_moves)

    def __contains__(self, url: str) -> bool:
        return not self.forbids(url) and self.has_site(url) and self.includes(url)

    def reason_against(self, url: str) -> Skip | None:
        """Say why a URL that is not in the scope goes unchecked. One that is out of reach is a finding instead."""
        if self.excludes(url):
            return Skip.EXCLUDED
        if len(url) > MAX_URL_LENGTH:
            return Skip.TRAP
        if self.is_out_of_reach(url):
            return None
        if self.is_unsafe(url):
            return Skip.NOFOLLOW
        return Skip.NOT_INCLUDED if self.has_site(url) else Skip.EXTERNAL

    def has_host(self, host: str) -> bool:
        return self._any_host or host in self.hosts or any(is_within(host, domain) for domain in self._domains)

    def has_site(self, url: str) -> bool:
        """Whether the URL's host and port are the crawl's. Only a page on disk has links to files."""
        if is_file(url):
            return True
        host = host_of(url)
        if not self.has_host(host):
            return False
        return self._any_port or port_of(url) in self.ports or (host not in self.hosts and not port_of(url))

    def includes(self, url: str) -> bool:
        if self._folders and not self._is_under_start(url):
            return False
        return not self._include or any(pattern.search(url) for pattern in self._include)

    def takes_asset(self, url: str) -> bool:
        """Whether a part of a page is requested, which it is even where a page would not be included."""
        return (self._takes_any_asset or self.has_site(url)) and not self.forbids(url)

    def _is_under_start(self, url: str) -> bool:
        folders = self._folders.get(_without_www(host_of(url)))
        return not folders or (_path_of(url) + "/").startswith(tuple(folders))

    def excludes(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._exclude)

    def is_unsafe(self, url: str) -> bool:
        if not self.avoids_unsafe or is_file(url):
            return False
        return looks_unsafe(url) or self._caution.forbids(url)

    def is_out_of_reach(self, url: str) -> bool:
        """Whether it is private, so that the visitors of a folder with a public `base_url` can't follow it."""
        if not (self._avoids_private and is_private_host(host_of(url))):
            return False
        return not (self.has_site(url) or url.startswith(self._stand_ins))

    def forbids(self, url: str) -> bool:
        """Whether the URL is never requested, not even as an external link."""
        return len(url) > MAX_URL_LENGTH or self.excludes(url) or self.is_unsafe(url) or self.is_out_of_reach(url)

    def follow_start_redirect(self, source: str, target: str) -> bool:
        """Whether a start URL's redirect is followed. One within its own site widens the scope."""
        host, site = host_of(target), _without_www(host_of(source))
        if self.forbids(target) or not (self.has_host(host) or is_within(host, site)):
            return False
        self.hosts.add(host)
        self.ports.add(port_of(target))
        if self._starts:
            self.start_moves.append([source, target])
        return True


def _start_folders(starts: Iterable[str], moves: list[list[str]]) -> dict[str, list[str]]:
    """Give the paths of the start URLs' folders, by site."""
    targets = {move[0]: move[1] for move in moves}
    folders = defaultdict(list)
    for url in starts:
        folder = _folder_of(url)
        for _ in range(MAX_HOPS):
            if url not in targets:
                break
            source, url = url, targets[url]
            if _path_of(url).startswith(_path_of(source) + "/"):
                # What looked like a page was a folder.
                folder = _path_of(source) + "/"
            elif not _path_of(url).startswith(folder):
                folder = _folder_of(url)
        folders[_without_www(host_of(url))].append(folder)
    return dict(folders)


def _path_of(url: str) -> str:
    return url.removeprefix(origin_of(url)).partition("?")[0]


def _folder_of(url: str) -> str:
    return _path_of(url).rpartition("/")[0] + "/"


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
