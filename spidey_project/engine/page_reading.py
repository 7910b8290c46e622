"""What a parser process does with pages. It is apart from `parsers`, which would load Scrapy there."""

from io import BytesIO

from spidey_project.base.net.responses import ContentType
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.registry import read_document
from spidey_project.readers.words import count_words


def read_body(body: bytes, url: str, content_type: str, parts: int) -> Document:
    """Its arguments are plain values, which are the cheapest to pass between processes."""
    return read_document(url, body, ContentType.parse(content_type), Part(parts))


def count_packed_words(values: bytes, sizes: list[int]) -> dict[str, int]:
    """`values` are the word counter's as they are stored, one after the other."""
    # Most parser processes never need it.
    from spidey_project.store.packing import unpack

    stream = BytesIO(values)
    return dict(count_words(unpack(stream.read(size)) for size in sizes))
