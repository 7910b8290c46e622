"""Between a claimed page and Scrapy's request and response for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response

from spidey_project.base.net.responses import Answer
from spidey_project.download.responses import HEADERS_ONLY, LinkedResponse, RenderedResponse, headers_of
from spidey_project.download.visit import Purpose, Visit, has_visit, visit_of
from spidey_project.engine.page import PageWork
from spidey_project.engine.parsers import Parsers
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.rendered import complete


def request_for(page: PageWork, depth_priority: int, **callbacks: Callable[..., Any]) -> Request:
    job = page.job
    purpose = Purpose.EXTERNAL_LINK if job.external else Purpose.PAGE
    visit = Visit(page.assignment.policy, purpose, job.address, page.wants_body, job.cookies, page, page.share)
    request = visit.request(priority=-job.depth * depth_priority, **callbacks)
    request.meta["depth"] = job.depth
    return request


def page_of(request: Request | None) -> PageWork | None:
    """The page that waits for this request, unless the request is a component's own."""
    page: PageWork | None = visit_of(request).page if request and has_visit(request) else None
    return page


async def read_response(page: PageWork, response: Response, parsers: Parsers, *, may_gain_links: bool) -> None:
    """`may_gain_links` says whether a user's code may add links to the page, which then must be read itself."""
    if page.is_taken_over:
        return
    answer = Answer(response.status, headers_of(response), None if HEADERS_ONLY in response.flags else response.body)
    is_amended = may_gain_links or isinstance(response, LinkedResponse | RenderedResponse)
    await page.read(answer, parsers, partial(_amend, page, response, parsers) if is_amended else None)


async def _amend(page: PageWork, response: Response, parsers: Parsers, document: Document) -> None:
    if isinstance(response, LinkedResponse):
        document.links = "\n".join(response.links)
    if isinstance(response, RenderedResponse):
        served = Document()
        # The lines of the links come from the HTML that was served.
        if document.references or response.rendering.failed:
            content_type = headers_of(response.served).get("content-type", "")
            parts, halt = Part.LINKS | Part.REFERENCES, page.assignment.policy.halt
            served = await parsers.read(response.url, response.served.body, content_type, parts, halt)
        complete(document, served, response.rendering, response.url, page.assignment.scope.__contains__)
