"""The mirror's folder on disk."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spidey_project.base.errors import SpideyError, describe
from spidey_project.base.files import write_atomically
from spidey_project.base.own_files import OwnFiles, digest_of_file
from spidey_project.processors.mirror.layout import INDEX
from spidey_project.processors.mirror.names import is_safe

# No page can have this name, since it begins with a dot.
REGISTER = ".spidey-mirror.json"
_FORMAT = 2


class Folder:
    def __init__(self, root: Path) -> None:
        """It reads the record of earlier runs. Raises SpideyError."""
        self.root = root
        # None if it holds no copy, or one of format 1, which did not say.
        self.site: str | None = None
        # The files of earlier runs that are still there, by address.
        self.register: dict[str, str] = {}
        self.own = OwnFiles(root, {})
        path = root / REGISTER
        try:
            self._take_in(json.loads(path.read_bytes()))
        except FileNotFoundError:
            pass
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise SpideyError(f"cannot read {path} ({describe(error)}); restore it, or use another folder") from None

    def _take_in(self, stored: dict[str, Any]) -> None:
        if stored["format"] not in (1, _FORMAT):
            raise ValueError(f"it has format {stored['format']}")
        files: dict[str, str] = stored["files"]
        if not all(map(is_safe, files.values())):
            raise ValueError("it names a file that no mirror has")
        self.register = {address: name for address, name in files.items() if (self.root / name).is_file()}
        if stored["format"] == 1:
            self.own.digests = dict.fromkeys([INDEX, *files.values()])
        else:
            self.site, self.own.digests = stored["site"], dict(stored["digests"])

    def write_register(self, site: str, files: Mapping[str, str]) -> None:
        stored = {"format": _FORMAT, "site": site, "files": files, "digests": self.own.digests}
        self.write(REGISTER, json.dumps(stored, indent=0, sort_keys=True).encode())

    def write(self, name: str, body: bytes) -> None:
        self.write_pieces(name, [body], hashlib.sha256(body).hexdigest()[:16])

    def write_pieces(self, name: str, pieces: Iterable[bytes], digest: str) -> None:
        """Leave a file that has this digest alone."""
        path = self.root / name
        if path.is_symlink() or digest_of_file(path) != digest:
            write_atomically(path, pieces)
