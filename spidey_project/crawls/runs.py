"""Starting and resuming crawls."""

import hashlib
import json
import os
import secrets
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from spidey_project.base.errors import SIGNED_OUT, UsageError, unknown
from spidey_project.base.files import check_writable, remove_leftovers, user_path
from spidey_project.base.net.urls import host_of
from spidey_project.crawls.credentials import Credentials
from spidey_project.crawls.machine import has_died_here
from spidey_project.notify.targets import Target
from spidey_project.options.config import LINK_CHECKER, OPTIONS, SpideyConfig
from spidey_project.options.settings import UserSettings, bypasses_proxy, uses_proxy
from spidey_project.plan.jobs import OWNER, Crawl, Frontier, Owner, Status
from spidey_project.plan.rounds import Hindsight
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.file_output import FileOutput
from spidey_project.processors.keeping import StoredValues
from spidey_project.processors.registry import BUILTIN, Processors
from spidey_project.processors.results import Results
from spidey_project.store import open_store, sqlite_path, store_flag
from spidey_project.store.base import Store
from spidey_project.store.entries import digest_of
from spidey_project.store.view import CrawlView

# It stands among the variables if the start URLs do go through the proxy.
_NO_BYPASS = "no_proxy"


@dataclass
class Run:
    """One process's hold on one crawl."""

    store: Store
    crawl: Crawl
    config: SpideyConfig
    processors: Processors
    cache: Store | None = None
    credentials: Credentials = field(default_factory=Credentials)
    # Whether it holds the locks of the folders that it writes in.
    has_folders: bool = False
    # Who is told of its news.
    targets: Sequence[Target] = ()
    # Whether every body is downloaded, or none. With None, the readers and processors decide.
    wants_bodies: bool | None = None
    values: StoredValues = field(default_factory=StoredValues)
    started: float = field(default_factory=time.time)
    hindsight: Hindsight = field(default_factory=Hindsight)
    # The exception that stopped the crawl in this process.
    failure: BaseException | None = None

    @property
    def seconds_left(self) -> float | None:
        """How long it may go on under its `time_limit`."""
        if self.config.time_limit is None:
            return None
        return max(0, self.started + self.config.time_limit - time.time())

    @property
    def is_repeatable(self) -> bool:
        """Whether a page's values depend on nothing but its answer. A user's code may, for all that is known."""
        return not self.wants_bodies and all(
            name in BUILTIN and each.is_repeatable for name, each in self.processors.items()
        )

    @property
    def resume_command(self) -> str:
        return f"spidey resume {self.crawl.id}{store_flag(self.config.store)}"

    def view(self) -> CrawlView:
        """The crawl as it stands now."""
        self.crawl = find_crawl(self.store, self.crawl.id)
        return CrawlView(self.store, self.crawl)

    def fold(self) -> Results:
        """Combine what is committed so far. It blocks."""
        view = self.view()
        results = Results.fold(StoredCrawl(self.config, view), self.processors, self.values)
        if self.view().crawl.complete and not view.crawl.complete:
            # Workers finished it during the fold, which may have missed their last pages.
            return self.fold()
        if results.by_name.get(LINK_CHECKER):
            from spidey_project.fixes.advice import advise

            advise(results.by_name[LINK_CHECKER], results.crawl)
        results.crawl.at_hand.clear()
        return results


