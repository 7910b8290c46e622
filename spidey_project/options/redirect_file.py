"""The redirects that a user expects, from a CSV file as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.base.net import urls
from spidey_project.options import values
from spidey_project.options.config import SpideyConfig

# They are stored in the crawl's record, of which MongoDB allows 16 MB.
MOST_CHARACTERS = 8_000_000
_SEPARATORS = ",;\t| "
_ADDRESS = re.compile(r"https?://|/|(localhost|([\w-]+\.)+[a-z]{2,}|\d+(\.\d+){3})(:\d+)?/", re.IGNORECASE)
_PATH_LIKE = re.compile(r"[\w-]+([./][\w-]+)+/?")
# A lone `#` heads a column of numbers.
_COMMENT = re.compile(r"#.|```")
_OLD_HEADING = re.compile(r"\b(old|from|source|origin(al)?)(\b|_)", re.IGNORECASE)
_NEW_HEADING = re.compile(r"\b(new|to|target|destination)(\b|_)", re.IGNORECASE)


class Expected(NamedTuple):
    # Its place, for messages.
    where: str
    old: str
    new: str


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def address_columns(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if _ADDRESS.match(cell)]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def expected_in(text: str, path: str) -> Iterator[Expected]:
    """Give the pairs of a file. Titles, headings, comments and further columns are passed over."""
    if len(text) > MOST_CHARACTERS:
        raise _too_many(path)
    # A Mac may save "ö" as two characters, which would be another URL.
    rows = _best_rows(unicodedata.normalize("NFC", text), path)
    first = next((index for index, row in enumerate(rows) if row.address_columns), None)
    if first is None:
        raise UsageError(f"{path} lists no redirect; expected rows such as /old-page,/new-page")
    old, new = _columns(rows[:first], rows[first], path)
    # A row whose cells look like file names or paths is no heading, but a pair that must not go unchecked.
    headings = {tuple(row.cells) for row in rows[:first] if sum(map(_is_path_like, row.cells)) < 2}
    for row in rows:
        where = f"{path}, line {row.line}"
        if tuple(row.cells) in headings:
            continue
        for name, column in (("old", old), ("new", new)):
            if not _ADDRESS.match(row.cell(column)):
                found = urls.hide_password(row.cell(column))[:80]
                raise UsageError(f"{where}: expected the {name} URL, or a path that begins with /, not {found!r}")
        yield Expected(where, row.cell(old), row.cell(new))


def resolved(pairs: Iterable[Expected], config: SpideyConfig) -> list[str]:
    """Give each pair as 'OLD NEW', spelt as the crawl spells URLs. A path is one of the first start URL's site."""
    targets: dict[str, str] = {}
    size = 0
    for where, *pair in pairs:
        old, new = (values.named(where, lambda text: _url(text, config), each) for each in pair)
        if targets.setdefault(old, new) != new:
            raise UsageError(f"{where}: {old} is expected at {targets[old]} already; keep one of the two")
        size += len(old) + len(new)
        if size > MOST_CHARACTERS:
            raise _too_many(where)
    return [f"{old} {new}" for old, new in targets.items()]


def _url(text: str, config: SpideyConfig) -> str:
    if text.startswith("/"):
        if not config.url:
            raise ValueError(f"a folder has no redirects, so give the whole URL of {text!r} on the live site")
        text = urls.resolve(config.url[0], text) or text
    url = urls.start_url(text)
    if urls.split_login(url)[1]:
        raise ValueError("expected a URL with no user or password; those of the start URL are sent to its site")
    return urls.remapped(url, config.remap)


def _best_rows(text: str, path: str) -> list[_Row]:
    """URLs hold commas and semicolons too, so the separator is the one that leaves a pair in the most rows."""
    try:
        readings = (_rows(text, separator) for separator in _SEPARATORS)
        return max(readings, key=lambda rows: sum(len(row.address_columns) > 1 for row in rows))
    except csv.Error as error:
        raise UsageError(f"{path} is not CSV: {error}") from None


def _rows(text: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text.replace("\u200b", "")), delimiter=separator, skipinitialspace=True)
    rows = (_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [row for row in rows if any(row.cells) and not _COMMENT.match(row.cells[0])]


def _columns(above: list[_Row], first: _Row, path: str) -> tuple[int, int]:
    """Give the columns of the old and the new URLs: by their headings, or else the two that hold URLs."""
    columns = first.address_columns
    for row in reversed(above):
        old = [column for column in columns if _OLD_HEADING.search(row.cell(column))]
        new = [column for column in columns if column not in old and _NEW_HEADING.search(row.cell(column))]
        if len(old) == len(new) == 1:
            return old[0], new[0]
    if len(columns) > 2:
        raise UsageError(f"{path}, line {first.line}: several columns hold URLs; head two of them 'old' and 'new'")
    if len(columns) < 2:
        raise UsageError(f"{path}, line {first.line}: expected an old and a new URL, as in /old-page,/new-page")
    return columns[0], columns[1]


def _is_path_like(cell: str) -> bool:
    return _PATH_LIKE.fullmatch(cell) is not None


def _too_many(where: str) -> UsageError:
    return UsageError(f"{where}: the redirects take over {MOST_CHARACTERS:,} characters; check them in several runs")
