"""Finding the files to check under a crawl's paths."""

import os
from collections.abc import Iterator
from pathlib import Path

from spidey_project.errors import UsageError
from spidey_project.net.file_urls import path_of, url_of
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import HTML_ENDINGS, MARKDOWN_ENDINGS
from spidey_project.plan.jobs import Frontier
from spidey_project.plan.scope import Scope

_ENDINGS = (*HTML_ENDINGS, *MARKDOWN_ENDINGS, ".css")
# The second holds Spidey's own reports.
_LEFT_OUT = frozenset({"node_modules", "spidey-out"})
# In any other folder, reports are known by the files beside them.
_REPORTS = frozenset({"report.html", "report.md"})
_BESIDE_REPORTS = frozenset({"report.json", "run.json"})


def files_to_check(config: SpideyConfig) -> list[str]:
    """Give their URLs, in an order that is the same on every disk. Raises UsageError for a folder that is locked."""
    scope = Scope(config, Frontier())
    urls = []
    for given in config.path:
        if given.endswith("/"):
            urls += sorted(url for url in _walk(path_of(given), config) if url in scope)
        elif not scope.excludes(given):
            urls.append(given)
    return list(dict.fromkeys(urls))


def check_paths(config: SpideyConfig) -> None:
    """Raise UsageError if a path is not there, or a folder has nothing to check, as after a failed build."""
    for given in config.path:
        path = path_of(given)
        shown = os.path.relpath(path)
        if given.endswith("/") and os.path.isdir(path):
            # All of it, so that a locked folder is told of now.
            if not list(_walk(path, config)):
                raise UsageError(f"{shown} has no HTML, Markdown or CSS file to check")
        elif not os.path.isfile(path):
            raise UsageError(f"{shown}: there is no such file or folder")


def _walk(top: str, config: SpideyConfig) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top, onerror=_refuse):
        subfolders[:] = [name for name in subfolders if not _is_left_out(Path(folder, name), config)]
        reports = _REPORTS if _BESIDE_REPORTS.issubset(names) else frozenset()
        for name in set(names) - reports:
            path = f"{folder.rstrip('/')}/{name}"
            if name.lower().endswith(_ENDINGS) and os.path.isfile(path):
                yield url_of(path)


def _is_left_out(folder: Path, config: SpideyConfig) -> bool:
    return folder.name.startswith(".") or folder.name in _LEFT_OUT or str(folder) == config.output_dir


def _refuse(error: OSError) -> None:
    raise UsageError(f"cannot read {os.path.relpath(error.filename)}: {error.strerror}")
