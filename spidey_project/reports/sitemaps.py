"""The warnings on sitemaps that could not be read."""

from collections.abc import Iterator

from spidey_project.base.net.urls import without_fragment
from spidey_project.base.wording import counted
from spidey_project.crawls.warnings import CrawlWarning
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import State
from spidey_project.plan.scope import Scope
from spidey_project.plan.sitemaps import MOST_SITEMAP_LEVELS, may_read, named_sitemaps
from spidey_project.processors.sitemaps import SitemapFile, sitemap_files
from spidey_project.readers.sitemap import ROBOTS_TXT
from spidey_project.reports.starts import problem_of
from spidey_project.store.view import CrawlView


def sitemap_warnings(config: SpideyConfig, view: CrawlView) -> Iterator[CrawlWarning]:
    """Tell of each way in which pages that a sitemap lists may have been missed."""
    if not view.crawl.complete:
        return
    scope = Scope(config, view.crawl.frontier)
    named = dict.fromkeys(named_sitemaps(config))
    tried = set()
    problems = {}
    for file in sitemap_files(view):
        url = file.job.address
        tried.add(url)
        if file.content:
            named |= dict.fromkeys(without_fragment(each.url) for each in file.content.sitemaps)
        problem = _problem(file, scope)
        is_only_a_guess = url not in named and not config.needs_sitemap and _is_absent(file)
        if problem and not (url.endswith(ROBOTS_TXT) or is_only_a_guess):
            problems[url] = problem
    for url in named:
        if url not in tried and not scope.excludes(url):
            problems[url] = _why_not_tried(url, config, scope)
    if problems:
        url, problem = next(iter(problems.items()))
        others = f" ({counted(len(problems) - 1, 'other sitemap')} too)" if len(problems) > 1 else ""
        message = f"the sitemap {url} {problem}{others}, so pages may be missed; see --sitemap and --remap"
        yield CrawlWarning("sitemap-not-read", message)


def _is_absent(file: SitemapFile) -> bool:
    """Whether the site has no sitemap there, as opposed to one that failed."""
    if file.content:
        return False
    return file.outcome.state is State.BLOCKED or (file.outcome.status or 500) < 500


def _problem(file: SitemapFile, scope: Scope) -> str | None:
    if file.content is None:
        return problem_of(file.outcome) or "is not a sitemap"
    if file.content.problem:
        return f"was not read whole: {file.content.problem}"
    pages = file.content.pages
    if pages and not any(each.valid and scope.has_site(each.url) for each in pages):
        return f"lists only pages of another site, such as {pages[0].url}"
    return None


def _why_not_tried(url: str, config: SpideyConfig, scope: Scope) -> str:
    if may_read(url, config, scope):
        return f"is not a URL, or lies more than {MOST_SITEMAP_LEVELS} sitemaps deep"
    return "is on another site"
