"""What a client does to crawls that workers run."""

import time
from dataclasses import replace

from spidey_project.base.errors import UsageError
from spidey_project.base.files import user_path
from spidey_project.crawls.runs import find_crawl, new_crawl, stored_config, submit, with_absolute_outputs
from spidey_project.crawls.warnings import CrawlWarning, forget_outage, note_warning
from spidey_project.options.baseline_file import with_baseline
from spidey_project.options.config import SpideyConfig
from spidey_project.options.stop_words import with_stop_words
from spidey_project.plan.jobs import OWNER, Crawl, Owner, Sharing, Status
from spidey_project.store.base import Store

_POLL_SECONDS = 0.1


def submit_for_workers(store: Store, config: SpideyConfig, *, public_only: bool = False) -> Crawl:
    if config.notify:
        raise UsageError("notify: its URL is never stored, so no worker can use it; see `spidey watch add`")
    submitted = submit(store, crawl_for_workers(store, config, public_only=public_only))
    forget_outage(store, submitted.id)
    return submitted


def crawl_for_workers(store: Store, config: SpideyConfig, *, public_only: bool = False) -> Crawl:
    """A record that is not stored yet. Raises UsageError if no worker could run it."""
    if config.path:
        raise UsageError("path: workers read no files; check a folder with `spidey check`")
    _refuse_login(config)
    if config.cache not in (None, "off"):
        raise UsageError("cache: workers use their store's cache, so a submitted crawl can only turn it off")
    config = with_stop_words(config)
    earlier = store.crawls.get(config.crawl_id) if config.crawl_id else None
    folders = {
        name: user_path(given).absolute() if (given := getattr(config, name)) else earlier and earlier.options[name]
        for name in ("output_dir", "target_dir")
    }
    config = with_absolute_outputs(with_baseline(config)).replace(**folders)
    crawl = new_crawl(store, config, Owner(public_only=public_only))
    deadline = None if config.time_limit is None else crawl.created + config.time_limit
    return replace(crawl, deadline=deadline)


def _refuse_login(config: SpideyConfig) -> None:
    """Whoever may submit a crawl must not get at a worker's or a server's files and environment."""
    if config.signs_in:
        raise UsageError("cookies, login_url: a login is never stored, so no worker can use it; run `spidey check`")


def cancel(store: Store, crawl_id: str) -> None:
    """Its work is kept, so it can still be reported and resumed."""
    crawl = find_crawl(store, crawl_id)
    if crawl.complete:
        raise UsageError(f"crawl {crawl_id} is already complete")
    store.crawls.update(crawl_id, only_if=crawl.status, status=Status.CANCELLED, error=None)


def resume(store: Store, crawl_id: str, *, public_only: bool) -> None:
    """Queue an unfinished crawl for the workers, whoever started it."""
    crawl = find_crawl(store, crawl_id)
    if crawl.complete:
        return
    if crawl.owner.sharing is Sharing.PRIVATE:
        raise UsageError(f"crawl {crawl_id} needs its own files, login, exports, proxy or code; {crawl.resume_advice}")
    forget_outage(store, crawl_id)
    public_only = public_only or crawl.owner.public_only
    owner = Owner(public_only=public_only, time_limit=crawl.owner.time_limit, resumes=crawl.resumes_when_running)
    options = {**crawl.options, OWNER: list(owner)}
    store.crawls.update(
        crawl_id, only_if=crawl.status, status=Status.RUNNING, error=None, deadline=None, options=options
    )


def retry(store: Store, crawl_id: str) -> Crawl:
    """A new crawl that takes over every page of this one that did not fail."""
    earlier = find_crawl(store, crawl_id)
    if earlier.status is Status.RUNNING:
        raise UsageError(f"crawl {crawl_id} is still running; wait for it or cancel it first")
    if earlier.owner.spider:
        raise UsageError(f"crawl {crawl_id} needs the spider {earlier.owner.spider}, which no worker runs")
    if earlier.options.get("path"):
        raise UsageError(f"crawl {crawl_id} checks files, which no worker reads; run the check again")
    _refuse_login(stored_config(earlier))
    if earlier.owner.proxy_terms:
        raise UsageError(f"crawl {crawl_id} ran behind a proxy, which a worker may lack; run it again")
    config = stored_config(earlier).replace(crawl_id=None, output_dir=None)
    crawl = new_crawl(store, config, Owner(public_only=earlier.owner.public_only))
    return store.crawls.create(replace(crawl, header_digest=earlier.header_digest, retry_of=earlier.id))


def pause_for(store: Store, crawl: Crawl, cause: CrawlWarning) -> None:
    """The cause is stored first, so that whoever waits for the crawl finds it."""
    if _runs_unbroken_since(store, crawl):
        note_warning(store, crawl.id, cause)
        store.crawls.update(crawl.id, only_if=Status.RUNNING, status=Status.PAUSED)


def fail(store: Store, crawl: Crawl, error: str) -> None:
    if _runs_unbroken_since(store, crawl):
        store.crawls.update(crawl.id, only_if=Status.RUNNING, status=Status.FAILED, error=error)


def _runs_unbroken_since(store: Store, earlier: Crawl) -> bool:
    """Whether it runs with no stop since it was read. What went wrong before a resume must not undo that."""
    crawl = store.crawls.get(earlier.id)
    return crawl is not None and crawl.status is Status.RUNNING and crawl.owner.resumes == earlier.owner.resumes


def pause_if_due(store: Store, crawl: Crawl) -> bool:
    if is_due := crawl.deadline is not None and store.now() >= crawl.deadline:
        store.crawls.update(crawl.id, only_if=Status.RUNNING, status=Status.PAUSED)
    return is_due


def wait_for(store: Store, crawl_id: str) -> None:
    while (crawl := find_crawl(store, crawl_id)).status is Status.RUNNING:
        pause_if_due(store, crawl)
        time.sleep(_POLL_SECONDS)
