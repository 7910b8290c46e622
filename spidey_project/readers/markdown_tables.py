"""Making a tree's tables into what Markdown has: plain grids, whose cells are one line each."""

from collections import Counter

from turbohtml import Element

# One long row would make a small table huge. The library writes a wider one as HTML, unless it is a grid already.
_MOST_COLUMNS = 50


def simplify_tables(content: Element) -> None:
    _unwrap_layout_tables(content)
    for table in content.select("table"):
        sections = _children(table, "thead") + _children(table, "tbody") + _children(table, "tfoot")
        # HTML 4 has the foot before the body.
        for section in sections:
            table.append(section)
        _fill_grid([row for section in sections for row in _children(section, "tr")])


def _unwrap_layout_tables(content: Element) -> None:
    """A table that only lays out a page becomes a run of blocks."""
    tables = set(content.select("table:has(td :is(h1, h2, h3, table, pre)):not(:has(th))"))
    parts = content.iter_elements(("table", "thead", "tbody", "tfoot", "tr", "td")) if tables else ()
    for part in [part for part in parts if part.closest("table") in tables]:
        part.tag = "div"


def _fill_grid(rows: list[Element]) -> None:
    """Put an empty cell in each place that another cell spans, and at the end of each short row."""
    grid = _grid_of(rows)
    if grid is None:
        return
    width = max((max(cells, default=0) + 1 for cells in grid), default=0)
    for row, cells in zip(rows, grid, strict=True):
        for cell in cells.values():
            cell.attrs.pop("colspan", None)
            cell.attrs.pop("rowspan", None)
        row.extend([cells[column] if column in cells else Element("td") for column in range(width)])


def _grid_of(rows: list[Element]) -> list[dict[int, Element]] | None:
    """Give each row's cells by the columns in which they begin, or None if there are too many."""
    grid = []
    # By column, the first row that no cell above reaches into.
    free_from: Counter[int] = Counter()
    for line, row in enumerate(rows):
        cells, column = {}, 0
        for cell in _children(row, "td", "th"):
            while free_from[column] > line:
                column += 1
            if column >= _MOST_COLUMNS:
                return None
            cells[column] = cell
            for spanned in range(column, min(column + _span(cell, "colspan"), _MOST_COLUMNS)):
                free_from[spanned] = line + _span(cell, "rowspan")
        grid.append(cells)
    return grid


def _span(cell: Element, name: str) -> int:
    value = (cell.attr(name) or "").strip()
    return max(1, int(value[:9])) if value.isdecimal() else 1


def _children(node: Element, *tags: str) -> list[Element]:
    return [child for child in node.children if isinstance(child, Element) and child.tag in tags]
