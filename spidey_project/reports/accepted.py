"""The links that someone has accepted on the web page, each with a note. They hold for every run of the site."""

from spidey_project.crawls.runs import site_key
from spidey_project.plan.jobs import Crawl
from spidey_project.reports.model import Report
from spidey_project.store.base import Store, overwrite
from spidey_project.store.entries import digest_of

LONGEST_NOTE = 500


def _prefix(crawl: Crawl) -> str:
    return f"accepted/{site_key(crawl)}/"


def accepted_links(store: Store, crawl: Crawl) -> dict[str, str]:
    """Give the note for each URL."""
    return dict(sorted((each["url"], each["note"]) for each in store.records.all(_prefix(crawl)).values()))


def set_accepted(store: Store, crawl: Crawl, url: str, note: str | None) -> None:
    """None takes the acceptance back."""
    overwrite(store.records, _prefix(crawl) + digest_of(url), None if note is None else {"url": url, "note": note})


def apply_accepted(report: Report) -> None:
    """Take them out of the findings, as a baseline does."""
    acceptance = report.acceptance
    acceptance.notes = accepted_links(report.view.store, report.crawl)
    acceptance.noted_broken = [finding.url for finding in report.broken if finding.url in acceptance.notes]
    found = [finding.url for finding in report.findings if finding.url in acceptance.notes]
    if found:
        acceptance.urls = list(dict.fromkeys(acceptance.urls + found))
        report.findings = [finding for finding in report.findings if finding.url not in acceptance.notes]
