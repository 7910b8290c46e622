"""Writing a run's reports, and what follows from a finished run."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from spidey_project.crawls.pruning import prune
from spidey_project.crawls.runs import Run
from spidey_project.crawls.status import timestamp
from spidey_project.errors import OutputError, SpideyError
from spidey_project.files import write_atomically
from spidey_project.processors.results import Results
from spidey_project.reports import changes
from spidey_project.reports.model import Report
from spidey_project.reports.overview import save_overview
from spidey_project.version import VERSION

FILE_NAMES = {
    "json": "report.json",
    "html": "report.html",
    "csv": "report.csv",
    "junit": "report.junit.xml",
    "markdown": "report.md",
}


def assemble(run: Run, results: Results) -> tuple[Report, changes.Comparison]:
    """The report of a crawl as it stood when it was folded."""
    report = Report(run, results)
    comparison = changes.compare(report)
    report.changes, report.has_history = comparison.changes, comparison.has_history
    report.failing = comparison.failing(run.config.fail_on, run.config.fail_after)
    return report, comparison


def render(report: Report, format: str) -> Iterable[bytes]:
    chunks = import_module(f"spidey_project.reports.formats.{format}").render(report)
    # A lone surrogate can only be inside a JSON string, where this writes its escape.
    return (chunk.encode(errors="backslashreplace") for chunk in chunks)


def publish(run: Run, results: Results) -> Report:
    """Write the reports, and only then let the run count in its series. Raises SpideyError."""
    report, comparison = assemble(run, results)
    results.write_files()
    if run.config.output_dir:
        folder = Path(run.config.output_dir)
        for format in dict.fromkeys(("json", *run.config.formats)):
            write_atomically(folder / FILE_NAMES[format], render(report, format), durable=format == "json")
        _write_json(folder / "changes.json", report.changes)
        _write_json(folder / "run.json", _run_record(report))
    if report.crawl.complete:
        if not report.error:
            changes.record(report, comparison)
        save_overview(report)
        run.store.crawls.update(report.crawl.id, exit_code=int(report.exit_code))
    prune(run.store, run.config.keep, report.crawl.series, spare=report.crawl.id, cache=run.cache)
    return report


def publish_failure(folder: str | Path, crawl_id: str | None, error: SpideyError) -> None:
    """Leave a run.json, if at all possible, for a run that has no report."""
    with suppress(OutputError):
        record = {"crawl_id": crawl_id, "exit_code": error.exit_code, "complete": False, "error": str(error)}
        _write_json(Path(folder, "run.json"), record | {"finished": timestamp(time.time())})


def _run_record(report: Report) -> dict[str, Any]:
    census, now = report.census, time.time()
    return {
        "crawl_id": report.crawl.id,
        "exit_code": report.exit_code,
        "complete": report.crawl.complete,
        "error": report.error,
        "version": VERSION,
        "created": timestamp(report.crawl.created),
        "started": timestamp(report.run.started),
        "finished": timestamp(now),
        "seconds": round(now - report.run.started, 3),
        "counts": {
            "pages": census.states.total(),
            **{state: census.states[state] for state in ("fetched", "redirected", "failed", "blocked", "ready")},
            "external": census.externals,
            "cut_off": report.crawl.frontier.cut_off,
            "broken": len(report.broken),
            "unverified": len(report.findings) - len(report.broken),
        },
        "errors": [
            {"url": job.url, "error": outcome.error, "detail": outcome.detail} for job, outcome in census.troubled
        ],
    }


def _write_json(path: Path, value: object) -> None:
    write_atomically(path, [json.dumps(value, indent=1).encode(), b"\n"])
