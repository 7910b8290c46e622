"""What a parser process does with a page. It is apart from `parsers`, which would load Scrapy there."""

from spidey_project.net.responses import ContentType
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.registry import read_document


def read_body(body: bytes, url: str, content_type: str, parts: int) -> Document:
    """Its arguments are plain values, which are the cheapest to pass between processes."""
    return read_document(url, body, ContentType.parse(content_type), Part(parts))
