"""Whether a crawl's start URLs led anywhere."""

from collections.abc import Iterator
from typing import NamedTuple

from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import FORWARDS_TO, MAX_HOPS, SIGNS, Outcome, Page, State, place_of
from spidey_project.plan.outcomes import destination, is_page, is_walled
from spidey_project.processors.findings import is_accepted, judge
from spidey_project.readers.documents import Sign
from spidey_project.store.view import CrawlView


class StartPage(NamedTuple):
    url: str
    content_type: str | None
    signs: list[str]
    # Where a refresh takes its visitor within seconds.
    forwards_to: str


def crawl_error(config: SpideyConfig, view: CrawlView) -> str | None:
    """Why the crawl failed, if it was stopped by an error or no start URL led to a page."""
    if view.crawl.error or not view.crawl.complete:
        return view.crawl.error
    problems = start_problems(config, view)
    if not problems or len(problems) < len(config.url[: config.max_pages]):
        return None
    url, problem = next(iter(problems.items()))
    if len(problems) == 1:
        return f"{url} {problem}"
    return f"no start URL led to a page: {url} {problem}"


def start_problems(config: SpideyConfig, view: CrawlView) -> dict[str, str]:
    """What went wrong with each start URL that did not lead to a page."""
    pages = start_pages(config, view)
    # With no depth to crawl, the start URLs are a list to check, and so are their targets.
    is_list = config.max_depth == 0 and config.check_external
    problems = {}
    for url, final, page in _destinations(config, view):
        if final is None:
            problems[url] = "redirects in a loop, or more than 20 times"
        elif page is None and final != url:
            if not is_list:
                problems[url] = f"redirects to {final}, which is out of scope; start from there to crawl it"
        elif url in pages:
            shown = shown_page(view, pages[url])
            if shown.url != url and _is_failed_login(config, view, shown):
                problems[url] = f"redirects to the password form at {shown.url}, so the login did not work"
        elif page and (problem := problem_of(page.outcome)):
            verdict = judge(page.outcome)
            if not (is_list and verdict and is_accepted(final, verdict, config)):
                problems[url] = problem if final == url else f"redirects to {final}, which {problem}"
    return problems


def start_pages(config: SpideyConfig, view: CrawlView) -> dict[str, StartPage]:
    """The page that each start URL led to, for those that led to one."""
    return {url: _described(view, page) for url, _, page in _destinations(config, view) if page and _is_good(page)}


def start_files(config: SpideyConfig, view: CrawlView) -> list[StartPage]:
    """The files that were named one by one, and the index of each folder."""
    pages = (view.visit(f"{given}index.html" if given.endswith("/") else given) for given in config.path)
    return [_described(view, page) for page in pages if page and _is_good(page)]


def shown_page(view: CrawlView, start: StartPage) -> StartPage:
    """The page on which a visitor ends up, as far as the crawl has followed the start page's refreshes."""
    shown, url = start, start.forwards_to
    for _ in range(MAX_HOPS):
        page = view.visit(url) if url else None
        if page is None or page.job.external:
            break
        url = page.outcome.redirect_to
        if _is_good(page):
            shown = _described(view, page)
            url = shown.forwards_to
    return shown


def _is_good(page: Page) -> bool:
    return is_page(page.outcome)


def _described(view: CrawlView, page: Page) -> StartPage:
    def lines(name: str) -> list[str]:
        return dict(view.lines(name, page.job.place, page.job.place + 1)).get(page.job.place, [])

    return StartPage(page.job.url, page.outcome.content_type, lines(SIGNS), "".join(lines(FORWARDS_TO)))


def _destinations(config: SpideyConfig, view: CrawlView) -> Iterator[tuple[str, str | None, Page | None]]:
    """Each start URL, where its redirects end, and the page there if the crawl has one."""
    pages = {page.job.url: page for page in view.pages(0, place_of(len(config.url))) if page.job.depth == 0}
    redirects = {url: page.outcome.redirect_to for url, page in pages.items() if page.outcome.location}
    for url in config.url[: config.max_pages]:
        final = destination(url, redirects)
        yield url, final, pages.get(final or "")


def _is_failed_login(config: SpideyConfig, view: CrawlView, page: StartPage) -> bool:
    return config.checks_every_link and view.crawl.frontier.has_credentials and Sign.LOGIN_FORM in page.signs


def problem_of(outcome: Outcome) -> str | None:
    if outcome.error:
        verb = "is blocked" if outcome.state is State.BLOCKED else "failed"
        return f"{verb}: {outcome.error} ({outcome.detail})"
    if outcome.state is State.READY or is_page(outcome):
        return None
    if is_walled(outcome):
        return f"answered {outcome.status} ({outcome.detail}); let Spidey through it, or give --header its cookie"
    return f"answered {outcome.status}"
