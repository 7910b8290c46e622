"""Pages on disk: where each would be served, and so which files its links name."""

from typing import NamedTuple

from spidey_project.net.file_urls import is_file, url_of
from spidey_project.options.config import SpideyConfig

MARKDOWN_ENDINGS = (".md", ".markdown")
HTML_ENDINGS = (".html", ".htm", ".xhtml")
# The content type of a folder that has no index. GitHub shows it, and a static host does not.
BARE_FOLDER = "inode/directory"

# A page is read as if it were served here, so that its links resolve as in a browser. It is never requested.
_NOWHERE = "https://folder.invalid/"
# A browser stops `..` at the top of a site. Where it must not be stopped, these segments show how far it went.
_STEP = ".up/"
_STEPS = 64


def is_markdown(url: str) -> bool:
    return is_file(url) and url.lower().endswith(MARKDOWN_ENDINGS)


def parent_of(url: str) -> str:
    """Give the folder that holds a file or a folder. The top of the disk holds itself."""
    return max(url[: url.rfind("/", 0, -1) + 1], "file:///", key=len)


class Mount(NamedTuple):
    """A folder, and the URL that it is read under."""

    folder: str
    served_at: str

    def served_url(self, file_url: str) -> str:
        return self.served_at + file_url.removeprefix(self.folder)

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
        if self.site and page.startswith(self.site.folder):
            return self.site
        if given:
            return Mount(given, _NOWHERE)
        return Mount(parent_of(page), climbable)

    def on_disk(self, link: str, mount: Mount) -> str:
        """Give a link of a page under `mount` as a `file:` URL if it names a file, and else as it is."""
        return mount.file_url(link) or (self.site and self.site.file_url(link)) or link
