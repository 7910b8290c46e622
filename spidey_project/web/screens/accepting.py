"""Accepting a finding with a note, and taking that back."""

from fastapi import APIRouter, HTTPException, Response

from spidey_project.reports.accepted import LONGEST_NOTE, accepted_links, set_accepted
from spidey_project.web.rendering import Form, crawl_path, own_path, see_other
from spidey_project.web.service import Served

router = APIRouter()


@router.post("/crawls/{crawl_id}/accept")
def accept(crawl_id: str, url: str, service: Served, fields: Form) -> Response:
    crawl, note = service.crawl(crawl_id), " ".join(fields.get("note", "").split())
    if len(note) > LONGEST_NOTE:
        raise HTTPException(422, f"A note may have {LONGEST_NOTE} characters.")
    findings = service.reporter.findings(crawl)
    if findings and url not in findings.by_url and url not in findings.accepted:
        raise HTTPException(404, "This crawl has no finding for that link.")
    # Another tab may have given a note meanwhile.
    set_accepted(service.store, crawl, url, note or accepted_links(service.store, crawl).get(url, ""))
    return see_other(own_path(fields.get("back", crawl_path(crawl.id))) + "#findings")


@router.post("/crawls/{crawl_id}/unaccept")
def take_back(crawl_id: str, url: str, service: Served) -> Response:
    set_accepted(service.store, service.crawl(crawl_id), url, None)
    return see_other(crawl_path(crawl_id) + "#findings")
