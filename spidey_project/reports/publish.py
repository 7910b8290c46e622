"""Writing a run's reports, and what follows from a finished run."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from spidey_project.base.errors import ClashError, ExitCode, SpideyError, describe
from spidey_project.base.files import write_atomically
from spidey_project.base.own_files import locked
from spidey_project.base.version import VERSION
from spidey_project.crawls.pruning import prune
from spidey_project.crawls.report_folder import RUN_FILE, ReportFolder, as_json
from spidey_project.crawls.runs import Run
from spidey_project.crawls.status import timestamp
from spidey_project.notify.outbox import deliver
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Status
from spidey_project.plan.scope import Skip
from spidey_project.processors.findings import Finding, Suggestion
from spidey_project.processors.results import Results
from spidey_project.reports import changes
from spidey_project.reports.accepted import apply_accepted
from spidey_project.reports.baseline.accepting import apply_baseline
from spidey_project.reports.model import Report
from spidey_project.reports.overview import save_overview
from spidey_project.reports.starts import crawl_error
from spidey_project.reports.telling import send_failure, tell_news
from spidey_project.reports.warnings import gather_warnings

FILE_NAMES = {
    "json": "report.json",
    "html": "report.html",
    "csv": "report.csv",
    "junit": "report.junit.xml",
    "markdown": "report.md",
    "sarif": "report.sarif",
    "gitlab": "report.gitlab.json",
    "redirects": "_redirects",
    "nginx": "redirects.nginx.conf",
}
_CHANGES_FILE = "changes.json"
# The process that has just finished a crawl may be writing the same reports.
_PATIENCE = 10


def assemble(run: Run, results: Results) -> Report:
    """The report of a crawl as it stood when it was folded."""
    report = Report(run, results)
    report.new_baseline = apply_baseline(report)
    apply_accepted(report)
    report.comparison, report.memory = changes.compare(report)
    report.findings = _corrected(report.findings, report.moves)
    report.warnings = gather_warnings(report)
    return report


def _corrected(findings: list[Finding], moves: Mapping[str, Suggestion]) -> list[Finding]:
    """Only report.json keeps a sure suggestion that history speaks against, since it must not depend on that."""

    def corrected(finding: Finding) -> Finding:
        own, known = finding.suggestion, moves.get(finding.url)
        is_refuted = own and own.sure and known and (known.url, known.sure) != (own.url, own.sure)
        return replace(finding, suggestion=known) if is_refuted else finding

    return list(map(corrected, findings))


def render(report: Report, format: str) -> Iterator[bytes]:
    for chunk in import_module(f"spidey_project.reports.formats.{format}").render(report):
        # A lone surrogate can only be inside a JSON string, where this writes its escape.
        yield chunk.encode(errors="backslashreplace")
    if report.view.store.crawls.get(report.crawl.id) is None:
        raise SpideyError(f"crawl {report.crawl.id} was pruned while its report was written")


def run_files(report: Report, *, is_timed: bool = True) -> dict[str, bytes]:
    """Give the files that tell of the run, and not of the site, by name. The store does not keep a run's times."""
    record = _run_record(report)
    if not is_timed:
        record |= dict.fromkeys(("started", "finished", "seconds"))
    moved = {url: move._asdict() for url, move in sorted(report.moves.items())}
    return {_CHANGES_FILE: as_json({**report.changes, "suggestions": moved}), RUN_FILE: as_json(record)}


def publish(run: Run, results: Results) -> Report:
    """Write the reports. Raises SpideyError."""
    config = run.config
    with locked([] if run.has_folders else [config.output_dir, config.mirror_dir], _PATIENCE):
        report = assemble(run, results)
        names = results.reserve_files()
        if config.output_dir:
            _write_folder(Path(config.output_dir), report, names)
        else:
            results.write_files()
    if report.new_baseline:
        # Last, since a run that can't write its reports has failed.
        report.new_baseline.write(Path(report.acceptance.path))
    return report


def report_names(config: SpideyConfig) -> list[str]:
    """Give the files that a run writes in its folder, besides the processors' own."""
    return [*_formats_by_name(config), _CHANGES_FILE, RUN_FILE]


def _formats_by_name(config: SpideyConfig) -> dict[str, str]:
    wanted = ("json", *config.formats, *(["nginx"] if "redirects" in config.formats else []))
    return {FILE_NAMES[format]: format for format in wanted if format in FILE_NAMES}


def _write_folder(path: Path, report: Report, names: list[str]) -> None:
    """`names` are those of the processors' files."""
    folder = ReportFolder(path)
    folder.begin(report.crawl, [*names, *report_names(report.config)])
    report.results.write_files()
    for name, format in _formats_by_name(report.config).items():
        write_atomically(path / name, render(report, format), durable=format == "json")
    for name, content in run_files(report).items():
        write_atomically(path / name, [content])
    folder.finish(report.crawl)


def record(report: Report) -> None:
    """Let a published run count in its series, and prune that.

    Call it only once the user has been told. A run that is killed before then leaves its news to the next.
    """
    run = report.run
    tell_news(report)
    if report.crawl.complete:
        if not report.error:
            changes.record(report)
        save_overview(report)
        run.store.crawls.update(report.crawl.id, exit_code=int(report.exit_code))
    if report.acceptance.is_update:
        # Otherwise `spidey report` would one day put this run's findings in place of a newer baseline.
        run.store.crawls.update(report.crawl.id, options={**report.crawl.options, "update_baseline": False})
    prune(run.store, run.config.keep, after=report.crawl, cache=run.cache)
    deliver(run.store, run.targets)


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
            **{kind: census.kinds[kind] for kind in ("html", "files", "errors")},
            "external": census.externals,
            "cut_off": census.skipped[Skip.DEPTH],
            "broken": len(report.broken),
            "unverified": len(report.findings) - len(report.broken),
            "accepted": report.accepted,
            "skipped": {reason: census.skipped[reason] for reason in Skip},
        },
        "stale": report.acceptance.stale,
        "warnings": [warning.to_json() for warning in report.warnings],
        "errors": [
            {"url": job.url, "error": outcome.error, "detail": outcome.detail} for job, outcome in census.troubled
        ],
    }


def pause(run: Run) -> ExitCode:
    """Keep other workers from adding to an unfinished crawl, and tell how it ended, findings aside."""
    run.store.crawls.update(run.crawl.id, only_if=Status.RUNNING, status=Status.PAUSED)
    if crawl_error(run.config, run.view()):
        return ExitCode.FAILED
    return ExitCode.COMPLETE if run.crawl.complete else ExitCode.PAUSED


def leave_word_of(run: Run, error: Exception) -> None:
    """Write the short run.json of a run that has failed, and tell its targets."""
    if run.config.output_dir:
        failure = error if isinstance(error, ClashError) else SpideyError(describe(error))
        ReportFolder(run.config.output_dir).fail(run.crawl, run.crawl.id, failure)
    send_failure(run.store, run.crawl, run.targets, error)
