"""Small pieces of what Spidey says."""

from pathlib import Path


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_path(folder: str) -> Path:
    """The path from the current folder, if it lies below that."""
    path = Path(folder)
    if Path.cwd() in path.parents:
        return path.relative_to(Path.cwd())
    return path
