"""Refusing, before anything is fetched, an export that would fail at the end or ruin another file."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from scrapy.extensions.feedexport import FileFeedStorage

from spidey_project.base.errors import UsageError
from spidey_project.base.files import user_path
from spidey_project.options.config import SpideyConfig
from spidey_project.store import sqlite_path


def check_targets(uris: Iterable[str], config: SpideyConfig, reports: Sequence[str] = ()) -> None:
    """Raises UsageError. `reports` are patterns for the names of the files in the output folder."""
    files = [sqlite_path(url) for url in (config.store, config.cache) if url and url.startswith("sqlite:///")]
    files += [user_path(name) for name in (config.baseline, config.warc) if name]
    for uri in uris:
        path = Path(os.path.realpath(FileFeedStorage(uri).path))
        if os.path.isdir(path):
            raise UsageError(f"cannot export to {uri}, which is a folder; name a file")
        is_beside_reports = config.output_dir and str(path.parent) == os.path.realpath(config.output_dir)
        is_report = is_beside_reports and any(fnmatchcase(path.name, name) for name in reports)
        if is_report or str(path) in map(os.path.realpath, files):
            raise UsageError(f"cannot export to {uri}, which is one of the crawl's own files; name another")
