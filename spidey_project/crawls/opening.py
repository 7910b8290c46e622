"""From a config to a Run that this process works on."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from spidey_project.base.errors import ClashError, OutputError, SpideyError, StoreError, UsageError, require
from spidey_project.base.files import user_path
from spidey_project.base.own_files import locked
from spidey_project.crawls.credentials import Credentials, load_credentials
from spidey_project.crawls.holds import busy, holding
from spidey_project.crawls.report_folder import ReportFolder
from spidey_project.crawls.runs import (
    Run,
    Stores,
    find_crawl,
    new_crawl,
    proxy_terms,
    site_key,
    start_here,
    stored_config,
    with_fixed_options,
    with_folders,
)
from spidey_project.folders.listing import check_paths, check_sources
from spidey_project.notify.targets import targets_of
from spidey_project.options.baseline_file import with_baseline
from spidey_project.options.config import LINK_CHECKER, MIRROR, WARC, SpideyConfig, parse_option
from spidey_project.options.settings import (
    UserSettings,
    check_settings,
    depends_on_process,
    dict_setting,
    lease_seconds,
    setting,
)
from spidey_project.options.stop_words import with_stop_words
from spidey_project.plan.jobs import Crawl, Owner, Sharing
from spidey_project.plan.unsafe import has_credentials
from spidey_project.processors.registry import load_processors
from spidey_project.store import is_server, store_url
from spidey_project.store.base import Store


def open_run(
    stores: Stores,
    config: SpideyConfig,
    settings: UserSettings,
    *,
    reports: bool = True,
    hosts: list[str] | None = None,
    spider: str | None = None,
) -> Run:
    """Create or resume the crawl. Raises SpideyError, before any request, if it can't run.

    `spider` names the one that runs it, if that has a `parse` of its own.
    """
    try:
        with ExitStack() as locks:
            run = _open(stores, locks, config, settings, reports, hosts, spider)
            stores.enter_context(locks.pop_all())
    except (StoreError, OutputError) as error:
        if config.output_dir and user_path(config.output_dir).is_dir():
            # As on a full disk. The last run's files must not pass for this one's.
            leave_word(user_path(config.output_dir), config.crawl_id, error)
        raise
    return run


def leave_word(folder: Path, crawl_id: str | None, error: SpideyError) -> None:
    """Write the short run.json of a run that could not begin, unless another run has the folder."""
    with suppress(OutputError), locked([folder]):
        ReportFolder(folder).fail(None, crawl_id, error)


def _open(
    stores: Stores,
    locks: ExitStack,
    config: SpideyConfig,
    settings: UserSettings,
    reports: bool,
    hosts: list[str] | None,
    spider: str | None,
) -> Run:
    check_settings(settings)
    config = with_baseline(config)
    config = with_stop_words(config)
    check_paths(config)
    check_sources(config.sources)
    custom = setting(settings, "SPIDEY_PROCESSORS")
    # A misspelt name should leave no store behind.
    load_processors(config, custom)
    require_extras(config)
    url = store_url(config.store, settings)
    store = stores.open(url)
    cache = stores.cache(config.cache, store)
    config = with_folders(_with_index(config.replace(store=url), settings), store, reports=reports)
    # The reports of a crawl on a server may be written on any machine, so its files go by way of the store.
    processors = load_processors(config.replace(target_dir=None) if is_server(url) else config, custom)
    credentials = _credentials(store, config)
    if config.cookies and config.cookies != "-":
        config = config.replace(cookies=user_path(config.cookies).absolute())
    is_private = spider or config.path or config.signs_in or depends_on_process(settings)
    sharing = Sharing.PRIVATE if is_private else Sharing.OPEN
    owner = Owner(
        sharing,
        spider,
        proxy_terms(config.url, settings),
        has_default_credentials=has_credentials(dict_setting(settings, "DEFAULT_REQUEST_HEADERS")),
    )
    targets = targets_of(config.notify, store)
    wanted = new_crawl(store, config, owner, hosts)
    locks.enter_context(_alone(store, wanted, [config.output_dir, config.mirror_dir], settings))
    crawl = start_here(store, wanted)
    config = with_fixed_options(config, crawl)
    return Run(store, crawl, config, processors, cache, credentials, has_folders=True, targets=targets)


@contextmanager
def _alone(store: Store, crawl: Crawl, folders: list[str | None], settings: UserSettings) -> Iterator[None]:
    """Keep other runs off the site and out of the folders. Another process may join the same crawl."""
    with ExitStack() as held:
        other = None
        # What a spider of a user's crawls may depend on arguments that the store does not know.
        if not crawl.owner.spider:
            other = held.enter_context(holding(store, site_key(crawl), lease_seconds(settings), crawl.id))
        if other and other.crawl != crawl.id:
            raise busy(other)
        try:
            held.enter_context(locked(folders))
        except ClashError as clash:
            raise busy(other) if other else clash from None
        yield


def open_for_report(store: Store, crawl_id: str, given: Mapping[str, Any], settings: UserSettings) -> Run:
    """A stored crawl, to be reported and not changed. `given` are the options that say where to."""
    crawl = find_crawl(store, crawl_id)
    if crawl.owner.is_ordinary:
        raise UsageError(f"crawl {crawl_id} has no reports; for its items, {crawl.resume_advice} and -O FILE")
    config = stored_config(crawl)
    if given.get("sources") and not config.checks_every_link:
        raise UsageError(f"sources: crawl {crawl_id} ran without {LINK_CHECKER}, so it does not know its links' places")
    check_sources(parse_option("sources", given.get("sources")))
    for option, processor in (("mirror_dir", MIRROR), ("warc", WARC)):
        if given.get(option) and processor not in config.processor_names:
            raise UsageError(f"{option}: crawl {crawl_id} ran without {processor}; crawl again, perhaps with --offline")
        if _is_taken_over(store, crawl, option):
            config = config.replace(processors=config.processor_names, **{option: None})
    config = with_folders(_with_index(config.replace(**{"target_dir": None, **given}), settings), store)
    return Run(store, crawl, with_baseline(config), load_processors(config, setting(settings, "SPIDEY_PROCESSORS")))


def _is_taken_over(store: Store, crawl: Crawl, option: str) -> bool:
    """Whether a later crawl writes to the place that this option names. Its files must not be put back to old ones."""
    place = crawl.options.get(option)
    if not place:
        return False
    return any(each.created > crawl.created and each.options.get(option) == place for each in store.crawls.all())


def require_extras(config: SpideyConfig) -> None:
    """Raises SpideyError, with the command that installs what this process lacks for the crawl."""
    if config.render:
        require("playwright", extra="render", purpose="--render")


def _credentials(store: Store, config: SpideyConfig) -> Credentials:
    """A complete crawl makes no request, so it needs none."""
    earlier = store.crawls.get(config.crawl_id or "")
    return Credentials() if earlier and earlier.complete else load_credentials(config)


def _with_index(config: SpideyConfig, settings: UserSettings) -> SpideyConfig:
    return config.replace(index=config.index or setting(settings, "SPIDEY_INDEX"))
