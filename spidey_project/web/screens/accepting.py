"""Accepting a finding with a note, and taking that back."""

from fastapi import APIRouter, HTTPException, Response

from spidey_project.plan.jobs import Crawl
from spidey_project.reports.accepted import LONGEST_NOTE, set_accepted
from spidey_project.web.history import crawls_by_series
from spidey_project.web.rendering import Form, crawl_path, see_other
from spidey_project.web.service import Served, Service

router = APIRouter()


@router.post("/crawls/{crawl_id}/accept")
def accept(crawl_id: str, url: str, service: Served, fields: Form) -> Response:
    crawl, note = service.crawl(crawl_id), " ".join(fields.get("note", "").split())
    if len(note) > LONGEST_NOTE:
        raise HTTPException(422, f"A note may have {LONGEST_NOTE} characters.")
    findings = service.reporter.findings(crawl)
    if findings and url not in findings.by_url and url not in findings.accepted:
        raise HTTPException(404, "This crawl has no finding for that link.")
    return _set(service, crawl, url, note)


@router.post("/crawls/{crawl_id}/unaccept")
def take_back(crawl_id: str, url: str, service: Served) -> Response:
    return _set(service, service.crawl(crawl_id), url, None)


def _set(service: Service, crawl: Crawl, url: str, note: str | None) -> Response:
    set_accepted(service.store, crawl, url, note)
    # The lists count the latest run anew. Earlier ones keep their counts until someone opens them.
    complete = [each for each in crawls_by_series(service).get(crawl.series, []) if each.complete]
    for each in complete[:1]:
        service.reporter.renew_headline(each)
    return see_other(crawl_path(crawl.id) + "#findings")
