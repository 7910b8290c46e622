"""Every command and its flags."""

import argparse
from collections.abc import Mapping
from functools import cache
from typing import Any

from spidey_project.base.version import VERSION
from spidey_project.cli.arguments import Parser, checked
from spidey_project.cli.news_flags import add_feed_commands, add_search
from spidey_project.options import values
from spidey_project.options.config import AUDIT_DEFAULTS, CHECK_DEFAULTS, MIRROR_DEFAULTS, OPTIONS

_CRAWL_OPTIONS = [name for name in OPTIONS if name != "url"]
_MOST_USED = ("max_depth", "processors", "exclude", "output_dir")
_MOST_USED_IN_CHECK = ("check_external", "exclude", "base_url", "sources", "baseline", "update_baseline", "formats")


@cache
def build_parser() -> Parser:
    spidey = Parser(
        prog="spidey",
        description="A polite web crawler: it checks, audits and mirrors sites, and keeps news feeds searchable.",
        epilog="Exit codes: 0 complete, 1 failed, 2 bad usage, 3 findings, 4 paused. See also: spidey COMMAND --help",
    )
    spidey.add_argument("--version", action="version", version=f"Spidey {VERSION}")
    _add_crawling(spidey)
    _add_fix(spidey)
    _add_watch(spidey)
    _add_mirror(spidey)
    _add_run(spidey)
    add_feed_commands(spidey)
    add_search(spidey)
    _add_serve(spidey)
    _add_resume(spidey)
    _add_store_commands(spidey)
    _add_cluster_commands(spidey)
    _add_replay_and_demo(spidey)
    return spidey


