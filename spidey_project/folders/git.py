"""What git says of a folder. Outside a repository, or with no git, it says nothing."""

import os
import subprocess
from collections import defaultdict
from pathlib import Path

_MOST_COMMITS = 500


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


def renames(folder: str) -> dict[str, str]:
    """Give each file's new path by its old one, both from `folder`, for the latest commits and what is staged.

    That of a deleted file is empty.
    """
    listing = ("-M", "--name-status", "-z", "--relative", "--no-ext-diff", "--no-textconv")
    commits = _git(
        folder, "log", f"-n{_MOST_COMMITS}", "--reverse", "--format=", "--no-show-signature", *listing, "--", "."
    )
    changes = (commits or b"") + (_git(folder, "diff", "--cached", *listing, "--", ".") or b"")
    found: dict[str, str] = {}
    fields = iter(os.fsdecode(changes).split("\0"))
    for status in fields:
        old = next(fields, "")
        if status.strip().startswith("R"):
            found[old] = next(fields, "")
        elif status.strip() == "D":
            found[old] = ""
        elif status.strip() == "A":
            found.pop(old, None)
    return found


def is_unchanged_since(file: Path, moment: float) -> bool:
    """Whether a file is as it was committed before then."""
    folder, name = str(file.parent), f":(literal){file.name}"
    committed = _git(folder, "log", "-n1", "--format=%ct", "--no-show-signature", "--", name)
    is_older = committed is not None and committed.strip().isdigit() and int(committed) < int(moment)
    return is_older and _git(folder, "show", f"HEAD:./{file.name}") == file.read_bytes()


def _paths(folder: str, *arguments: str) -> list[str] | None:
    listed = _git(folder, *arguments)
    if listed is None:
        return None
    return [f"{folder}/{os.fsdecode(name).removesuffix('/')}" for name in listed.split(b"\0") if name]


def _git(folder: str, *arguments: str) -> bytes | None:
    # A repository's own settings could have git run any program as its monitor.
    command = ["git", "-C", folder or "/", "-c", "core.fsmonitor=false", *arguments]
    # A partial clone would fetch what it lacks.
    env = {**os.environ, "GIT_NO_LAZY_FETCH": "1"}
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, env=env).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
