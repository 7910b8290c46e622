"""Finding the files to check under a crawl's paths."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.base.files import user_path
from spidey_project.base.net.urls import path_of, url_of
from spidey_project.folders import git
from spidey_project.folders.rule_files import rule_files
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import HTML_ENDINGS, MARKDOWN_ENDINGS
from spidey_project.plan.jobs import Frontier
from spidey_project.plan.scope import Scope

_ENDINGS = (*HTML_ENDINGS, *MARKDOWN_ENDINGS, ".css")
# Documents whose links are not read. A PDF's are, if a page links to it.
_OTHER_ENDINGS = (
    *(".adoc", ".asciidoc", ".ipynb", ".org", ".qmd", ".rmd", ".rst", ".tex", ".textile", ".typ", ".wiki"),
    *(".astro", ".php", ".shtml", ".doc", ".docx", ".epub", ".odp", ".odt", ".pptx", ".rtf", ".xlsx"),
)
# The second holds Spidey's own reports.
_LEFT_OUT = frozenset({"node_modules", "spidey-out"})
# Of the hidden folders, these are read whether git tracks them or not.
_SHOWN = frozenset({".github", ".gitlab", ".well-known"})
# In any other folder, reports are known by the files beside them.
_REPORTS = frozenset({"report.html", "report.md"})
_BESIDE_REPORTS = frozenset({"report.json", "run.json"})


class Listing(NamedTuple):
    # In an order that is the same on every disk. A folder among them is one that could not be listed.
    urls: list[str]
    # How many documents of other kinds there are, by ending.
    passed_over: dict[str, int]


def files_to_check(config: SpideyConfig) -> Listing:
    scope = Scope(config, Frontier())
    urls: list[str] = []
    passed_over: Counter[str] = Counter()
    for given in config.path:
        if not given.endswith("/"):
            urls += [] if scope.excludes(given) else [given]
            continue
        for url in filter(scope.__contains__, sorted(_documents(path_of(given), config))):
            if url.lower().endswith(_OTHER_ENDINGS):
                passed_over[url[url.rindex(".") :].lower()] += 1
            else:
                urls.append(url)
        urls += [each.url for each in rule_files(given, config) if not scope.excludes(each.url)]
    return Listing(list(dict.fromkeys(urls)), dict(passed_over))


def other_files(config: SpideyConfig) -> Iterator[str]:
    """List the images and other files that a link could name."""
    for folder in filter(lambda url: url.endswith("/"), config.path):
        yield from sorted(map(url_of, walk(path_of(folder), config, lambda name: not name.endswith(_ENDINGS))))


def check_paths(config: SpideyConfig) -> None:
    """Raise UsageError if a path is not there, or a folder has nothing to check, as after a failed build."""
    if config.staged and git.tracked_names((config.root_dir or "").rstrip("/")) is None:
        raise UsageError("staged: it is for a folder in a git repository, and needs git")
    for given in config.path:
        path = path_of(given)
        shown = os.path.relpath(path)
        if not (given.endswith("/") and os.path.isdir(path)):
            if not _may_be_file(Path(path)):
                host = "" if "/" in shown else f"; for a host of that name, write https://{shown}"
                raise UsageError(f"{shown}: there is no such file or folder{host}")
        elif not os.access(path, os.R_OK | os.X_OK):
            raise UsageError(f"cannot read {shown}: Permission denied")
        elif not config.staged and all(url.lower().endswith(_OTHER_ENDINGS) for url in _documents(path, config)):
            raise UsageError(f"{shown} has no HTML, Markdown or CSS file to check")


def check_sources(paths: Iterable[str]) -> None:
    for path in paths:
        if not user_path(path).exists():
            raise UsageError(f"sources: {path}: there is no such file or folder")


def _documents(top: str, config: SpideyConfig) -> Iterator[str]:
    endings = MARKDOWN_ENDINGS if config.staged else _ENDINGS + _OTHER_ENDINGS
    return map(url_of, walk(top, config, lambda name: name.endswith(endings)))


def walk(top: str, config: SpideyConfig, is_wanted: Callable[[str], bool]) -> Iterator[str]:
    """Give the path of each file whose name, in lower case, is wanted, and of each folder that can't be listed."""
    top = top.rstrip("/")
    tracked = git.tracked_names(top)
    ignored = set() if tracked is None else git.ignored_paths(top)

    def is_listed(folder: str, name: str) -> bool:
        if config.staged:
            return name in (tracked or {}).get(folder, ())
        return f"{folder}/{name}" not in ignored

    def is_entered(folder: str, name: str) -> bool:
        path = f"{folder}/{name}"
        is_hidden = name.startswith(".") and name not in _SHOWN and path not in (tracked or ())
        return is_listed(folder, name) and not (is_hidden or name in _LEFT_OUT or path == config.output_dir)

    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder or "/")}
        except OSError:
            yield f"{folder}/"
            continue
        reports = _REPORTS if entries.keys() >= _BESIDE_REPORTS else frozenset()
        for name, entry in entries.items():
            if entry.is_dir(follow_symlinks=False):
                folders += [entry.path] if is_entered(folder, name) else []
            elif is_wanted(name.lower()) and name not in reports and is_listed(folder, name) and _may_be_file(entry):
                yield entry.path


def _may_be_file(path: Path | os.DirEntry[str]) -> bool:
    """One that may not be looked at is listed, so that it fails."""
    try:
        return path.is_file()
    except OSError as error:
        return isinstance(error, PermissionError)
