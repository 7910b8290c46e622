"""Which reader reads which content type."""

from collections.abc import Callable
from typing import NamedTuple

from spidey_project.net.responses import ContentType
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.html import read_html
from spidey_project.readers.text import read_text


class Reader(NamedTuple):
    # A pure function of a URL, its body, its type and the parts wanted, so it can run in any process.
    read: Callable[[str, bytes, ContentType, Part], Document]
    offers: Part


_HTML = Reader(
    read_html, Part.LINKS | Part.WORDS | Part.REFERENCES | Part.TEXT | Part.UNSAFE_LINKS | Part.SIGNS | Part.ROUTES
)
READERS = {
    "text/html": _HTML,
    "application/xhtml+xml": _HTML,
    "text/plain": Reader(read_text, Part.WORDS | Part.TEXT),
}


def readable_parts(content_type: ContentType) -> Part:
    """What can be read from a body of this type. For a type with no reader, that is nothing."""
    reader = READERS.get(content_type)
    return reader.offers if reader else Part.NONE


def read_document(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    return READERS[content_type].read(url, body, content_type, parts)
