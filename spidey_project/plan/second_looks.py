"""The URLs that are asked for last, and for their status alone, since a link's verdict hangs on them."""

from collections.abc import Iterator

from spidey_project.plan.jobs import WITH_COOKIES, Page, State
from spidey_project.plan.ledger import Ledger, Mention
from spidey_project.plan.redirects import destination


def cookie_looks(ledger: Ledger, end: int) -> Iterator[Mention]:
    """Give a failing URL again for each redirect that leads there with cookies which it was fetched without."""
    sources = [page for page in ledger.pages(0, end, State.REDIRECTED) if _brings_cookies(page)]
    if not sources:
        return
    targets = {outcome.redirect_to for _, outcome in sources}
    parents: dict[str, int | None] = {}
    redirects: dict[str, str] = {}
    failing = set()
    for job, outcome in ledger.pages(0, end):
        if job.url in targets:
            parents[job.url] = job.parent
        # A loop's second walk takes the place of its first.
        redirects.pop(job.url, None)
        if outcome.location:
            redirects[job.url] = outcome.location
        elif (outcome.status or 0) >= 400:
            failing.add(job.url)
    for job, outcome in sources:
        target = outcome.redirect_to
        if parents.get(target, job.place) != job.place and destination(target, redirects) in failing:
            yield Mention(f"{target}{WITH_COOKIES}{job.place}", job.place, job.depth, job.cookies + outcome.cookies)


def _brings_cookies(page: Page) -> bool:
    return bool(page.job.cookies or page.outcome.cookies) and not (page.job.mark or page.job.again)
