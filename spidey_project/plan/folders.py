"""Pages on disk: where each would be served, and so which files its links name."""

import re
from typing import NamedTuple

from spidey_project.base.net.urls import is_file, origin_of, url_of
from spidey_project.base.quirks import GITHUB_PAGES
from spidey_project.options.config import SpideyConfig
from spidey_project.readers.host_rules import RULE_TYPES

MARKDOWN_ENDINGS = (".md", ".markdown", ".mdx")
HTML_ENDINGS = (".html", ".htm", ".xhtml")
# The content type of a folder that has no index. GitHub shows it, and a static host does not.
BARE_FOLDER = "inode/directory"
# In the answer for such a folder, it names its README.
README_HEADER = "Spidey-Readme"

# A page is read as if it were served here, so that its links resolve as in a browser. It is never requested.
_NOWHERE = "https://folder.invalid/"
# A browser stops `..` at the top of a site. Where it must not be stopped, these segments show how far it went.
_STEP = ".up/"
_STEPS = 64
# A folder with a `base_url` is read under this host, by which its relative links are told from the absolute ones.
_STAND_IN_HOST = "site.invalid"
# GitHub shows a repository's top two folders below its own pages, so that `../../issues` leads to those.
_GITHUB_PAGE = re.compile(f"{re.escape(_NOWHERE + _STEP * (_STEPS - 2))}({GITHUB_PAGES})?($|[/?#])")


def is_markdown(url: str) -> bool:
    return is_file(url) and url.lower().endswith(MARKDOWN_ENDINGS)


def is_github_page(link: str) -> bool:
    """Whether a link of a Markdown file, as it was read, leads to one of the repository's pages that are no files."""
    return _GITHUB_PAGE.match(link) is not None


def parent_of(url: str) -> str:
    """Give the folder that holds a file or a folder. The top of the disk holds itself."""
    return max(url[: url.rfind("/", 0, -1) + 1], "file:///", key=len)


class Mount(NamedTuple):
    """A folder, and the URL that it is read under."""

    folder: str
    served_at: str

    def served_url(self, file_url: str) -> str:
        """A host's rules may lie above the folder, and are about its top."""
        return self.served_at + (file_url.removeprefix(self.folder) if file_url.startswith(self.folder) else "")

    def file_url(self, link: str) -> str | None:
        """Give the file that a link names, or None if the link leads elsewhere."""
        if link.startswith(self.served_at):
            return _below(self.folder, link.removeprefix(self.served_at))
        if link.partition("#")[0] + "/" == self.served_at:
            return self.folder + link[len(self.served_at) - 1 :]
        if not (link.startswith(_NOWHERE) and self.served_at.startswith(_NOWHERE)):
            return None
        rest = link.removeprefix(_NOWHERE)
        folder = self.folder
        if rest.startswith(_STEP):
            for _ in range(_STEPS - rest.count(_STEP)):
                folder = parent_of(folder)
        return _below(folder, rest.replace(_STEP, ""))


def _below(folder: str, rest: str) -> str:
    """A static host takes no notice of the query."""
    path, hash_sign, fragment = rest.partition("#")
    return folder + path.partition("?")[0] + hash_sign + fragment


class Folders:
    """The folders and files that a crawl was given."""

    def __init__(self, config: SpideyConfig) -> None:
        self.given_folders = sorted(url for url in config.path if url.endswith("/"))
        self._root = url_of(config.root_dir or "/").removesuffix("/") + "/"
        beside_files = {parent_of(url) for url in config.path if not url.endswith("/")}
        # Nothing outside these is ever opened.
        self.open_folders = (*self.given_folders, *sorted(beside_files), self._root) if config.path else ()
        self.site: Mount | None = None
        self._origin = origin_of(config.base_url or "")
        self._stand_in = f"{self._origin.partition(':')[0]}://{_STAND_IN_HOST}"
        if config.base_url and config.path:
            self.site = Mount(self.open_folders[0], config.base_url)

    def given_folder(self, url: str) -> str | None:
        for folder in self.given_folders:
            if url.startswith(folder):
                return folder
        return None

    def mount_of(self, page: str) -> Mount:
        given = self.given_folder(page)
        climbable = _NOWHERE + _STEP * _STEPS
        if is_markdown(page):
            if page.startswith(self._root):
                return Mount(self._root, climbable)
            return Mount(given or parent_of(page), climbable)
        if not given and self.given_folders and page.rpartition("/")[2] in RULE_TYPES:
            return self.mount_of(self.given_folders[0])
        if self.site and page.startswith(self.site.folder):
            return Mount(self.site.folder, self._stand_in + self.site.served_at.removeprefix(self._origin))
        if given:
            return Mount(given, _NOWHERE)
        return Mount(parent_of(page), climbable)

    def on_disk(self, link: str, mount: Mount) -> str:
        """Give a link of a page under `mount` as a `file:` URL if it names a file, and else as it is."""
        return mount.file_url(link) or (self.site and self.site.file_url(link)) or link

    def is_relative(self, link: str) -> bool:
        """Whether a link of a page under `base_url`, as it was read, was written without the site's name."""
        return link.startswith(f"{self._stand_in}/")

    def as_served(self, link: str) -> str:
        """Give a link as it was read with the site's own name."""
        return self._origin + link.removeprefix(self._stand_in) if self.is_relative(link) else link

    def public_url(self, url: str) -> str:
        """Give a file under `base_url` by the URL that it will have, and any other URL as it is."""
        return self.site.served_url(url) if self.site and url.startswith(self.site.folder) else url

    def meant_by(self, stray: str) -> str:
        """Give the file that a link would name if it had not left `base_url`."""
        assert self.site
        shared = self.site.served_at
        while not stray.startswith(shared):
            shared = shared[: shared.rindex("/", 0, -1) + 1]
        return _below(self.site.folder, stray.removeprefix(shared))
