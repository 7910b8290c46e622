"""The findings of `expect_redirects`."""

from collections.abc import Iterator
from urllib.parse import unquote

from spidey_project.plan.jobs import State
from spidey_project.plan.redirects import destination
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.findings import BROKEN, UNVERIFIED, Finding, Referrer, Verdict
from spidey_project.processors.link_judge import Judge

_WRONG = Verdict(BROKEN, "wrong-redirect")
_NOT_CHECKED = Verdict(UNVERIFIED, "not-checked")


def unmet_expectations(crawl: StoredCrawl, judge: Judge) -> Iterator[Finding]:
    """Give a finding for each old URL that does not lead to a working page at its new one."""
    expected = crawl.config.expected_redirects
    if not expected:
        return
    redirects = crawl.view.redirects()
    statuses = {job.url: outcome.status for job, outcome in crawl.view.visits() if outcome.state is not State.READY}
    for old, new in expected.items():
        end = destination(old, redirects)
        verdict = judge.target(old)
        if end is None:
            verdict, what = _WRONG, "redirects in a loop"
        elif end not in statuses and not crawl.complete:
            continue
        elif old not in statuses:
            verdict, what = _NOT_CHECKED, "was not requested"
        elif unquote(end) == unquote(new):
            what = "does, but that page fails"
        elif verdict and verdict.verdict == UNVERIFIED and (end == old or statuses.get(end) is None):
            what = f"could not be followed beyond {end}"
        else:
            verdict = _WRONG._replace(status=statuses.get(end), error=verdict.error if verdict else None)
            what = "does not redirect" if end == old else f"ends at {end}"
        if verdict:
            yield Finding(old, verdict, [Referrer(old, f"should end at {new} and {what}")])
