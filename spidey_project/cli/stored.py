"""`status`, `report` and `prune`: the commands that need only the store."""

import json
import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from spidey_project.base.errors import ExitCode
from spidey_project.base.wording import counted, printable
from spidey_project.cli.arguments import options_of, settings_of
from spidey_project.crawls import pruning
from spidey_project.crawls.control import wait_for
from spidey_project.crawls.opening import open_for_report
from spidey_project.crawls.runs import Run, find_crawl
from spidey_project.crawls.status import live_workers, store_status
from spidey_project.plan.jobs import Status
from spidey_project.reports.console import print_table
from spidey_project.reports.progress_bar import ProgressBar
from spidey_project.reports.publish import publish, record
from spidey_project.reports.terminal import print_summary
from spidey_project.reports.text import print_error
from spidey_project.store import open_store, store_flag, store_url
from spidey_project.store.base import Intent, Store

_COMMAND = re.compile(r"(?<=`)spidey [^`]+")


def url_of_store(arguments: Namespace) -> str:
    return store_url(getattr(arguments, "store", None), settings_of(arguments))


@contextmanager
def opened_store(arguments: Namespace, intent: Intent = Intent.WRITING, *, create: bool = False) -> Iterator[Store]:
    with closing(open_store(url_of_store(arguments), create=create, intent=intent)) as store:
        yield store


def status(arguments: Namespace) -> int:
    with opened_store(arguments, Intent.READING) as store:
        found = store_status(store, [find_crawl(store, arguments.id)] if arguments.id else store.crawls.all())
    crawls, workers = found["crawls"], found["workers"]
    if arguments.json:
        print(json.dumps(crawls[0] | found if arguments.id else found, indent=1))
        return ExitCode.COMPLETE
    if crawls:
        rows = [
            (each["crawl_id"], each["status"], each["depth"], *each["jobs"].values(), _subject(each)) for each in crawls
        ]
        print_table(("CRAWL", "STATUS", "DEPTH", "OPEN", "IN PROGRESS", "DONE", "FAILED", "URL"), rows)
    else:
        print("No crawls in this store. Start one with: spidey crawl URL")
    if workers:
        print()
        print_table(("WORKER", "PAGES/S", "IN PROGRESS"), [(w["id"], w["rate"], w["in_progress"]) for w in workers])
    flag = store_flag(url_of_store(arguments))
    for each in crawls:
        advice = _COMMAND.sub(lambda command: command[0] + flag, each["waiting"] or "")
        if note := each["error"] or advice:
            print(f"{each['crawl_id']}: {printable(note)}")
        for warning in each["warnings"]:
            print(f"{each['crawl_id']}: warning: {printable(warning['message'])} [{warning['kind']}]")
    return ExitCode.COMPLETE


def _subject(status: dict[str, Any]) -> str:
    return str(status["url"][0]) if status["url"] else f"spider {status['spider']}"


def report(arguments: Namespace) -> int:
    with opened_store(arguments) as store:
        given = options_of(arguments) | {"store": url_of_store(arguments)}
        settings = settings_of(arguments)
        if arguments.wait:
            # A processor that is missing here should be found before the wait, not after.
            _wait(open_for_report(store, arguments.id, given, settings), quiet=arguments.quiet)
        run = open_for_report(store, arguments.id, given, settings)
        published = publish(run, run.fold())
        print_summary(published, quiet=arguments.quiet)
        record(published)
        return published.exit_code


def _wait(run: Run, *, quiet: bool) -> None:
    bar = ProgressBar(run.store, run.crawl.id)
    if not quiet:
        if run.crawl.status is Status.RUNNING and not live_workers(run.store):
            print_error("waiting for a worker; start one with: spidey worker")
        bar.start()
    try:
        wait_for(run.store, run.crawl.id)
    finally:
        bar.stop()


def prune(arguments: Namespace) -> int:
    with opened_store(arguments, Intent.FREEING) as store:
        dropped = pruning.prune(store, arguments.keep)
        print(f"Dropped {counted(len(dropped), 'crawl')}; {len(store.crawls.all()):,} left.")
    return ExitCode.COMPLETE
