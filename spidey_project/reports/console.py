"""Colours and tables on standard output."""

import os
import sys
from collections.abc import Sequence

from spidey_project.reports.text import printable

BOLD, RED, GREEN, YELLOW = "1", "31", "32", "33"


def paint(text: str, style: str, plain: str | None = None) -> str:
    """`text` in colour on a terminal, and otherwise `plain` or itself."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return plain or text
    return f"\x1b[{style}m{text}\x1b[0m"


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [
        heading,
        *([f"{cell:,}" if isinstance(cell, int) else printable(cell) for cell in row] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
