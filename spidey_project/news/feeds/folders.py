"""A feed's folder. Its name is a path, such as `Tech / Python`."""

from itertools import accumulate

from spidey_project.base.wording import printable

WITHIN = " / "
_LONGEST_NAME, _DEEPEST = 200, 10


def folder_name(text: object) -> str:
    """Give the one spelling that is stored. It is empty for no folder."""
    names = (name[:_LONGEST_NAME].strip("/ ") for name in " ".join(str(text).split()).split(WITHIN))
    return WITHIN.join([printable(name) for name in names if name][:_DEEPEST])


def lineage(folder: str) -> list[str]:
    """Give the folders that it lies in, from the top, and then itself."""
    return list(accumulate(folder.split(WITHIN), lambda outer, name: outer + WITHIN + name)) if folder else []
