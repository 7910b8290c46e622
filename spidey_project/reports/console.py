"""Colours and tables on standard output. rich is imported on first use, since `--json` and `-q` never need it."""

import sys
from collections.abc import Sequence

from spidey_project.base.wording import printable

BOLD, RED, GREEN, YELLOW = "bold", "red", "green", "yellow"
# So wide that no cell is wrapped or cropped: a URL must stay whole for `grep`, and for a click.
_TABLE_WIDTH = 10_000_000


def paint(text: str, style: str, plain: str | None = None) -> str:
    """Return `text` in colour for a terminal, and otherwise `plain` or the text itself."""
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.style import Style

        console = Console()
        if console.color_system and not console.no_color:
            return Style.parse(style).render(text)
    return plain or text


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*heading, box=None, pad_edge=False)
    for row in rows:
        # As Text, a site's `[red]` or `:smile:` is not markup.
        table.add_row(*(Text(_cell(value)) for value in row))
    for line in Console(width=_TABLE_WIDTH, height=1).render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return printable(value)