class Stores(ExitStack):
    """Opens each store once, and closes them all."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[str, Store] = {}

    def __enter__(self) -> Self:
        return self

    def open(self, url: str, *, create: bool = True) -> Store:
        if url not in self._open:
            self._open[url] = open_store(url, create=create)
            self.callback(self._open[url].close)
        return self._open[url]

    def cache(self, option: str | None, store: Store) -> Store | None:
        """The store that the `cache` option names."""
        if option == "off":
            return None
        return self.open(option) if option else store


def find_crawl(store: Store, crawl_id: str) -> Crawl:
    if crawl := store.crawls.get(crawl_id):
        return crawl
    raise UsageError(unknown("crawl", crawl_id, [each.id for each in store.crawls.all()]))


def stored_config(crawl: Crawl) -> SpideyConfig:
    options = {name: value for name, value in crawl.options.items() if name != OWNER}
    return SpideyConfig(**options, crawl_id=crawl.id)


def new_crawl_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def header_digest(store: Store, headers: tuple[str, ...]) -> str | None:
    """Slow to compute, since a header may hold a weak password."""
    lines = (f"{name.lower()}:{value}".encode() for name, _, value in (line.partition(":") for line in headers))
    return ",".join(sorted({hashlib.pbkdf2_hmac("sha256", line, store.salt, 100_000).hex() for line in lines})) or None


def with_folders(config: SpideyConfig, store: Store, *, reports: bool = True) -> SpideyConfig:
    """`config` with its id and folders settled, so that a resume from elsewhere writes to the same ones."""
    crawl_id = config.crawl_id or new_crawl_id()
    earlier = crawl.options if (crawl := store.crawls.get(crawl_id)) else {}
    output_dir = Path(config.output_dir or earlier.get("output_dir") or Path("spidey-out", crawl_id))
    saved_in = earlier.get("target_dir")
    if crawl and crawl.complete and saved_in == str(Path(earlier["output_dir"] or "", "files")):
        # The files lay beside the reports, so they go wherever those are written again.
        saved_in = None
    target_dir = Path(config.target_dir or saved_in or output_dir / "files")
    return with_absolute_outputs(config).replace(
        crawl_id=crawl_id,
        output_dir=user_path(output_dir).absolute() if reports else None,
        target_dir=user_path(target_dir).absolute() if FileOutput.name in config.processors else None,
    )


def with_absolute_outputs(config: SpideyConfig) -> SpideyConfig:
    given = {name: getattr(config, name) for name in ("mirror_dir", "warc")}
    if config.cache and config.cache.startswith("sqlite:///"):
        config = config.replace(cache=f"sqlite:///{sqlite_path(config.cache).absolute()}")
    sources = [os.path.abspath(user_path(path)) for path in config.sources]
    return config.replace(sources=sources, **{name: user_path(path).absolute() for name, path in given.items() if path})


def series_of(config: SpideyConfig, spider: str | None = None) -> str:
    shape = config.result_shape()
    if spider:
        shape[OWNER] = spider
    return hashlib.sha256(json.dumps(shape, sort_keys=True).encode()).hexdigest()[:32]


def site_key(crawl: Crawl) -> str:
    """Give what the series of one site share. Runs that differ in it see other sites, or name findings differently."""
    config = stored_config(crawl)
    standpoint = config.checks_every_link, config.signs_in, config.offline, crawl.owner.spider
    return digest_of(*sorted(config.starts), *standpoint)


def new_crawl(store: Store, config: SpideyConfig, owner: Owner, hosts: list[str] | None = None) -> Crawl:
    """A record that is not stored yet. `hosts` replaces those of the start URLs as the scope."""
    if hosts is None:
        hosts = sorted(set(map(host_of, config.url)))
    return Crawl(
        id=config.crawl_id or new_crawl_id(),
        options=config.to_stored() | {OWNER: list(owner._replace(time_limit=config.time_limit))},
        series=series_of(config, owner.spider),
        created=store.now(),
        frontier=Frontier(hosts=hosts, has_credentials=config.signs_in or owner.has_default_credentials),
        header_digest=header_digest(store, config.header),
    )


def submit(store: Store, wanted: Crawl) -> Crawl:
    """Store a new crawl, or set the same one running again. Raises UsageError if its id is another's."""
    crawl = store.crawls.create(wanted)
    if (crawl.owner.spider, crawl.owner.is_ordinary) != (wanted.owner.spider, wanted.owner.is_ordinary):
        raise UsageError(f"crawl {crawl.id} was started by another spider; to go on, {crawl.resume_advice}")
    if crawl.series != wanted.series and crawl.owner.is_ordinary:
        raise UsageError(f"crawl {crawl.id} was started with other arguments; give the same, or a new crawl id")
    if crawl.series != wanted.series:
        before, now = stored_config(crawl).result_shape(), stored_config(wanted).result_shape()
        names = ", ".join(name for name in OPTIONS if before.get(name) != now.get(name))
        raise _other_options(crawl, names or "cookies or login_url")
    # Links that a visitor chose stay public, whoever goes on with them.
    public_only = crawl.owner.public_only or wanted.owner.public_only
    owner = wanted.owner._replace(
        public_only=public_only, time_limit=crawl.owner.time_limit, resumes=crawl.resumes_when_running
    )
    options = {**wanted.options, OWNER: list(owner)}
    for name in (name for name, spec in OPTIONS.items() if spec.is_fixed):
        if name not in crawl.options:
            # The crawl began before there was such an option, and ends as it began.
            options = {each: value for each, value in options.items() if each != name}
        elif crawl.options[name] != options[name]:
            raise _other_options(crawl, name)
    # A session that has ended can only go on under a new value.
    is_renewed = wanted.header_digest and (crawl.error or "").startswith(SIGNED_OUT)
    if crawl.header_digest != wanted.header_digest and (wanted.header_digest or not crawl.complete) and not is_renewed:
        raise UsageError(f"crawl {crawl.id} was started with other header values; give the same ones again")
    if crawl.complete:
        return crawl
    require_proxy(crawl, wanted.owner.proxy_terms)
    if (folder := crawl.options["target_dir"]) and folder != wanted.options["target_dir"]:
        raise UsageError(f"crawl {crawl.id} has saved files in {folder}; target_dir can't change")
    running = {
        "options": options,
        "header_digest": wanted.header_digest,
        "deadline": wanted.deadline,
        "status": Status.RUNNING,
        "error": None,
    }
    store.crawls.update(crawl.id, only_if=crawl.status, **running)
    return find_crawl(store, crawl.id)


