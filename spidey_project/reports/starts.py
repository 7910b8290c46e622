"""Whether a crawl's start URLs led anywhere."""

from spidey_project.net.responses import is_success
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Outcome, State, place_of
from spidey_project.plan.redirects import destination
from spidey_project.store.view import CrawlView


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
    end = place_of(len(config.url))
    outcomes = {job.url: outcome for job, outcome in view.pages(0, end) if job.depth == 0}
    redirects = {url: outcome.redirect_to for url, outcome in outcomes.items() if outcome.location}
    problems = {}
    for url in config.url[: config.max_pages]:
        final = destination(url, redirects)
        if final is None:
            problems[url] = "redirects in a loop, or more than 20 times"
        elif final not in outcomes and final != url:
            problems[url] = f"redirects to {final}, which is out of scope; start from there to crawl it"
        elif problem := _problem(outcomes.get(final, Outcome())):
            problems[url] = problem if final == url else f"redirects to {final}, which {problem}"
    return problems


def _problem(outcome: Outcome) -> str | None:
    if outcome.error:
        verb = "is blocked" if outcome.state is State.BLOCKED else "failed"
        return f"{verb}: {outcome.error} ({outcome.detail})"
    if outcome.state is State.READY or is_success(outcome.status):
        return None
    return f"answered {outcome.status}"
