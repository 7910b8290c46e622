"""Which file holds each URL, and how one file links to another."""

from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from spidey_project.base.net.urls import authority_of, origin_of, remapped, site_of, split_login, without_params
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import MAX_HOPS
from spidey_project.processors.mirror.names import Names, suits

INDEX = "index.html"
_HOME_PAGES = ("/", f"/{INDEX}")
_GONE = (404, 410)


class Answer(NamedTuple):
    """What the layout needs to know of a response. It is stored by position."""

    url: str
    status: int
    mime_type: str = ""
    # Of the body, if it is saved.
    digest: str = ""
    # Where a redirect leads, with the fragment.
    location: str = ""
    # Of the file name that the server offers.
    ending: str = ""


class Layout:
    def __init__(self, answers: Sequence[Answer], earlier: Mapping[str, str], config: SpideyConfig) -> None:
        """`earlier` is the `register` of the run before, whose names are kept."""
        self._config = config
        # A URL may redirect once, to set a cookie, and then answer.
        last_answers = {each.url: each for each in answers}.values()
        self._redirects = {each.url: each.location for each in last_answers if each.location}
        self._gone = {each.url for each in answers if each.status in _GONE}
        saved = [each for each in answers if each.digest]
        # The file of each URL that this crawl saved, in crawl order.
        self.files: dict[str, str] = {}
        self._home = origin_of(self._end_of_redirects(config.url[0])) if config.url else ""
        self.site = site_of(self._home)
        # The file of every address that any run has saved.
        self.register = dict(earlier)
        for address in _HOME_PAGES:
            if self._home + address in self._gone or self._home + address in self._redirects:
                # The way in must not be a page that the site has given up.
                self.register.pop(address, None)
        self._name_files(saved)
        self.start = self.files[saved[0].url] if saved else None

    @property
    def names(self) -> set[str]:
        """The files to write. Unless an earlier run's home page is there, one of them is the way in."""
        way_in = [] if INDEX in self.register.values() or not self.start else [INDEX]
        return {*self.files.values(), *way_in}

    def link(self, source: str, url: str) -> str | None:
        """Give the link from the file `source` to the copy of `url`, or None if there is no copy."""
        url = without_params(remapped(url, self._config.remap), self._config.ignore_param)
        # With `render`, a route is a page of its own, fragment and all.
        if url in self.files:
            return relative_link(source, self.files[url])
        url, hash_sign, fragment = self._end_of_redirects(url).partition("#")
        target = self.files.get(url) or self._earlier_copy(url)
        return target and relative_link(source, target) + hash_sign + fragment

    def _end_of_redirects(self, url: str) -> str:
        """As in a browser, the fragment stays unless a redirect names another."""
        for _ in range(MAX_HOPS):
            page, hash_sign, fragment = url.partition("#")
            if page not in self._redirects:
                break
            url = remapped(self._redirects[page], self._config.remap)
            if "#" not in url:
                url += hash_sign + fragment
        return url

    def _earlier_copy(self, url: str) -> str | None:
        """A page that failed this time, or was not reached, is still on disk."""
        return None if url in self._gone else self.register.get(self._address(url))

    def _name_files(self, saved: Sequence[Answer]) -> None:
        names = Names([INDEX, *self.register.values()])
        digests: dict[str, str] = {}
        for answer in saved:
            address = self._address(answer.url)
            path = self._known_path(address, digests)
            if not (path and suits(path, answer.mime_type) and digests.get(path, answer.digest) == answer.digest):
                path = names.new_path(self._place(answer.url), answer.mime_type, answer.ending)
            digests[path] = answer.digest
            self.files[answer.url] = self.register[address] = path

    def _known_path(self, address: str, in_use: Container[str]) -> str | None:
        if address in self.register:
            return self.register[address]
        if address in _HOME_PAGES:
            return INDEX
        twin = self.register.get(_twin(address), "")
        return twin if twin in in_use else None

    def _address(self, url: str) -> str:
        """The first site's URLs go without their origin, so that it may move to https or to another port."""
        url = split_login(url)[0]
        return url.removeprefix(self._home) if url.startswith(f"{self._home}/") else url

    def _place(self, url: str) -> str:
        path = split_login(url)[0].removeprefix(origin_of(url))
        if authority_of(url) == authority_of(self._home):
            return path
        return authority_of(url) + path


def _twin(address: str) -> str:
    """A folder and its index.html are one file, as long as they have the same body."""
    if address.endswith("/"):
        return address + INDEX
    return address.removesuffix(INDEX) if address.endswith(f"/{INDEX}") else address


def relative_link(source: str, target: str) -> str:
    folder, _, name = target.rpartition("/")
    return _way(source.rpartition("/")[0], folder) + quote(name, safe="@=")


@lru_cache(maxsize=4096)
def _way(source: str, target: str) -> str:
    """Give what leads from one folder into another."""
    ups = source.split("/") if source else []
    downs = target.split("/") if target else []
    while ups and downs and ups[0] == downs[0]:
        del ups[0], downs[0]
    return "../" * len(ups) + "".join(f"{quote(part, safe='@=')}/" for part in downs)
