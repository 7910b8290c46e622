"""A crawl's files, made anew from the store, so that they can be had wherever the crawl ran."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile

from spidey_project.base.net.urls import authority_of
from spidey_project.crawls.runs import Run
from spidey_project.crawls.status import timestamp
from spidey_project.plan.jobs import Crawl
from spidey_project.reports.baseline.accepting import baseline_of
from spidey_project.reports.model import Report
from spidey_project.reports.publish import FILE_NAMES, assemble, render, run_files

BASELINE = "baseline.txt"
_RUN_FILES = ("changes.json", "run.json")
_FORMATS = {name: format for format, name in FILE_NAMES.items()}
_BLOCK = 1 << 20


class _Output(NamedTuple):
    processor: str
    # What the processor writes for it, below the folder of the reports. Several files make a zip.
    pattern: str
    has_bodies: bool = False


_OUTPUTS = {
    "pages.csv": _Output("site-audit", "pages.csv"),
    "links.csv": _Output("site-audit", "links.csv"),
    "redirects.csv": _Output("site-audit", "redirects.csv"),
    "sitemap.xml": _Output("site-audit", "sitemap*.xml"),
    "pages.jsonl": _Output("page-text", "pages.jsonl", has_bodies=True),
    "files.zip": _Output("file-output", "files/*", has_bodies=True),
    "mirror.zip": _Output("mirror", "mirror/**/*", has_bodies=True),
    "crawl.warc.gz": _Output("warc", "crawl.warc.gz", has_bodies=True),
}


class Download(NamedTuple):
    name: str
    chunks: Iterator[bytes]


def downloads_of(report: Report) -> list[str]:
    """List the files that can be had of a crawl. What was read from disk or behind a login is not among them."""
    config, crawl = report.config, report.crawl
    # Those for a pull request belong to a checkout.
    names = [name for name, format in _FORMATS.items() if format not in ("sarif", "gitlab")] + list(_RUN_FILES)
    if config.checks_every_link and crawl.complete and not report.error:
        names.append(BASELINE)
    is_private = bool(config.path) or crawl.has_credentials
    for name, output in _OUTPUTS.items():
        if output.processor in config.processor_names and not (output.has_bodies and is_private):
            names.append(name)
    if "sitemap.xml" in names and not (config.url or config.base_url):
        names.remove("sitemap.xml")
    return names


def download(run: Run, name: str) -> Download:
    """`name` is one of `downloads_of`."""
    if name in _OUTPUTS:
        name, chunks = _written(run, name)
    elif name == BASELINE:
        # Not `assemble`, which would leave out what the crawl's own baseline accepts.
        lines = baseline_of(Report(run, run.fold())).lines()
        chunks = batched(f"{line}\n".encode() for line in lines)
    elif name in _RUN_FILES:
        chunks = iter([run_files(assemble(run, run.fold()), is_timed=False)[name]])
    else:
        chunks = batched(render(assemble(run, run.fold()), _FORMATS[name]))
    return Download(f"{_site_name(run.crawl)}-{timestamp(run.crawl.created)[:10]}-{name}", chunks)


def batched(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Each chunk that is sent costs a trip to a thread, and a report has one for every page."""
    return iter(lambda: b"".join(islice(chunks, 1000)), b"")


def _site_name(crawl: Crawl) -> str:
    urls, paths = crawl.options["url"], crawl.options.get("path")
    name = authority_of(urls[0]) if urls or not paths else unquote(paths[0]).rstrip("/").rpartition("/")[2]
    return re.sub(r"[^A-Za-z0-9.-]+", "_", name).strip("._") or "site"


def _written(run: Run, name: str) -> tuple[str, Iterator[bytes]]:
    output = _OUTPUTS[name]
    # It has no name, so nothing is left of it however the download ends.
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        places = {"output_dir": folder, "target_dir": folder / "files", "mirror_dir": None, "warc": None}
        config = run.config.replace(processors=run.config.processor_names, **places)
        processors = {output.processor: run.processors[output.processor]}
        replace(run, config=config, processors=processors).fold().write_files()
        files = sorted(path for path in folder.glob(output.pattern) if path.is_file())
        if len(files) == 1 and not name.endswith(".zip"):
            with files[0].open("rb") as file:
                shutil.copyfileobj(file, copy)
        else:
            name = f"{name.partition('.')[0]}.zip"
            with ZipFile(copy, "w", ZIP_DEFLATED) as archive:
                for path in files:
                    archive.write(path, path.relative_to(folder))
    return name, _blocks(copy)


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(_BLOCK), b"")
