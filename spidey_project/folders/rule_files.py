"""Finding the files in which a static host is given its rules for a folder."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.urls import path_of, url_of
from spidey_project.options.config import SpideyConfig
from spidey_project.readers.host_rules import RULE_TYPES, Rule, RuleFile, read_rules


class FoundRules(NamedTuple):
    url: str
    content_type: str
    rules: list[Rule]


def rule_files(folder_url: str, config: SpideyConfig) -> list[FoundRules]:
    """`_redirects` lies in the folder. The others may lie above it, in the project that it was built from."""
    if config.staged:
        return []
    folder, root = Path(path_of(folder_url)), Path(config.root_dir or "/")
    above = [each for each in folder.parents if each.is_relative_to(root)] or folder.parents[:1]
    is_alone = sum(path.endswith("/") for path in config.path) == 1
    found = []
    for name, content_type in RULE_TYPES.items():
        places = [folder, *above] if is_alone and name != "_redirects" else [folder]
        path = next((place / name for place in places if os.path.isfile(place / name)), None)
        if path:
            rules, published = _read(path, content_type)
            if name == "_redirects" or _is_about(folder, path, published):
                found.append(FoundRules(url_of(str(path)), content_type, rules))
    return found


def _is_about(folder: Path, path: Path, published: str | None) -> bool:
    """A project's settings are about the folder that is published, and not about its sources."""
    if published and os.path.abspath(path.parent / published) == str(folder):
        return True
    return os.path.isfile(folder / "index.html") and (not published or path.parent == folder)


def _read(path: Path, content_type: str) -> RuleFile:
    # The file is read as a page too, and fails as one.
    with suppress(OSError, SpideyError):
        return read_rules(path.read_bytes(), content_type)
    return RuleFile([])
