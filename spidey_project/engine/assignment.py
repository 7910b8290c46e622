"""A crawl as one worker sees it: how to fetch for it, and what it holds of it."""

import pickle
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import cached_property, reduce
from operator import or_

from spidey_project.base.net.responses import ContentType
from spidey_project.crawls.pruning import cache_user
from spidey_project.crawls.runs import Run, header_digest
from spidey_project.download.good_pages import GoodPages
from spidey_project.download.login.state import Login
from spidey_project.download.page_cache import PageCache
from spidey_project.download.policy import FetchPolicy
from spidey_project.engine.folder_reading import Terms
from spidey_project.engine.unchanged import UnchangedPages
from spidey_project.engine.window import Window
from spidey_project.folders.disk import OTHER_TYPE, TYPES
from spidey_project.plan.reading import Reading
from spidey_project.plan.scope import Scope
from spidey_project.processors.registry import BUILTIN
from spidey_project.readers.documents import Part


class Assignment:
    def __init__(self, run: Run) -> None:
        config, user = run.config, cache_user(run.crawl)
        self.run = run
        self.first_seen = run.crawl
        self.scope = Scope(config, run.crawl.frontier)
        login = (
            Login(config, self.scope, run.credentials) if self.scope.has_credentials or config.require_text else None
        )
        cache = None
        if run.cache:
            cache = PageCache(run.cache.cache, user, config.user_agent, header_digest(run.cache, config.header))
        self.policy = FetchPolicy(config, self.scope, cache, GoodPages(run), login, run.crawl.owner)
        # Those that processors keep stay with the crawl, wherever its pages are cached.
        self.bodies = PageCache(run.store.cache, user, None, None)
        self.processors = sorted(run.processors.items(), key=lambda pair: pair[1].has_side_effects)
        self.sees_redirects = any(each.sees_redirects for each in run.processors.values())
        parts = reduce(or_, (each.document_parts for each in run.processors.values()), Part.NONE)
        self.reading = Reading(config, self.scope, parts, self._is_wanted)
        self.window = Window(config.concurrency, is_on_disk=not config.url and run.is_repeatable)
        self.unchanged = UnchangedPages(run)
        # Set when a claim got less than it asked for: the round has no more open jobs.
        self.is_drained = False

    def is_current(self, running: Iterable[Run]) -> bool:
        """Whether its crawl still runs, on the same terms and with no stop in between."""
        return any(run is self.run for run in running) and self.run.crawl.owner.resumes == self.first_seen.owner.resumes

    @cached_property
    def folder_terms(self) -> bytes:
        """What a parser process needs to read the crawl's files."""
        types = {each for each in (*TYPES.values(), OTHER_TYPE) if self._is_wanted(ContentType.parse(each))}
        return pickle.dumps(Terms(self.run.config, self.reading.parts, types, self.run.is_repeatable))

    def guard_for(self, processor: str) -> AbstractAsyncContextManager[None]:
        """A user's processor may wait for anything, and must not hold up a stop."""
        return nullcontext() if processor in BUILTIN else self.policy.halt.guard()

    def _is_wanted(self, content_type: ContentType) -> bool:
        return self.run.wants_bodies or any(each.wants_body(content_type) for each in self.run.processors.values())
