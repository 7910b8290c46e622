"""The paths that users give in place of URLs."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from spidey_project.base.errors import UsageError
from spidey_project.base.files import user_path
from spidey_project.base.net.urls import WEB_SCHEMES, origin_of, path_of, url_of
from spidey_project.options import values
from spidey_project.options.config import SpideyConfig

# Some are top-level domains too, but a host in Moldova is rarer than a mistyped README.md.
_FILE_ENDINGS = (".html", ".htm", ".xhtml", ".css", ".md", ".markdown", ".mdx", ".rst", ".adoc", ".pdf", ".txt", ".xml")
_HEAD_BYTES = 32_000
_SEPARATORS = re.compile(r"[/\\]")


def is_path(argument: str) -> bool:
    """Tell a path from a URL. `site.test` is a host, even beside a folder of that name."""
    if argument.startswith((".", "/", "~/")) or argument.lower().startswith("file:"):
        return True
    first_part = _SEPARATORS.split(argument)[0]
    if os.path.isfile(argument) and (first_part == argument or argument.lower().endswith(_FILE_ENDINGS)):
        return True
    if "." not in first_part and os.path.lexists(argument):
        return True
    return not looks_like_url(argument)


def looks_like_url(argument: str) -> bool:
    """Whether it has a scheme or begins with a host. A bare word is far more often a folder than a host."""
    first_part = _SEPARATORS.split(argument.removeprefix("//"))[0].lower()
    if first_part.endswith(_FILE_ENDINGS):
        return False
    return first_part == "localhost" or "." in first_part or ":" in first_part


def with_file_urls(config: SpideyConfig) -> SpideyConfig:
    """Return `config` with its paths as `file:` URLs, so that a resume in another folder finds the same files."""
    if not config.path:
        for name in ("base_url", "root_dir", "staged"):
            if getattr(config, name):
                raise UsageError(f"{name}: it is for a check of folders or files, and none is given")
        return config
    urls = list(dict.fromkeys(map(_file_url, config.path)))
    if config.base_url and sum(url.endswith("/") for url in urls) > 1:
        raise UsageError("base_url: it says where one folder is served, and several are given")
    root = os.path.abspath(user_path(config.root_dir or _repository_of(path_of(urls[0])) or "."))
    if not os.path.isdir(root):
        raise UsageError(f"root_dir: {config.root_dir} is no folder")
    base_url = config.base_url
    if not base_url and len(urls) == 1 and not config.staged:
        base_url = _stated_base(Path(path_of(urls[0])))
    return config.replace(path=urls, root_dir=root, base_url=base_url)


def _stated_base(folder: Path) -> str | None:
    """Find where a build for a subfolder, as on GitHub Pages, says that it will be served.

    That is its index page's `canonical`, if its own links begin with that path and the folder has no such place.
    """
    index, error_page = (_head_of(folder / name) for name in ("index.html", "404.html"))
    if b"canonical" not in index.lower():
        return None
    # It is slow to import, and the process that reads the options parses nothing else.
    from turbohtml import parse

    link = parse(index).select_one("link[rel=canonical i][href]")
    url = (link.attr("href") or "").removesuffix("index.html") if link else ""
    if not (url.startswith(WEB_SCHEMES) and url.endswith("/")):
        return None
    path = url.removeprefix(origin_of(url))
    hrefs = (node.attr("href") or "" for page in (index, error_page) for node in parse(page).select("[href]"))
    if os.path.lexists(f"{folder}{unquote(path)}") or not any(href.startswith(path) for href in hrefs):
        return None
    with suppress(ValueError):
        return values.folder_url(url)
    return None


def _head_of(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(_HEAD_BYTES)
    return b""


def _repository_of(path: str) -> Path | None:
    return next((folder for folder in (Path(path), *Path(path).parents) if os.path.lexists(folder / ".git")), None)


def _file_url(given: str) -> str:
    """A folder's URL ends in a slash."""
    if given.lower().startswith("file:"):
        given = path_of(urlsplit(given).path)
    path = os.path.abspath(user_path(given))
    url = url_of("/" + path.lstrip("/"))
    return url.removesuffix("/") + "/" if os.path.isdir(path) else url
