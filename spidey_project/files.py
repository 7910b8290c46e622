"""Writing a file so that no reader, and no crash, finds half of it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from spidey_project.errors import OutputError


def write_atomically(path: Path, chunks: Iterable[bytes], *, durable: bool = False) -> None:
    """Raises OutputError. `durable` also waits for the disk, to outlast a power cut."""
    temporary = path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise OutputError.writing(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_leftovers(folder: Path) -> None:
    """Remove the temporary files of a process that was killed while it wrote to `folder`."""
    with suppress(OSError):
        for path in folder.glob(f".*.{'[0-9a-f]' * 8}.part"):
            path.unlink()


def check_writable(folder: Path) -> None:
    """Raise OutputError now, not after an hour of crawling."""
    probe = folder / f".{uuid4().hex}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise OutputError.writing(folder, error) from error


def user_path(path: str | Path) -> Path:
    """With `~` expanded. An unknown `~name` stays as it is, as in a shell."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        return Path(path)
