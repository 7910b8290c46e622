"""Which generator's project a file lies in."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Project(NamedTuple):
    folder: Path
    # What shows it, as the table of quirks has it.
    mark: str

    @property
    def marking_file(self) -> Path:
        return self.folder / self.mark.partition("+")[0].partition(":")[0]


class Projects:
    """It remembers what it has seen of the disk, so it serves one check."""

    def __init__(self) -> None:
        self._nearest = cache(self._look_upwards)
        self.has_link_hook = cache(_has_link_hook)

    def of(self, path: str, marks: tuple[str, ...]) -> Project | None:
        """Give the nearest one above the file."""
        return self._nearest(Path(path).parent, marks)

    def _look_upwards(self, folder: Path, marks: tuple[str, ...]) -> Project | None:
        for mark in marks:
            if all(_shows(folder, sign) for sign in mark.split("+")):
                return Project(folder, mark)
        return None if folder == folder.parent else self._nearest(folder.parent, marks)


def _shows(folder: Path, sign: str) -> bool:
    name, _, text = sign.partition(":")
    if not text:
        return os.path.exists(folder / name)  # noqa: PTH110
    with suppress(OSError):
        return os.path.isfile(folder / name) and text.encode() in (folder / name).read_bytes()
    return False


def _has_link_hook(project: Path) -> bool:
    return any(any((project / name).rglob("render-link.*")) for name in ("layouts", "themes", "_vendor"))
