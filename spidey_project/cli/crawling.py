"""`crawl`, `check` and `resume`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from spidey_project.base.errors import ExitCode, SpideyError, StoreError, UsageError, describe
from spidey_project.base.tuning import tune_collector
from spidey_project.cli.arguments import options_of, settings_of, with_own_config
from spidey_project.crawls.opening import open_run
from spidey_project.crawls.runs import Run, Stores, find_crawl, new_crawl, stored_config
from spidey_project.notify.targets import targets_of
from spidey_project.options.config import AUDIT_DEFAULTS, MIRROR_DEFAULTS, SITE_AUDIT, SpideyConfig
from spidey_project.options.inputs import build_config, given_options
from spidey_project.options.paths import is_path, looks_like_url
from spidey_project.options.settings import UserSettings, check_settings, has_scrapy_settings
from spidey_project.plan.jobs import Owner
from spidey_project.readers.capped.pool import default_processes, started_early
from spidey_project.reports.telling import send_failure
from spidey_project.reports.text import print_error
from spidey_project.store import TEMPORARY_STORE, store_url

_EXPORT_FORMATS = ("jsonl", "jl", "json", "csv", "xml")


def crawl(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    if arguments.export:
        settings["FEEDS"] = _feeds(Path(arguments.export))
    return run_here(config_of(arguments, settings), settings, quiet=arguments.quiet)


def config_of(arguments: Namespace, settings: UserSettings, *, tell: TextIO | None = None) -> SpideyConfig:
    given = options_of(arguments)
    if arguments.takes_paths:
        given = _with_paths_apart(given)
    for word in given.get("url", []):
        if word.startswith((".", "/")) and not word.startswith("//"):
            raise UsageError(f"{word} is no URL; to read it from disk, give --path {word}, or use spidey check")
    _refuse_bare_words(given.get("url", []))
    config = build_config({**arguments.defaults, **given_options(with_own_config(given, arguments, tell), settings)})
    if arguments.defaults is AUDIT_DEFAULTS and SITE_AUDIT not in config.processors:
        config = config.replace(processors=(*config.processors, SITE_AUDIT))
    return config


def mirror(arguments: Namespace) -> int:
    settings, given = settings_of(arguments), options_of(arguments)
    words = given.pop("url", [])
    if words and "://" not in words[-1]:
        if "mirror_dir" not in given:
            given["mirror_dir"] = words.pop()
        elif "://" in words[0]:
            raise UsageError(f"both {words[-1]} and --mirror-dir name the folder for the copy; give one of them")
    _refuse_bare_words(words)
    if words:
        given["url"] = words
    options = {**MIRROR_DEFAULTS, **given_options(with_own_config(given, arguments), settings)}
    if not (options.get("mirror_dir") and (options.get("url") or options.get("targets"))):
        raise UsageError("give a URL and then a folder, as in: spidey mirror https://site.test/ copy")
    return run_here(build_config(options), settings, quiet=arguments.quiet)


def resume(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    given = given_options(options_of(arguments), settings)
    with Stores() as stores:
        stored = find_crawl(stores.open(store_url(given.get("store"), settings), create=False), arguments.id)
    return run_here(stored_config(stored).replace(**given), settings, quiet=arguments.quiet)


def run_here(config: SpideyConfig, settings: UserSettings, *, quiet: bool) -> int:
    with opened_run(config, settings) as run:
        try:
            return see_through(run, settings, "quiet" if quiet else "full")
        except KeyboardInterrupt:
            print_error(f"interrupted; to go on: {run.resume_command}")
            raise


@contextmanager
def opened_run(config: SpideyConfig, settings: UserSettings, *, reports: bool = True) -> Iterator[Run]:
    check_settings(settings)
    parsers = int(settings.get("SPIDEY_PARSERS", default_processes()))
    modules = ["spidey_project.readers.html", *(["spidey_project.engine.folder_reading"] if config.path else [])]
    # What has been imported since the start would be gone through by every parser, and again at the exit.
    tune_collector()
    with started_early(max(1, parsers), *modules), Stores() as stores:
        try:
            run = open_run(stores, config, settings, reports=reports)
        except SpideyError as error:
            if config.notify and error.exit_code is ExitCode.FAILED:
                _tell_of_failed_start(stores, config, settings, error)
            raise
        yield run


def _tell_of_failed_start(stores: Stores, config: SpideyConfig, settings: UserSettings, error: SpideyError) -> None:
    # A store that can't be used remembers nothing, so its failure is told by every run.
    store = stores.open(TEMPORARY_STORE if isinstance(error, StoreError) else store_url(config.store, settings))
    send_failure(store, new_crawl(store, config, Owner()), targets_of(config.notify, store), error)


def see_through(run: Run, settings: UserSettings, summary: str) -> int:
    """Each way of crawling is imported only when it is needed: that is most of a small crawl's time."""
    if not (run.config.url or has_scrapy_settings(settings)):
        from spidey_project.engine.disk_session import check_files

        exit_code = check_files(run, settings, summary)
        if exit_code is not None:
            return exit_code
    from spidey_project.engine.launch import run_to_end
    from spidey_project.spiders.spidey import SpideySpider

    # A helper has none of this process's components or limits.
    defaults = {"SPIDEY_CRAWLERS": 1 if has_scrapy_settings(settings) else default_processes()}
    session = run_to_end(SpideySpider, {**defaults, **settings, "SPIDEY_SUMMARY": summary}, _run=run)
    if session.error and summary == "none":
        raise SpideyError(describe(session.error))
    return session.exit_code


def _refuse_bare_words(words: list[str]) -> None:
    for word in words:
        if word.strip() and not looks_like_url(word):
            raise UsageError(f"{word} is no URL; for a host of that name, write https://{word}")


def _with_paths_apart(given: dict[str, Any]) -> dict[str, Any]:
    """Arguments of either kind take the place of a config file's URLs and paths."""
    arguments = given.get("url", [])
    if not arguments:
        return given
    paths = list(filter(is_path, arguments))
    return given | {"url": [each for each in arguments if each not in paths], "path": paths + given.get("path", [])}


def _feeds(path: Path) -> dict[str, Any]:
    if path.suffix[1:] not in _EXPORT_FORMATS:
        raise UsageError(f"-O: expected a file that ends in one of {', '.join(_EXPORT_FORMATS)}")
    return {str(path): {"format": path.suffix[1:], "overwrite": True}}
