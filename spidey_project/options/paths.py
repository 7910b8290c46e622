"""The paths that users give in place of URLs."""

import os
import re

from spidey_project.errors import UsageError
from spidey_project.files import user_path
from spidey_project.net.file_urls import path_of, url_of
from spidey_project.options.config import SpideyConfig

_PAGE_ENDINGS = (".html", ".htm", ".md", ".markdown")
_SEPARATORS = re.compile(r"[/\\]")


def is_path(argument: str) -> bool:
    """Tell a path from a URL. `site.test` is a host, even beside a folder of that name."""
    if argument.startswith((".", "/", "~/")) or argument.lower().startswith("file:"):
        return True
    if argument.lower().endswith(_PAGE_ENDINGS) and os.path.isfile(argument):
        return True
    first_part = _SEPARATORS.split(argument)[0]
    return "." not in first_part and os.path.lexists(argument)


def with_file_urls(config: SpideyConfig) -> SpideyConfig:
    """Return `config` with its paths as `file:` URLs, so that a resume in another folder finds the same files."""
    if not config.path:
        for name in ("base_url", "root_dir"):
            if getattr(config, name):
                raise UsageError(f"{name}: it is for a check of folders or files, and none is given")
        return config
    urls = list(dict.fromkeys(map(_file_url, config.path)))
    if config.base_url and sum(url.endswith("/") for url in urls) > 1:
        raise UsageError("base_url: it says where one folder is served, and several are given")
    root = os.path.abspath(user_path(config.root_dir or "."))
    if not os.path.isdir(root):
        raise UsageError(f"root_dir: {config.root_dir} is no folder")
    return config.replace(path=urls, root_dir=root)


def _file_url(given: str) -> str:
    """A folder's URL ends in a slash."""
    if given.lower().startswith("file:"):
        given = path_of(given)
    path = os.path.abspath(user_path(given))
    url = url_of("/" + path.lstrip("/"))
    return url.removesuffix("/") + "/" if os.path.isdir(path) else url