def _other_options(crawl: Crawl, names: str) -> UsageError:
    return UsageError(f"crawl {crawl.id} was started with other options ({names}); give the same, or a new crawl_id")


def with_fixed_options(config: SpideyConfig, crawl: Crawl) -> SpideyConfig:
    """`config` with the crawl's own values for the options that can't change."""
    return config.replace(**{name: crawl.options.get(name) for name, spec in OPTIONS.items() if spec.is_fixed})


def start_here(store: Store, wanted: Crawl) -> Crawl:
    """Submit a crawl that this process will work on. Its options have been through `with_folders`."""
    folders = [wanted.options[name] for name in ("output_dir", "target_dir", "mirror_dir") if wanted.options[name]]
    if warc := wanted.options["warc"]:
        if Path(warc).is_dir():
            raise UsageError(f"warc: {warc} is a folder; name a file, such as site.warc.gz")
        folders.append(Path(warc).parent)
    for folder in folders:
        check_writable(Path(folder))
    crawl = submit(store, wanted)
    reclaim_from_dead(store)
    # A crawl has no exit code until its reports are written, so these include every one that was killed.
    for unreported in (each for each in store.crawls.all() if each.exit_code is None):
        folders += [unreported.options["output_dir"], unreported.options["target_dir"]]
    for folder in set(filter(None, folders)):
        remove_leftovers(Path(folder))
    return crawl


def reclaim_from_dead(store: Store) -> None:
    """Take back the leases of this machine's dead processes at no cost to their pages."""
    dead = list(filter(has_died_here, store.workers.all(live=True) + store.workers.all(live=False)))
    for worker in dead:
        store.jobs.release(worker.id)
        store.workers.remove(worker.id)


def proxy_terms(start_urls: Iterable[str], settings: UserSettings) -> list[str]:
    """Name the variables that send this process's requests through a proxy."""
    if not uses_proxy(settings):
        return []
    from urllib.request import getproxies

    terms = [f"{scheme}_proxy" for scheme in ("http", "https") if scheme in getproxies()]
    return terms if any(map(bypasses_proxy, start_urls)) else [*terms, _NO_BYPASS]


def require_proxy(crawl: Crawl, terms: Sequence[str]) -> None:
    """Raise UsageError if going on under `terms` would send directly what has gone through a proxy."""
    lost = [name for name in crawl.owner.proxy_terms if name not in terms]
    if lost:
        variables = " and ".join(name for name in lost if name != _NO_BYPASS)
        advice = f"set {variables} again" if variables else "take its site out of no_proxy"
        raise UsageError(f"crawl {crawl.id} began behind a proxy, and would now go direct; {advice}")
