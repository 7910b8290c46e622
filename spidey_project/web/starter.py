"""Starting crawls for visitors, who must not get at the server's files, stores or secrets."""

import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spidey_project.base.errors import MissingExtraError, UsageError
from spidey_project.base.net.urls import host_of, is_private_host
from spidey_project.crawls import control
from spidey_project.crawls.opening import require_extras
from spidey_project.crawls.runs import new_crawl_id, stored_config
from spidey_project.options.baseline_file import read_baseline
from spidey_project.options.config import SpideyConfig
from spidey_project.options.inputs import with_targets
from spidey_project.options.settings import UserSettings, setting
from spidey_project.options.stop_words import parse_stop_words
from spidey_project.plan.jobs import Crawl, Sharing, Status
from spidey_project.processors.registry import load_processors
from spidey_project.store.base import Store
from spidey_project.web.limits import check_sizes

# They would let a visitor read or write the server's files, or point it at another database.
SERVER_OPTIONS = (
    "config",
    "targets",
    "path",
    "root_dir",
    "sources",
    "store",
    "cache",
    "index",
    "output_dir",
    "target_dir",
    "warc",
    "mirror_dir",
    "expect_redirects",
    "baseline",
    "notify",
)
# The same form, posted again within this time, is a double click.
_DOUBLE_CLICK_SECONDS = 10


def _output_dir(crawl_id: str) -> Path:
    return Path("spidey-out", "web", crawl_id).absolute()


def is_from_here(crawl: Crawl) -> bool:
    return bool(crawl.options["output_dir"] == str(_output_dir(crawl.id)))


def why_not_repeatable(crawl: Crawl) -> str | None:
    if crawl.options.get("path"):
        return "it checks files, and this page reads none"
    if crawl.has_credentials:
        return "it needs a login or header values, which are never stored"
    if crawl.owner.sharing is Sharing.PRIVATE:
        return "it needs the exports, proxy or code of the process that ran it"
    return None


def repeatable_options(crawl: Crawl) -> dict[str, Any]:
    """Give the options that a visitor would send to run this crawl again. Raises UsageError."""
    reason = why_not_repeatable(crawl)
    if reason:
        raise UsageError(f"This crawl can't be repeated from here: {reason}.")
    config = stored_config(crawl)
    options = {name: value for name, value in config.to_stored().items() if name not in SERVER_OPTIONS}
    options |= {"processors": config.processor_names, "update_baseline": False}
    if config.fail_on == "new":
        # Otherwise a visitor's run would take the news that the night's is to mail.
        options["fail_on"] = "broken"
    if config.cache == "off":
        options["cache"] = "off"
    return options | {"time_limit": time_limit_of(crawl)}


def readable_baseline(crawl: Crawl) -> str | None:
    """Give the path of its baseline if this machine has that. It comes from the store, and never from a visitor."""
    path: str | None = crawl.options.get("baseline")
    try:
        if path:
            read_baseline(Path(path), may_be_missing=False)
    except UsageError:
        return None
    return path


def time_limit_of(crawl: Crawl) -> float | None:
    """Release 0.2.0 kept only the deadline."""
    if crawl.owner.time_limit is None and crawl.deadline is not None:
        return max(0, round(crawl.deadline - crawl.created, 3))
    return crawl.owner.time_limit


def _refuse_private(config: SpideyConfig) -> None:
    """Say at once what can be told without a name server. The worker checks every address that it connects to."""
    advice = "a server that others can reach requests no private address, unless `spidey serve` has --allow-private"
    if config.allow_private:
        raise UsageError(f"allow_private: {advice}")
    for url in config.url:
        if is_private_host(host_of(url)):
            raise UsageError(f"url: {host_of(url)} is private, and {advice}")


class Starter:
    def __init__(
        self, store: Store, settings: UserSettings, headers: tuple[str, ...] | None, *, public_only: bool
    ) -> None:
        """`headers` are the local worker's values, if there is a local worker."""
        self._store = store
        self._settings = settings
        self._headers = headers
        self._public_only = public_only
        self._lock = threading.Lock()
        # When each form and config was last posted, and the crawl that it started.
        self._posted: dict[tuple[str, SpideyConfig], tuple[float, Crawl]] = {}

    def config_of(self, options: Mapping[str, Any]) -> SpideyConfig:
        """Raises UsageError, whose message begins with the option's name where one is to blame."""
        for name in SERVER_OPTIONS:
            if options.get(name) is not None and (name, options[name]) != ("cache", "off"):
                raise UsageError(f"{name}: an option that names a path or a store can't be set from here")
        check_sizes(options)
        config = with_targets(SpideyConfig(**options))
        parse_stop_words(config.stop_words)
        load_processors(config, setting(self._settings, "SPIDEY_PROCESSORS"))
        if self._public_only:
            _refuse_private(config)
        if self._headers is not None:
            self._check_local_worker(config, self._headers)
        return config

    def start(self, config: SpideyConfig) -> Crawl:
        """`config` has come from `config_of`."""
        crawl_id = config.crawl_id or new_crawl_id()
        config = config.replace(crawl_id=crawl_id, output_dir=_output_dir(crawl_id))
        return control.submit_for_workers(self._store, config, public_only=self._public_only)

    def start_once(self, config: SpideyConfig, form_id: str) -> Crawl:
        """Give the crawl that this form has just started, or the same one if it is running, or else a new one."""
        with self._lock:
            now = time.monotonic()
            self._posted = {key: each for key, each in self._posted.items() if now - each[0] < _DOUBLE_CLICK_SECONDS}
            key = (form_id, config)
            if key not in self._posted:
                self._posted[key] = (now, self._running(config) or self.start(config))
            return self._posted[key][1]

    def _running(self, config: SpideyConfig) -> Crawl | None:
        for crawl in self._store.crawls.all(Status.RUNNING):
            own = stored_config(crawl).replace(crawl_id=None, output_dir=None, time_limit=time_limit_of(crawl))
            if is_from_here(crawl) and own == config:
                return crawl
        return None

    def _check_local_worker(self, config: SpideyConfig, headers: tuple[str, ...]) -> None:
        if not set(config.header) <= set(headers):
            raise UsageError("header: a header or password is never stored, so give it to `spidey serve --header` too")
        try:
            require_extras(config)
        except MissingExtraError as error:
            raise UsageError(f"render: {error}") from None
