"""The folder of the reports. It holds one run's, and may hold a user's own files too."""

import json
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spidey_project.base.errors import ClashError, OutputError, SpideyError
from spidey_project.base.files import write_atomically
from spidey_project.base.own_files import Digests, OwnFiles
from spidey_project.crawls.status import timestamp
from spidey_project.plan.jobs import Crawl

RECORD = ".spidey-files.json"
RUN_FILE = "run.json"
_FORMAT = 1
# Release 0.2.0 kept no record, so its files are known by how they begin.
_OPENINGS = {
    r"run\.json": rb'\{\n "crawl_id": ',
    r"report\.json": rb'\{"format": 1,\n "complete": ',
    r"changes\.json": rb'\{\n "links": \{',
    r"report\.html": rb"(?s:.*)<title>Spidey report: ",
    r"report\.md": rb"# Spidey report: ",
    r"report\.csv": rb"url,verdict,kind,status,page,text,line[,\r]",
    r"report\.junit\.xml": rb'.*\n<testsuites name="spidey" ',
    r"pages\.jsonl": rb'\{"url": .*"title": |\Z',
    r"pages\.csv": rb"...url,status,content_type,bytes,depth,",
    r"links\.csv": rb"...page,target,text,rel\r",
    r"redirects\.csv": rb"...start,end,hops,status\r",
    r"sitemap(-\d+)?\.xml": rb'.*\n<\w+ xmlns="[^"]*">\n(<(url|sitemap)><loc>[^<]*</loc></\w+>\n|</urlset>)',
}


class ReportFolder:
    """Its user holds the folder's lock."""

    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder)
        # Which crawl the files are of, once all of them are written.
        self._of: list[object] | None = None
        self._files = OwnFiles(self._folder, self._read_record())

    def begin(self, crawl: Crawl, names: Iterable[str]) -> None:
        """Clear the way for these files. Raises ClashError, with nothing touched."""
        wanted = dict.fromkeys(names)
        self._files.refuse_clashes(wanted, f"run: spidey report {crawl.id} --output-dir OTHER")
        # First, so that no failure from here on leaves an earlier exit code.
        self._remove([RUN_FILE])
        if self._of != _identity(crawl) or not crawl.complete:
            self._remove(self._files.digests.keys() - wanted)
        self._files.digests |= wanted
        self._write_record(None)

    def finish(self, crawl: Crawl) -> None:
        self._files.note_written()
        self._write_record(_identity(crawl))

    def fail(self, crawl: Crawl | None, crawl_id: str | None, error: SpideyError) -> None:
        """Put a run.json, if at all possible, in place of the files of an earlier run."""
        own = [name for name in self._files.digests if self._files.has(name)]
        if isinstance(error, ClashError) and not own and any(self._folder.glob("*")):
            # The folder is a user's.
            return
        record = {"crawl_id": crawl_id, "exit_code": error.exit_code, "complete": False, "error": str(error)}
        with suppress(OutputError):
            self._remove([RUN_FILE] if crawl and self._of == _identity(crawl) else own)
            self._files.refuse_clashes([RUN_FILE], "")
            self._files.digests[RUN_FILE] = None
            self._write_record(None)
            write_atomically(self._folder / RUN_FILE, [as_json(record | {"finished": timestamp(time.time())})])

    def _remove(self, names: Iterable[str]) -> None:
        for name in list(names):
            try:
                if self._files.has(name):
                    (self._folder / name).unlink()
            except OSError as error:
                raise OutputError.writing(self._folder / name, error) from error
            self._files.digests.pop(name, None)

    def _read_record(self) -> Digests:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            record = json.loads((self._folder / RECORD).read_bytes())
            if record["format"] == _FORMAT:
                self._of = record["of"]
                return {name: digest for name, digest in record["files"].items() if Path(name).name == name}
        return dict.fromkeys(_known_by_openings(self._folder))

    def _write_record(self, of: list[object] | None) -> None:
        write_atomically(self._folder / RECORD, [as_json({"format": _FORMAT, "of": of, "files": self._files.digests})])


def as_json(value: object) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"


def _identity(crawl: Crawl) -> list[object]:
    return [crawl.id, crawl.created, crawl.complete]


def _known_by_openings(folder: Path) -> list[str]:
    names = []
    for path in folder.glob("*.*"):
        opening = next((opening for name, opening in _OPENINGS.items() if re.fullmatch(name, path.name)), None)
        with suppress(OSError):
            if opening and path.is_file():
                with path.open("rb") as file:
                    names += [path.name] if re.match(opening, file.read(10_000)) else []
    if RUN_FILE not in names and "report.json" not in names:
        return []
    # Other tools write such sitemaps too, but only an audit writes the table.
    return [name for name in names if "pages.csv" in names or not name.startswith("sitemap")]
