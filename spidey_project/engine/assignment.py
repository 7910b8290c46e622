"""A crawl as one worker sees it: how to fetch for it, and what it holds of it."""

from spidey_project.crawls.pruning import cache_user
from spidey_project.crawls.runs import Run, header_digest
from spidey_project.download.good_pages import GoodPages
from spidey_project.download.login.state import Login
from spidey_project.download.page_cache import PageCache
from spidey_project.download.policy import FetchPolicy
from spidey_project.engine.reading import Reading
from spidey_project.engine.unchanged import UnchangedPages
from spidey_project.engine.window import Window
from spidey_project.plan.link_rules import LinkRules
from spidey_project.plan.scope import Scope


class Assignment:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.scope = Scope(run.config, run.crawl.frontier)
        login = _login(run, self.scope)
        self.policy = FetchPolicy(run.config, self.scope, _page_cache(run), GoodPages(run), login, run.crawl.owner)
        self.processors = sorted(run.processors.items(), key=lambda pair: pair[1].has_side_effects)
        self.reading = Reading(run, self.scope)
        self.link_rules = LinkRules(run.config)
        self.window = Window(run.config.concurrency)
        self.unchanged = UnchangedPages(run)
        # Set when a claim got less than it asked for: the round has no more open jobs.
        self.is_drained = False
        # Set once its pause is in the store. If the crawl is running after that, it was resumed.
        self.has_paused = False


def _login(run: Run, scope: Scope) -> Login | None:
    if not (scope.has_credentials or run.config.require_text):
        return None

    return Login(run.config, scope, run.credentials)


def _page_cache(run: Run) -> PageCache | None:
    if run.cache is None:
        return None
    digest = header_digest(run.cache, run.config.header)
    return PageCache(run.cache.cache, cache_user(run.crawl), run.config.user_agent, digest)
