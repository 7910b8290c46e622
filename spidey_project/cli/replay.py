"""`replay`: a crawl over a page archive."""

import sys
from argparse import Namespace

from spidey_project.base.errors import ExitCode, UsageError
from spidey_project.base.net.urls import WEB_SCHEMES, ExactUrl
from spidey_project.base.wording import printable
from spidey_project.cli.arguments import options_of, settings_of
from spidey_project.crawls.archive import Archive
from spidey_project.crawls.opening import open_run
from spidey_project.crawls.runs import Run, Stores
from spidey_project.engine.launch import run_to_end
from spidey_project.options.config import SpideyConfig
from spidey_project.options.inputs import read_targets
from spidey_project.plan.jobs import State
from spidey_project.plan.scope import Scope
from spidey_project.spiders.replay import ReplaySpider
from spidey_project.store import TEMPORARY_STORE, store_url


def replay(arguments: Namespace) -> int:
    options = options_of(arguments)
    if "targets" not in options:
        raise UsageError("the following arguments are required: --targets")
    targets = _targets(options.pop("targets"))
    archive = Archive(arguments.archive_index, arguments.pages)
    given_store = options.pop("store", None)
    wants_reports = "output_dir" in options or "processors" in options
    defaults = {"max_depth": "inf"} if wants_reports else {"max_depth": "inf", "processors": ()}
    # In a lasting store, a worker could pick the crawl up and take it to the network.
    config = SpideyConfig(**defaults | options, url=targets, store=TEMPORARY_STORE, cache="off", obey_robots=False)
    settings = {"CONCURRENT_REQUESTS": config.concurrency} | settings_of(arguments)
    if not targets:
        return ExitCode.COMPLETE
    with Stores() as stores:
        run = open_run(stores, config, settings, reports=wants_reports, hosts=[] if config.allowed_domain else None)
        # What a processor leaves for later commands, such as searchable pages, goes to the usual store.
        run.config = run.config.replace(store=store_url(given_store, settings))
        # Links come from the archive, so a document is loaded only for a processor.
        run.wants_bodies = bool(run.processors)
        session = run_to_end(ReplaySpider, settings | {"SPIDEY_SUMMARY": "none"}, _run=run, archive=archive)
        error = session.error or run.failure
        if error:
            raise error
        states = _states(run, archive)
    # Code points sort as their UTF-8 bytes do.
    shown = printable if sys.stdout.isatty() else str
    sys.stdout.writelines(f"{shown(url)} -> {states[url]}\n" for url in sorted(states))
    return ExitCode.COMPLETE if run.crawl.complete else ExitCode.PAUSED


def _targets(path: str) -> list[ExactUrl]:
    targets = []
    for where, url in read_targets(path):
        if not url.startswith(WEB_SCHEMES):
            raise UsageError(f"{where}: {url!r} does not start with http:// or https://")
        targets.append(ExactUrl(url))
    return targets


def _states(run: Run, archive: Archive) -> dict[str, str]:
    view = run.view()
    states = dict.fromkeys(run.config.url[: run.config.max_pages], "ready")
    if not view.crawl.complete:
        # These were met, though time ran out before their level was planned.
        scope = Scope(run.config, view.crawl.frontier)
        states |= {url: "ready" for _, links in view.links() for url in links if url in scope}
    for job, outcome in view.pages():
        is_missing = archive.length(job.url) is None
        states[job.url] = "ready" if outcome.state is State.READY else "dead" if is_missing else "explored"
    return states
