"""The baseline as a file: one `PAGE -> LINK` a line, sorted, with the comments that people added."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.base.files import check_writable, user_path, write_atomically
from spidey_project.base.wording import short_path
from spidey_project.options.config import SpideyConfig
from spidey_project.options.inputs import read_text

# It stands for the page of a finding that has none, such as a start URL.
NO_PAGE = "-"
ANY_PAGE = "*"
_HEADING = "# Faults that Spidey accepts, as PAGE -> LINK. To rewrite this file, give --update-baseline."
PAGE = re.compile(r"-|/\S*|\w+://\S+")
_ENTRY = re.compile(rf"(?P<page>\*|{PAGE.pattern})\s+->\s+(?P<link>[^\s#]\S*)(?:\s+(?P<remark>#.*))?")


class Entry(NamedTuple):
    page: str
    link: str

    def __str__(self) -> str:
        return f"{self.page} -> {self.link}"


@dataclass
class Comments:
    """What was written above an entry and after it. It moves and goes with the entry."""

    above: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


@dataclass
class BaselineFile:
    entries: dict[Entry, Comments] = field(default_factory=dict)
    # The comments before the first entry, and after the last.
    heading: list[str] = field(default_factory=lambda: [_HEADING])
    ending: list[str] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str, name: str) -> "BaselineFile":
        """Raises UsageError."""
        baseline = cls(heading=[])
        for number, raw in enumerate(text.replace("\u200b", "").split("\n"), 1):
            line = raw.strip()
            if line.startswith("#"):
                waiting = baseline.ending if baseline.entries else baseline.heading
                waiting.append(line)
            elif line:
                baseline._add(line, f"{name}, line {number}")
        return baseline

    def _add(self, line: str, where: str) -> None:
        match = _ENTRY.fullmatch(line)
        if not match:
            raise UsageError(f"{where}: expected a page and a link, as in '/guide/ -> /gone', not {line[:80]!r}")
        comments = self.entries.setdefault(Entry(match["page"], match["link"]), Comments())
        comments.above += self.ending
        self.ending = []
        if match["remark"]:
            comments.after.append(match["remark"])

    def lines(self) -> Iterator[str]:
        yield from self.heading
        for entry in sorted(self.entries):
            comments = self.entries[entry]
            yield from comments.above
            yield "  ".join([str(entry), *comments.after])
        yield from self.ending

    def write(self, path: Path) -> None:
        """Raises OutputError."""
        # Resolved, so that a symbolic link stays one.
        write_atomically(path.resolve(), (f"{line}\n".encode() for line in self.lines()), durable=True)


def read_baseline(path: Path, *, may_be_missing: bool) -> BaselineFile:
    """Raises UsageError."""
    name = short_path(str(path))
    try:
        is_there, is_file = path.exists(), path.is_file()
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    if is_file:
        return BaselineFile.parse(read_text(str(path)), str(name))
    if is_there:
        # It is read before the crawl and again after it, which a pipe would not survive.
        raise UsageError(f"baseline: {name} is not a regular file")
    if not may_be_missing:
        raise UsageError(f"baseline: {name} does not exist; create it with --update-baseline")
    return BaselineFile()


def with_baseline(config: SpideyConfig) -> SpideyConfig:
    """Give `config` with its baseline's path absolute. Raises SpideyError now, not after an hour of crawling."""
    if not config.baseline:
        if config.update_baseline:
            raise UsageError("update_baseline: name the file too, with --baseline FILE")
        return config
    path = user_path(config.baseline).absolute()
    read_baseline(path, may_be_missing=config.update_baseline)
    if config.update_baseline:
        check_writable(path.resolve().parent)
    return config.replace(baseline=path)
