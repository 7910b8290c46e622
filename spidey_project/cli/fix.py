"""`fix`: the diff goes to standard output, and all else to standard error."""

import os
import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from spidey_project.base.errors import ExitCode, OutputError, SpideyError, UsageError
from spidey_project.base.wording import counted, printable
from spidey_project.cli.arguments import options_of, settings_of, with_own_config
from spidey_project.cli.crawling import config_of, opened_run, see_through
from spidey_project.crawls.opening import open_for_report
from spidey_project.fixes import edits as editing
from spidey_project.fixes.edits import Editor
from spidey_project.fixes.respelling import Edit
from spidey_project.options.config import SITE_AUDIT, SpideyConfig
from spidey_project.options.inputs import OWN_CONFIG, given_options
from spidey_project.options.settings import UserSettings
from spidey_project.processors.findings import Finding, Referrer, Verdict
from spidey_project.processors.link_checker import links_to
from spidey_project.reports.arrangement import Arrangement
from spidey_project.reports.listing import list_findings
from spidey_project.reports.model import Report
from spidey_project.reports.publish import assemble
from spidey_project.reports.text import print_error
from spidey_project.store import open_store, store_url

_REDIRECTED = Verdict("redirected", "permanent-redirect")
_MOST_SHOWN = 5


def fix(arguments: Namespace) -> int:
    if arguments.ask and not sys.stdin.isatty():
        raise UsageError("--ask needs a terminal")
    settings = settings_of(arguments)
    given = _stored_crawl(arguments, settings) or _new_check(arguments, settings)
    with closing(open_store(given["store"], create=False)) as store:
        run = open_for_report(store, given.pop("crawl_id"), given, settings)
        if not run.config.checks_every_link:
            raise UsageError(f"crawl {run.crawl.id} did not check links; run spidey check first")
        _require_files(run.config)
        report = assemble(run, run.fold())
        if report.error:
            raise SpideyError(report.error)
        if not report.crawl.complete:
            print_error(f"crawl {run.crawl.id} is not finished, so nothing is sure; to go on: {run.resume_command}")
            return ExitCode.PAUSED
        return _mend(report, writes=arguments.write or arguments.ask, asks=arguments.ask)


def _stored_crawl(arguments: Namespace, settings: UserSettings) -> dict[str, Any] | None:
    given = options_of(arguments)
    if "crawl_id" not in given or given.keys() & {"url", "path", "targets"}:
        return None
    options = given_options(with_own_config(given, arguments, sys.stderr), settings)
    chosen = {name: options[name] for name in ("crawl_id", "sources", "baseline") if name in options}
    return chosen | {"store": store_url(options.get("store"), settings)}


def _new_check(arguments: Namespace, settings: UserSettings) -> dict[str, Any]:
    if not (options_of(arguments).keys() & {"url", "path", "targets"} or arguments.config or Path(OWN_CONFIG).exists()):
        raise UsageError("give a folder or a file to mend, or --crawl-id and --sources")
    # With another `fail_on`, this run would take the news that the night's is to mail.
    config = config_of(arguments, settings, tell=sys.stderr).replace(fail_on="broken", update_baseline=False, notify=())
    _require_files(config)
    with opened_run(config, settings, reports=False) as run:
        see_through(run, settings, "none")
    return {"crawl_id": run.crawl.id, "store": run.config.store}


def _require_files(config: SpideyConfig) -> None:
    if not (config.path or config.sources):
        raise UsageError("a served site is mended in its files; name them with --sources DIR")


def _mend(report: Report, *, writes: bool, asks: bool) -> int:
    moves, redirected = report.moves, _redirected(report)
    editor = Editor(report.results.crawl, report.broken + redirected)
    broken = [
        replace(each, suggestion=moves.get(each.url) or each.suggestion or editor.among_sources(each))
        for each in report.broken
    ]
    findings = [each for each in broken + redirected if each.suggestion]
    possible = editor.edits(findings)
    chosen: dict[Referrer, Edit] = {}
    for finding in findings:
        own = {place: possible[place] for place in finding.referrers if place in possible}
        if own and finding.suggestion and finding.suggestion.sure:
            chosen |= own
        elif own and asks:
            answer = _ask(finding, list(own.values()))
            chosen |= own if answer == "y" else {}
            asks = answer != "q"
    files = editing.by_file(chosen.values())
    skipped = _changed_files(editor, findings, files)
    done = {path: each for path, each in files.items() if path not in skipped}
    if writes:
        done = {path: each for path, each in done.items() if _write(path, each)}
    else:
        _print_diff(done)
    mended = {place for place, edit in chosen.items() if edit.is_enough and edit.found.file.real_path in done}
    left = [replace(each, referrers=[place for place in each.referrers if place not in mended]) for each in broken]
    left = [each for each, whole in zip(left, broken, strict=True) if each.referrers or not whole.referrers]
    _summarize(report, done, left, possible, writes=writes)
    if project := editor.unbuilt_project(left):
        mark, folder = map(os.path.relpath, (project.marking_file, project.folder))
        _say(f"{mark} shows that visitors get these files in another form, in which some of those links may work.")
        _say(f"If the site has a build, check that: spidey fix BUILT_FOLDER --sources {folder}")
    return ExitCode.FINDINGS if (left if writes else broken) or report.unread else ExitCode.COMPLETE


