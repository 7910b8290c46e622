"""The end of a run, whichever way its pages came."""

from spidey_project.base.errors import ClashError, ExitCode, SpideyError, describe
from spidey_project.crawls.report_folder import ReportFolder
from spidey_project.crawls.runs import Run
from spidey_project.plan.jobs import Status
from spidey_project.reports.starts import crawl_error


def pause(run: Run) -> ExitCode:
    """Keep other workers from adding to an unfinished crawl, and tell how it ended, findings aside."""
    run.store.crawls.update(run.crawl.id, only_if=Status.RUNNING, status=Status.PAUSED)
    if crawl_error(run.config, run.view()):
        return ExitCode.FAILED
    return ExitCode.COMPLETE if run.crawl.complete else ExitCode.PAUSED


def leave_word_of(run: Run, error: Exception) -> None:
    """Write the short run.json of a run that has failed."""
    if run.config.output_dir:
        failure = error if isinstance(error, ClashError) else SpideyError(describe(error))
        ReportFolder(run.config.output_dir).fail(run.crawl, run.crawl.id, failure)