def _add_crawl_options(command: Parser, defaults: Mapping[str, object] | None = None) -> None:
    """`check` and `audit` have `defaults`, and they take paths too."""
    if defaults:
        command.usage = "%(prog)s URL|PATH... [options]"
        command.add_argument(
            "urls", nargs="*", metavar="URL|PATH", help="a site, a folder, or an HTML or Markdown file"
        )
    else:
        command.usage = "%(prog)s URL... [options]"
        command.add_argument("urls", nargs="*", metavar="URL", help="where to start")
    command.add_argument("--url", action="append", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    command.add_argument("--config", metavar="FILE", help="a TOML file of options; flags win (default: spidey.toml)")
    command.add_quiet()
    command.add_option_groups(_CRAWL_OPTIONS, _MOST_USED_IN_CHECK if defaults else _MOST_USED, defaults)
    command.add_settings()
    command.set_defaults(defaults=defaults or {}, takes_paths=bool(defaults))


def _add_crawling(spidey: Parser) -> None:
    check = spidey.command(
        "check", "check every link and anchor of a site or a folder; exit 3 if any is broken", "crawling:crawl"
    )
    audit = spidey.command(
        "audit", "check a site, and list its pages, links, redirects and what to mend", "crawling:crawl"
    )
    crawl = spidey.command("crawl", "crawl a site: count its words, find its 404s, save its files", "crawling:crawl")
    for command, defaults in ((crawl, None), (check, CHECK_DEFAULTS), (audit, AUDIT_DEFAULTS)):
        _add_crawl_options(command, defaults)
        command.add_argument("-O", dest="export", metavar="FILE", help="export one item a page, as to pages.jsonl")


def _add_fix(spidey: Parser) -> None:
    fix = spidey.command("fix", "check, and print the edits that mend the broken links, or make them", "fix:fix")
    fix.add_argument("--write", action="store_true", help="make the sure edits, in place of printing them as a diff")
    fix.add_argument("--ask", action="store_true", help="as --write, and ask about each edit that is not sure")
    _add_crawl_options(fix, CHECK_DEFAULTS)
    fix.usage = (
        "%(prog)s PATH... [--sources DIR] [--write | --ask] [options]\n       %(prog)s --crawl-id ID [--sources DIR]"
    )


def _add_watch(spidey: Parser) -> None:
    watch = spidey.command("watch", "check sites on a schedule, which `spidey serve` or a worker keeps")
    add = watch.command("add", "check a site again and again", "watch:add")
    add.add_argument("--every", default="1d", metavar="TIME", help="how often: 6h, 1d, 1w (default: 1d)")
    add.add_argument("--at", metavar="TIME", help="when: 03:00, or 'Monday 03:00' (default: from now on)")
    add.add_argument("--zone", metavar="NAME", help="the time zone, such as Europe/Berlin (default: this machine's)")
    _add_crawl_options(add, CHECK_DEFAULTS)
    add.usage = "%(prog)s URL... [--every TIME] [--at TIME] [--notify env:NAME] [options of check]"
    listing = watch.command("list", "show the watches and their next runs", "watch:list_watches")
    listing.add_json()
    remove = watch.command("remove", "stop watching a site; its runs are kept", "watch:remove")
    remove.add_argument("site", metavar="URL", help="the site, as `watch list` shows it")
    for command in (listing, remove):
        command.add_options(["store"])
        command.add_settings()


def _add_run(spidey: Parser) -> None:
    run = spidey.command("run", "run any Scrapy spider, so that it survives kill -9 and can be joined", "run:run")
    run.add_argument("spider", metavar="SPIDER", help="a Python file, or a spider's name in the current project")
    many: dict[str, Any] = {"action": "append", "default": []}
    run.add_argument("-a", dest="arguments", metavar="NAME=VALUE", help="an argument of the spider; repeatable", **many)
    run.add_argument("-O", dest="overwritten", metavar="FILE", help="export the items, as to items.jsonl", **many)
    run.add_argument("-o", dest="appended", metavar="FILE", help="add them to the end of a file", **many)
    run.add_options(["crawl_id", "store", "time_limit"])
    run.add_settings()
    run.add_quiet("warnings and errors")


def _add_resume(spidey: Parser) -> None:
    resume = spidey.command("resume", "go on with an unfinished crawl", "crawling:resume")
    resume.usage = "%(prog)s ID [options]"
    resume.add_argument("id", metavar="ID", help="the crawl's id")
    resume.add_settings()
    resume.add_quiet()
    resume.epilog = "An option that is not given stays as the crawl has it."
    changeable = [name for name, spec in OPTIONS.items() if not (spec.shapes_result or spec.is_fixed)]
    names = [name for name in changeable if name not in ("targets", "expect_redirects", "crawl_id")]
    resume.add_options(names, dict.fromkeys(names))


def _add_replay_and_demo(spidey: Parser) -> None:
    replay = spidey.command("replay", "crawl a page archive instead of the network", "replay:replay")
    replay.add_argument(
        "--index", dest="archive_index", required=True, metavar="FILE", help="one 'URL OFFSET LENGTH' a line"
    )
    replay.add_argument("--pages", required=True, metavar="FILE", help="the documents, end to end")
    replay.add_settings()
    replay.add_options(
        "targets allowed_domain max_depth max_pages include exclude concurrency time_limit "  # noqa: SIM905
        "processors fold_case store output_dir formats".split(),
        {"max_depth": "inf", "processors": None},
    )

    demo = spidey.command("demo", "crawl a small bundled site on loopback", "demo:demo")
    demo.add_options(["store", "output_dir"])


def _add_mirror(spidey: Parser) -> None:
    mirror = spidey.command("mirror", "copy a site into a folder that opens from disk", "crawling:mirror")
    mirror.usage = "%(prog)s URL... DIR [options]"
    mirror.add_argument("urls", nargs="*", metavar="URL... DIR", help="where to start, and the folder for the copy")
    mirror.add_argument("--config", metavar="FILE", help="a TOML file of options; flags win (default: spidey.toml)")
    mirror.add_quiet()
    names = [name for name in _CRAWL_OPTIONS if name not in ("path", "base_url", "root_dir", "staged", "sources")]
    mirror.add_option_groups(names, ("no_parent", "allowed_domain", "exclude", "warc"), MIRROR_DEFAULTS)
    mirror.add_settings()


def _add_store_commands(spidey: Parser) -> None:
    status = spidey.command("status", "show crawls, their jobs and the live workers", "stored:status")
    status.add_argument("id", nargs="?", metavar="ID", help="only this crawl")
    status.add_json()

    report = spidey.command("report", "write a crawl's reports from the store, with no request", "stored:report")
    report.add_argument("id", metavar="ID", help="the crawl's id")
    report.add_argument("--wait", action="store_true", help="first wait for the workers to finish it")
    report.add_quiet()
    places = ["output_dir", "target_dir", "mirror_dir", "warc", "formats", "baseline", "sources"]
    report.add_options(places, dict.fromkeys(places, "as in the crawl"))
    report.add_options(["index"])

    prune = spidey.command("prune", "drop old crawls, and the cached pages that only they used", "stored:prune")
    prune.add_argument(
        "--keep",
        required=True,
        type=checked(values.whole(0, "all")),
        metavar="N",
        help="complete runs to keep of each series",
    )
    for command in (status, report, prune):
        command.add_options(["store"])
        command.add_settings()


def _add_cluster_commands(spidey: Parser) -> None:
    worker = spidey.command("worker", "work on every crawl of the store, until stopped", "cluster:worker")
    worker.add_argument("--idle-exit", metavar="TIME", help="end after this long with no crawl to work on")
    worker.add_options(["header"])

    submit = spidey.command("submit", "queue a crawl for the workers, and print its id", "cluster:submit")
    submit.epilog = 'With - as the URL, it reads "URL [depth] URL [depth] ..." lines and queues a crawl of each URL.'
    _add_crawl_options(submit)

    cancel = spidey.command("cancel", "stop a crawl; its work is kept", "cluster:cancel")
    retry = spidey.command(
        "retry", "queue what failed in a crawl again, and print the id to go on with", "cluster:retry"
    )
    for command in (cancel, retry):
        command.add_argument("id", metavar="ID", help="the crawl's id")
    for command in (worker, cancel, retry):
        command.add_options(["store"])
        command.add_settings()


def _add_serve(spidey: Parser) -> None:
    serve = spidey.command("serve", "check your sites and read your news in a browser", "serve:serve")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", type=checked(values.whole(0)), default=8000, help="0 takes a free one (default: 8000)")
    serve.add_argument("--token", help="what visitors must give; needed beyond loopback (default: SPIDEY_TOKEN)")
    serve.add_argument(
        "--allowed-host",
        action="append",
        default=[],
        type=checked(values.domain),
        metavar="NAME",
        help="another name to answer to",
    )
    serve.add_argument(
        "--allow-private", action="store_true", help="let visitors from beyond loopback request private addresses"
    )
    serve.add_argument(
        "--worker",
        action=argparse.BooleanOptionalAction,
        help="run a worker too (default: on for SQLite, off for MongoDB)",
    )
    serve.add_argument(
        "--poll",
        action=argparse.BooleanOptionalAction,
        help="poll the stored subscriptions too (default: on for SQLite, off for MongoDB)",
    )
    serve.add_feeds_config()
    serve.add_options(["notify", "header", "store", "index"])
    serve.add_settings()
