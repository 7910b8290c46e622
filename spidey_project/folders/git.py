"""What git says of a folder. Outside a repository, or with no git, it says nothing."""

import os
import subprocess
from collections import defaultdict


def tracked_names(folder: str) -> dict[str, set[str]] | None:
    """Give the names in git's index, for `folder` and for each folder below it that has any."""
    listed = _paths(folder, "ls-files", "-z")
    if listed is None:
        return None
    names: defaultdict[str, set[str]] = defaultdict(set, {folder: set()})
    for path in listed:
        while path != folder:
            path, _, name = path.rpartition("/")
            names[path].add(name)
    return dict(names)


def ignored_paths(folder: str) -> set[str]:
    """Give the files and folders that git ignores. If it ignores the site itself, that is a build, and none counts."""
    site = ["index.html"] if os.path.isfile(f"{folder}/index.html") else []
    if _git(folder, "check-ignore", ".", *site):
        return set()
    return set(_paths(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") or ())


def _paths(folder: str, *arguments: str) -> list[str] | None:
    listed = _git(folder, *arguments)
    if listed is None:
        return None
    return [f"{folder}/{os.fsdecode(name).removesuffix('/')}" for name in listed.split(b"\0") if name]


def _git(folder: str, *arguments: str) -> bytes | None:
    # A repository's own settings could have git run any program as its monitor.
    command = ["git", "-C", folder or "/", "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
