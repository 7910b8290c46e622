"""Small pieces of what Spidey says."""

import re
from pathlib import Path

# Control codes, overrides of the writing direction, and what XML forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_path(folder: str) -> Path:
    """The path from the current folder, if it lies below that."""
    path = Path(folder)
    if Path.cwd() in path.parents:
        return path.relative_to(Path.cwd())
    return path
