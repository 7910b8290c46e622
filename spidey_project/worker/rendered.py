"""Reading a page that a browser has rendered."""

from spidey_project.download.responses import RenderedResponse, headers_of
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.rendered import complete
from spidey_project.worker.assignment import Assignment
from spidey_project.worker.parsers import Parsers


async def complete_rendered(
    document: Document, response: RenderedResponse, assignment: Assignment, parsers: Parsers
) -> None:
    """Add what the browser learnt, and take the lines of the links from the HTML that was served."""
    served = Document()
    if document.references or response.rendering.failed:
        content_type = headers_of(response.served).get("content-type", "")
        parts = Part.LINKS | Part.REFERENCES
        served = await parsers.read(response.url, response.served.body, content_type, parts, assignment.policy.halt)
    complete(document, served, response.rendering, response.url, assignment.scope.__contains__)
