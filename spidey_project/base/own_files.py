"""Telling the files that Spidey wrote from a user's, and keeping other runs out of their folder."""

import hashlib
import os
import posixpath
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from spidey_project.base.errors import ClashError, OutputError
from spidey_project.base.wording import short_path

if sys.platform != "win32":
    import fcntl

# By name, a digest of what was written. It is None from just before a write, so that a kill leaves no file unowned.
Digests = dict[str, str | None]


class OwnFiles:
    def __init__(self, folder: Path, digests: Digests) -> None:
        self.folder = folder
        self.digests = digests

    def has(self, name: str) -> bool:
        """Whether the file is there, as Spidey wrote it."""
        path = self.folder / name
        if name not in self.digests or path.is_symlink() or not os.path.isfile(path):
            return False
        return self.digests[name] is None or self.digests[name] == digest_of_file(path)

    def refuse_clashes(self, names: Iterable[str], advice: str) -> None:
        """Raise ClashError unless each of these files can be written without harm."""
        folders = {""}
        for name in names:
            folder = posixpath.dirname(name)
            while folder not in folders:
                path = self.folder / folder
                if path.is_symlink():
                    raise _clash(path, "is a symbolic link, which may lead anywhere", advice)
                if os.path.isfile(path):
                    raise _clash(path, "is a file, where a folder is needed", advice)
                folders.add(folder)
                folder = posixpath.dirname(folder)
            if os.path.lexists(self.folder / name) and not self.has(name):
                problem = "was changed after Spidey wrote it" if name in self.digests else "was not written by Spidey"
                raise _clash(self.folder / name, problem, advice)

    def note_written(self) -> None:
        for name, digest in self.digests.items():
            self.digests[name] = digest or digest_of_file(self.folder / name)


def _clash(path: Path, problem: str, advice: str) -> ClashError:
    return ClashError(f"{short_path(str(path))} {problem}, so nothing was written; move it away, or {advice}")


def digest_of_file(path: Path) -> str:
    """It is empty for a file that can't be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return ""


@contextmanager
def locked(folders: Iterable[str | Path | None], patience: float = 0) -> Iterator[None]:
    """Make the folders, and have them alone. The lock ends with the process. Raises OutputError."""
    with ExitStack() as held:
        for folder in {os.path.realpath(each): Path(each) for each in folders if each}.values():
            try:
                folder.mkdir(parents=True, exist_ok=True)
                if sys.platform != "win32":
                    descriptor = os.open(folder, os.O_RDONLY)
                    held.callback(os.close, descriptor)
                    _lock(descriptor, folder, time.monotonic() + patience)
            except OSError as error:
                raise OutputError.writing(folder, error) from error
        yield


def _lock(descriptor: int, folder: Path, give_up: float) -> None:
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= give_up:
                message = f"another run is writing in {short_path(str(folder))}; wait for it, or name another folder"
                raise ClashError(message) from None
            time.sleep(0.05)
        except OSError:
            # This file system has no locks.
            return
        else:
            return