def _redirected(report: Report) -> list[Finding]:
    """Give the links that an audit has found to redirect for good."""
    audit = report.results.by_name.get(SITE_AUDIT)
    replacements = audit.replacements if audit else {}
    found = links_to(replacements, _REDIRECTED, report.results.crawl)
    return [replace(each, suggestion=replacements[each.url]) for each in found]


def _ask(finding: Finding, edits: list[Edit]) -> str:
    assert finding.suggestion
    distinct = list({edit.found.spot: edit for edit in edits}.values())
    for edit in distinct[:_MOST_SHOWN]:
        file, line, column, href = edit.found.source
        _say(f"{file}:{line}:{column}: {href} -> {edit.new}")
    while True:
        print(
            f"{finding.suggestion.reason}: edit {counted(len(distinct), 'link')}? [y/N/q] ",
            end="",
            file=sys.stderr,
            flush=True,
        )
        line_typed = sys.stdin.readline()
        answer = (line_typed.strip().lower()[:1] or "n") if line_typed else "q"
        if answer in "ynq":
            return answer


def _changed_files(editor: Editor, findings: list[Finding], edited: dict[Path, list[Edit]]) -> set[Path]:
    """Name them, and those in which a link can no longer be found too."""
    pages = {place.page for finding in findings for place in finding.referrers}
    files = [file for page in sorted(pages) for file in editor.sources.files_of(page)]
    files += [edits[0].found.file for edits in edited.values()]
    changed = {file.real_path: file for file in dict.fromkeys(files) if editor.has_changed(file)}
    for file in changed.values():
        _say(f"Skipped {file.name}: it has changed since the check")
    return set(changed)


def _print_diff(files: dict[Path, list[Edit]]) -> None:
    # `git apply` takes no path that begins with `..`.
    top = Path(os.path.commonpath([Path.cwd(), *files]))
    sys.stdout.flush()
    for path, edits in files.items():
        sys.stdout.buffer.writelines(editing.diff(path, edits, top))
    sys.stdout.buffer.flush()
    if top != Path.cwd():
        _say(f"The diff is to be applied in {os.path.relpath(top)}")


def _write(path: Path, edits: list[Edit]) -> bool:
    """One file that can't be written does not hold up the others."""
    try:
        editing.write(path, edits)
    except OutputError as error:
        print_error(error)
        return False
    return True


def _summarize(
    report: Report, done: dict[Path, list[Edit]], left: list[Finding], possible: dict[Referrer, Edit], *, writes: bool
) -> None:
    for line in list_findings(Arrangement.of(left, report.census.kinds["html"])):
        print(line, file=sys.stderr)
    edits = f"{counted(sum(map(len, done.values())), 'edit')} in {counted(len(done), 'file')}"
    if done:
        _say(f"Made {edits}." if writes else f"{edits}; --write makes them.")
    if done and writes and report.config.sources:
        _say("Build the site again to see them pass.")
    if left:
        suggested = [(each.suggestion.sure, possible.keys() >= set(each.referrers)) for each in left if each.suggestion]
        if unplaced := suggested.count((True, False)):
            why = "the line is not in the sources, or an edit there could break a link that works, or something else"
            _say(f"{counted(unplaced, 'sure suggestion')} to edit by hand: {why}.")
        askable = suggested.count((False, True))
        hint = f"; --ask goes through the {askable:,} with a suggestion" if askable else ""
        _say(f"{counted(len(left), 'broken link')} left{hint}.")
    elif not done:
        _say("Nothing to mend.")
    if report.unread:
        _say(f"{counted(len(report.unread), 'page')} could not be read; spidey check names them.")


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
