"""URLs as a baseline names them: from the top of the site, wherever that is served or checked out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from spidey_project.base.net.urls import FILE_SCHEME, is_file, origin_of, url_of
from spidey_project.options.baseline_file import NO_PAGE, PAGE, Entry
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.scope import trusted_origins
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.reports.starts import start_pages
from spidey_project.store.view import CrawlView

_PLAIN_IN_PATH = "/!$&'()*+,:;=@"
_INDEX = "index.html"


@dataclass
class Site:
    # The origins that serve it. With none, every URL stays whole.
    origins: frozenset[str] = frozenset()
    # The path of its top folder, which ends in a slash.
    top: str = "/"
    _pages: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def name(self, url: str) -> str:
        """Give `/guide/` for the site's own `guide/index.html`, and any other URL whole, as one word."""
        if url.startswith("/"):
            return "".join(_split(_as_word(url)))
        origin = _origin(url)
        if origin not in self.origins:
            return _as_word(url)
        path, rest = _split(_as_word(url.removeprefix(origin)) if url != origin else "/")
        for steps, folder in enumerate(_folders_upward(self.top)):
            if path.startswith(folder):
                return f"/{'../' * steps}{path.removeprefix(folder)}{rest}"
        return _as_word(url)

    def entries(self, finding: Finding) -> Iterator[Entry]:
        """Give the entry of each of a finding's places."""
        link = self._written(finding.url) if finding.is_invalid else self.name(finding.url)
        for referrer in finding.referrers or [Referrer(NO_PAGE)]:
            if referrer.page not in self._pages:
                self._pages[referrer.page] = self.page_name(referrer.page)
            yield Entry(self._pages[referrer.page], link)

    def respelt(self, entry: Entry) -> Entry:
        """Give an entry that a person typed as Spidey would have written it."""
        return Entry(self._written(entry.page), self._written(entry.link))

    def page_name(self, page: str) -> str:
        name = self.name(page)
        # A custom processor may call a page anything.
        return name if PAGE.fullmatch(name) else self.name(f"/{name}")

    def _written(self, text: str) -> str:
        # A `file:` URL that someone wrote is the same in every checkout.
        return _as_word(text) if is_file(text) else self.name(text)


def possible_sites(config: SpideyConfig, view: CrawlView) -> list[Site]:
    """Give each way to place the site's top, the likeliest first.

    A start in `/guide/` may be a whole site that is served there, or a part of one whose top is further up.
    """
    if config.path:
        return [Site(frozenset({FILE_SCHEME}), top) for top in _tops_on_disk(config)]
    origins = set(trusted_origins(config.url[:1]))
    if not config.url or not origins.issuperset(map(origin_of, config.url)):
        return [Site()]
    finals = [page.url for page in start_pages(config, view).values()]
    if config.max_depth:
        origins.update(map(origin_of, finals))
    first = config.url[0]
    if f"{_path(first)}/" in map(_path, finals):
        first += "/"
    sites = [Site(frozenset(origins), top) for top in _folders_upward(_path(first))]
    if len(sites) > 1:
        paths = {_path(url) for url in _own_urls(config, view) if origin_of(url) in origins}
        if not all(f"{path}/".startswith(sites[0].top) for path in paths):
            sites.reverse()
    return sites


def _tops_on_disk(config: SpideyConfig) -> list[str]:
    root = _path(url_of(str(Path(config.root_dir or "").absolute()).rstrip("/") + "/"))
    first = _path(config.path[0])
    above = [folder for folder in _folders_upward(first) if folder.startswith(root)]
    is_one_folder = len(config.path) == 1 and first.endswith("/")
    return list(dict.fromkeys([first if is_one_folder else root, *above]))


def _own_urls(config: SpideyConfig, view: CrawlView) -> set[str]:
    return {*config.url, *(url for _, links in view.links() for url in links)}


def _origin(url: str) -> str:
    return FILE_SCHEME if is_file(url) else origin_of(url)


def _path(url: str) -> str:
    return _split(_as_word(url.removeprefix(_origin(url))))[0]


def _folders_upward(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        yield f"{path}/"


def _split(address: str) -> tuple[str, str]:
    """Give the path in the one spelling that a folder and a server share, and what follows the path."""
    path = address.partition("#")[0].partition("?")[0]
    rest = address.removeprefix(path)
    path = quote(unquote_to_bytes(path), safe=_PLAIN_IN_PATH)
    if path.endswith(f"/{_INDEX}"):
        path = path.removesuffix(_INDEX)
    return path, rest


def _as_word(text: str) -> str:
    """Escape whatever an editor might change, or a reader take for a space or a comment."""
    word = quote(text, safe=f"{_PLAIN_IN_PATH}%?#[]", errors="backslashreplace")
    if word.startswith("#"):
        return f"%23{word[1:]}"
    return word or NO_PAGE
