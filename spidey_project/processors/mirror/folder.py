"""The mirror's folder on disk."""

import json
import posixpath
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from spidey_project.errors import OutputError, SpideyError, describe
from spidey_project.files import write_atomically
from spidey_project.processors.mirror.names import is_safe

# No page can have this name, since it begins with a dot.
REGISTER = ".spidey-mirror.json"
_FORMAT = 1


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def read_register(self) -> dict[str, str]:
        """Give the files of earlier runs that are still there, by address. Raises SpideyError."""
        path = self.root / REGISTER
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] != _FORMAT:
                raise ValueError(f"it has format {stored['format']}")
            files: dict[str, str] = stored["files"]
            if not all(map(is_safe, files.values())):
                raise ValueError("it names a file that no mirror has")
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise SpideyError(f"cannot read {path} ({describe(error)}); delete it to name the files anew") from None
        return {address: name for address, name in files.items() if (self.root / name).is_file()}

    def write_register(self, files: Mapping[str, str]) -> None:
        self.write(REGISTER, json.dumps({"format": _FORMAT, "files": files}, indent=0, sort_keys=True).encode())

    def refuse_linked_folders(self, names: Iterable[str]) -> None:
        """Raise OutputError if the way to one of these files leads through a symbolic link."""
        seen = {""}
        for name in names:
            while (name := posixpath.dirname(name)) not in seen:
                seen.add(name)
                if (self.root / name).is_symlink():
                    raise OutputError(f"cannot write in {self.root / name}: a symbolic link may lead out of the mirror")

    def write(self, name: str, body: bytes) -> None:
        """Leave a file that has this body alone. A symbolic link is replaced, and not followed."""
        path = self.root / name
        with suppress(OSError):
            status = path.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_size == len(body) and path.read_bytes() == body:
                return
        write_atomically(path, [body])
