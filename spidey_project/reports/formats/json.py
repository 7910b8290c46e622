"""report.json: the same bytes for the same options and responses."""

import json
from collections.abc import Iterator, Mapping
from itertools import filterfalse
from typing import Any

from spidey_project.base.errors import SpideyError, describe
from spidey_project.plan.jobs import Page, State
from spidey_project.plan.outcomes import destination, is_spelling
from spidey_project.reports.model import Report

FORMAT = 1

_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def page_entry(page: Page, redirects: Mapping[str, str]) -> dict[str, Any]:
    job, outcome = page
    entry: dict[str, Any] = {"url": job.url, "depth": job.depth, "state": outcome.state.value}
    if outcome.error:
        entry["error"] = outcome.error
    elif outcome.state is not State.READY:
        entry["status"] = outcome.status
    if outcome.location:
        entry["redirect_to"] = outcome.redirect_to
        if destination(job.url, redirects) is None:
            entry["error"] = "redirect-loop"
    return entry


def render(report: Report) -> Iterator[str]:
    """One page or finding a line, so that two reports diff well."""
    yield f'{{"format": {FORMAT},\n "complete": {_to_json(report.crawl.complete)},\n "pages": ['
    for index, page in enumerate(filterfalse(is_spelling, report.view.own_pages())):
        yield f"{',' if index else ''}\n  {_to_json(page_entry(page, report.census.redirects))}"
    yield "],"
    if report.sitemap:
        yield '\n "sitemap": {\n  "orphans": '
        yield from _result(report.sitemap.orphans)
        yield ',\n  "unlisted": '
        yield from _result(report.sitemap.unlisted)
        yield "},"
    yield '\n "results": {'
    for index, name in enumerate(sorted(report.results.by_name)):
        yield f"{',' if index else ''}\n  {_to_json(name)}: "
        try:
            yield from _result(report.results.encoded(name))
        except (TypeError, ValueError) as error:
            problem = f"the result of {name!r} is not JSON ({describe(error)}); define encode and decode"
            raise SpideyError(problem) from error
    yield "}}\n"


def _result(value: Any) -> Iterator[str]:
    if value and isinstance(value, list):
        for index, each in enumerate(value):
            yield f"{',' if index else '['}\n   {_to_json(each)}"
        yield "]"
    elif value and isinstance(value, dict) and not any(isinstance(each, dict | list) for each in value.values()):
        yield ("{\n   " + json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",\n   ", ": "))[1:])
    else:
        yield _to_json(value)
