"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import islice

from spidey_project.base.wording import printable

# Where a cell that would run as a formula begins. In many countries a spreadsheet splits at semicolons, quoted or not.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*+[=+\-@＝＋－＠])')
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
    return _FORMULA_START.sub("'", text)
