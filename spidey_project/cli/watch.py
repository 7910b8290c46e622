"""`watch add`, `list` and `remove`."""

import json
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from spidey_project.base.errors import ExitCode, UsageError
from spidey_project.base.net.urls import split_login
from spidey_project.base.wording import counted, printable
from spidey_project.cli.arguments import settings_of
from spidey_project.cli.crawling import config_of
from spidey_project.cli.stored import opened_store
from spidey_project.notify.targets import named_target, targets_of
from spidey_project.options import values
from spidey_project.options.settings import setting
from spidey_project.processors.registry import load_processors
from spidey_project.reports.console import print_table
from spidey_project.store import open_store, store_flag, store_url
from spidey_project.store.base import Intent
from spidey_project.watching import watches
from spidey_project.watching.schedule import Schedule


def add(arguments: Namespace) -> int:
    settings, now = settings_of(arguments), time.time()
    config = config_of(arguments, settings)
    schedule = Schedule.parse(arguments.every, arguments.at, arguments.zone, now)
    load_processors(config, setting(settings, "SPIDEY_PROCESSORS"))
    url = store_url(config.store, settings)
    with closing(open_store(url)) as store:
        watch = watches.new_watch(store, config, schedule, schedule.after(now) if arguments.at else now)
        # A variable may be set only where the watch runs. One that is set here can be checked.
        targets_of([each for each in config.notify if named_target(each).url], store, by_name=True)
        verb = "Now watching" if watches.find_watch(store, watch.crawl) else "Watching"
        watches.save(store, watch)
    if not arguments.quiet:
        first = schedule.local(watch.due) if arguments.at else "now"
        print(f"{verb} {_name(watch.crawl.starts)} {schedule.in_words}. The next run is due {first}.")
        needs = [*config.notify, *(["the same --header"] if config.header else [])]
        where = f", with {' and '.join(needs)}" if needs else ""
        print(f"`spidey serve{store_flag(url)}` or a worker runs it{where}.")
    return ExitCode.COMPLETE


def list_watches(arguments: Namespace) -> int:
    with opened_store(arguments, Intent.READING) as store:
        found = watches.describe_watches(store)
    if arguments.json:
        print(json.dumps(found, indent=1))
    elif found:
        rows = [(_name(each["url"]), each["schedule"], each["next_run"], _last_run(each)) for each in found]
        print_table(("URL", "SCHEDULE", "NEXT RUN", "LAST RUN"), rows)
        for each in found:
            for problem in _problems(each):
                print(f"{_name(each['url'])}: {printable(problem)}")
    else:
        print("No watches in this store. Add one with: spidey watch add URL --every 1d")
    return ExitCode.COMPLETE


def _last_run(watch: dict[str, Any]) -> str:
    if watch["error"]:
        return "failed"
    return str(watch["last_run"]["status"]) if watch["last_run"] else "-"


def _problems(watch: dict[str, Any]) -> Iterator[str]:
    if watch["error"]:
        yield watch["error"]
    if watch["undelivered"]:
        first, count = watch["undelivered"][0], counted(len(watch["undelivered"]), "notice")
        yield f"{count} not yet delivered; {first['target']}: {first['error'] or 'not tried yet'}"


def remove(arguments: Namespace) -> int:
    url, _ = split_login(values.named("URL", values.start_url, arguments.site))
    with opened_store(arguments) as store:
        found = [watch for watch in watches.all_watches(store) if url in watch.crawl.starts]
        if not found:
            raise UsageError(f"{url} is not watched; `spidey watch list` shows what is")
        # A watch of several URLs is meant only if none has this one alone.
        for watch in [each for each in found if each.crawl.starts == [url]] or found:
            watches.remove(store, watch)
            print(f"No longer watching {_name(watch.crawl.starts)} {watch.schedule.in_words}.")
    return ExitCode.COMPLETE


def _name(starts: list[str]) -> str:
    return printable(starts[0]) + (f" and {len(starts) - 1:,} more" if len(starts) > 1 else "")
