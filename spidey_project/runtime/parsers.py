"""Parsing pages."""

from spidey_project.core.documents import Document, Part
from spidey_project.core.html import read_document
from spidey_project.core.responses import ContentType


class Parsers:
    async def read(self, url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
        return read_document(url, body, content_type, parts)

    async def close(self) -> None:
        pass
