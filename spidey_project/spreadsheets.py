"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import islice

from spidey_project.wording import printable

_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
_LONGEST_CELL = 32_000
_ROWS_AT_ONCE = 1000


def csv_file(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    # Without the mark, Excel takes the file for one in the system's own encoding.
    yield BOM_UTF8
    rest = iter(rows)
    while batch := list(islice(rest, _ROWS_AT_ONCE)):
        yield csv_text(batch).encode()


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> str:
    text = "" if value is None else printable(value)[:_LONGEST_CELL]
    # A spreadsheet would run such a cell as a formula.
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) else text
