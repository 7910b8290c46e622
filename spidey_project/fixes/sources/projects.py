"""Which generator's project a file lies in."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class Project(NamedTuple):
    folder: Path
    # What shows it, as the table of quirks has it.
    mark: str

    @property
    def marking_file(self) -> Path:
        return self.folder / self.mark.partition("+")[0]


def project_of(path: str, marks: tuple[str, ...]) -> Project | None:
    """Give the nearest one above the file."""
    return _project_at(Path(path).parent, marks)


@lru_cache(maxsize=4096)
def _project_at(folder: Path, marks: tuple[str, ...]) -> Project | None:
    for mark in marks:
        if all(os.path.exists(folder / name) for name in mark.split("+")):  # noqa: PTH110
            return Project(folder, mark)
    return None if folder == folder.parent else _project_at(folder.parent, marks)
