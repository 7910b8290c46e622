"""Writing a file so that no reader, and no crash, finds half of it.

Where the system allows, a file has no name until it is whole, so a kill leaves nothing. Elsewhere, and for the
moment that it takes to replace a file, it is a `.part` file. Its writer locks it, so one with no lock is a leftover.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO
from uuid import uuid4

from spidey_project.base.errors import OutputError, SpideyError

if sys.platform != "win32":
    import fcntl

_OPEN_FILES = Path("/proc/self/fd")


def write_atomically(
    path: Path, chunks: Iterable[bytes], *, durable: bool = False, like: os.stat_result | None = None
) -> None:
    """Raises OutputError. `durable` waits for the disk, to outlast a power cut. `like` gives a mode and an owner."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_leftovers_once(path.parent)
        with _hidden_until_written(path) as file:
            if like and sys.platform != "win32":
                with suppress(PermissionError):
                    os.fchown(file.fileno(), like.st_uid, like.st_gid)
                os.fchmod(file.fileno(), like.st_mode)
            file.writelines(chunks)
            file.flush()
            if durable:
                os.fsync(file.fileno())
    except OSError as error:
        raise OutputError.writing(path, error) from error


@contextmanager
def _hidden_until_written(path: Path) -> Iterator[BinaryIO]:
    part = path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")
    unnamed = _open_unnamed(path.parent)
    try:
        with unnamed or _open_locked(part) as file:
            yield file
            if unnamed:
                with suppress(FileExistsError):
                    _name(file, path)
                    return
                # Only a rename can replace a file.
                _lock(file)
                _name(file, part)
            if sys.platform == "win32":
                file.close()
            part.replace(path)
    finally:
        with suppress(OSError):
            part.unlink()


def _open_unnamed(folder: Path) -> BinaryIO | None:
    """Return a file with no name, or None on a system or a file system that has no such files."""
    if sys.platform == "linux" and _OPEN_FILES.exists():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _name(unnamed: BinaryIO, path: Path) -> None:
    # The descriptor is ignored, but without one Python would not follow the symbolic link.
    os.link(_OPEN_FILES / str(unnamed.fileno()), path, src_dir_fd=unnamed.fileno())


def _open_locked(part: Path) -> BinaryIO:
    while True:
        file = part.open("wb")
        _lock(file)
        # Until it was locked, another run could take it for a leftover.
        if part.exists():
            return file
        file.close()


def _lock(file: BinaryIO) -> None:
    if sys.platform != "win32":
        # On a file system that has no locks, nothing is removed as a leftover either.
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX)


def remove_leftovers(folder: Path) -> None:
    """Remove the `.part` files in `folder` whose writers were killed."""
    with suppress(OSError):
        for part in folder.glob(f".*.{'[0-9a-f]' * 8}.part"):
            with suppress(OSError), ExitStack() as held:
                # Windows itself refuses to remove a file that its writer has open.
                if sys.platform != "win32":
                    fcntl.flock(held.enter_context(part.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
                part.unlink()


# A folder of saved files is too large to list for each of them, and a mirror writes to many folders in turn.
_remove_leftovers_once = lru_cache(maxsize=8192)(remove_leftovers)


def check_writable(folder: Path) -> None:
    """Raise OutputError now, not after an hour of crawling."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OutputError.writing(folder, error) from error


def user_path(path: str | Path) -> Path:
    """With `~` expanded. An unknown `~name` stays as it is, as in a shell."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        return Path(path)


def give_up_output(error: OSError) -> SpideyError:
    """Send the rest of standard output nowhere, or Python would complain again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return SpideyError(f"cannot write the output: {error.strerror}")
