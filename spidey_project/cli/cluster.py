"""`worker`, `submit`, `cancel` and `retry`."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from spidey_project.base.errors import ExitCode, UsageError
from spidey_project.base.wording import counted
from spidey_project.cli.arguments import options_of, settings_of, with_own_config
from spidey_project.cli.stored import opened_store
from spidey_project.crawls import control
from spidey_project.crawls.ordinary import reopen_failures
from spidey_project.crawls.runs import Stores, find_crawl
from spidey_project.options.config import SpideyConfig
from spidey_project.options.inputs import build_config, given_options, listed_url
from spidey_project.options.settings import setting
from spidey_project.options.stop_words import with_stop_words
from spidey_project.plan.jobs import Crawl
from spidey_project.processors.registry import load_processors
from spidey_project.readers.capped.pool import started_early
from spidey_project.reports.text import print_error
from spidey_project.store import store_url
from spidey_project.store.base import Store


def worker(arguments: Namespace) -> int:
    options = options_of(arguments) | {"idle_exit": arguments.idle_exit}
    with started_early(1, "spidey_project.readers.html"):
        from spidey_project.engine.launch import run_to_end
        from spidey_project.spiders.worker import WorkerSpider

        return run_to_end(WorkerSpider, settings_of(arguments), **options).exit_code


def submit(arguments: Namespace) -> int:
    settings, given = settings_of(arguments), options_of(arguments)
    given = with_own_config(given, arguments, sys.stderr)
    is_console = given.get("url") == ["-"]
    options = given_options(given | {"url": None} if is_console else given, settings)
    config = SpideyConfig(**options) if is_console else build_config(options)
    config = with_stop_words(config)
    load_processors(config, setting(settings, "SPIDEY_PROCESSORS"))
    if is_console and (config.crawl_id or config.targets):
        raise UsageError("`submit -` makes a crawl of each URL, so it takes no crawl_id or targets")
    with Stores() as stores:
        store = stores.open(store_url(config.store, settings))
        code = ExitCode.COMPLETE
        for each in _console(options) if is_console else [config]:
            if isinstance(each, UsageError):
                print_error(each)
                code = each.exit_code
            else:
                print(control.submit_for_workers(store, each).id, flush=True)
    return code


def _console(options: dict[str, Any]) -> Iterator[SpideyConfig | UsageError]:
    """A line with a mistake submits nothing, and the next is read all the same."""
    if sys.stdin.isatty():
        print("Type URL [depth] URL [depth] ..., and Ctrl-D to end.", file=sys.stderr)
    for number, line in enumerate(sys.stdin.buffer, 1):
        where = f"line {number}"
        crawls: list[dict[str, str]] = []
        try:
            for word in re.sub(r"(^|\s)#.*", "", line.decode("utf-8-sig", errors="replace")).split():
                if re.fullmatch(r"\d+|inf", word) and crawls and "max_depth" not in crawls[-1]:
                    crawls[-1]["max_depth"] = word
                else:
                    crawls.append({"url": listed_url(where, word)})
            yield from [build_config(options | crawl) for crawl in crawls]
        except UsageError as error:
            yield error


def cancel(arguments: Namespace) -> int:
    with opened_store(arguments) as store:
        control.cancel(store, arguments.id)
    return ExitCode.COMPLETE


def retry(arguments: Namespace) -> int:
    with opened_store(arguments) as store:
        crawl = find_crawl(store, arguments.id)
        if crawl.owner.is_ordinary or crawl.frontier.request_slots:
            _reopen(store, crawl)
        else:
            print(control.retry(store, crawl.id).id)
    return ExitCode.COMPLETE


def _reopen(store: Store, crawl: Crawl) -> None:
    count = reopen_failures(store, crawl.id)
    print(crawl.id)
    if not count:
        print_error("no request has failed")
        return
    print_error(f"reopened {counted(count, 'request')}; {crawl.resume_advice}")
    if crawl.owner.is_ordinary and crawl.frontier.has_credentials:
        print_error("its cookies were deleted when it completed; if the spider logs in, start a new crawl instead")
