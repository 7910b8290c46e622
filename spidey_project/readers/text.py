"""The reader of plain text."""

import re

from spidey_project.net.encodings import decode
from spidey_project.net.responses import ContentType
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.words import page_words

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")


def read_text(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    source, _ = decode(body, content_type.charset)
    document = Document()
    if Part.WORDS in parts:
        document.words = page_words(source)
    if Part.TEXT in parts:
        document.text = paragraphs(source)
    if Part.SHOWN_TEXT in parts:
        document.shown_text = source
    return document


def paragraphs(text: str) -> str:
    """Return plain text with single spaces, and a blank line between paragraphs."""
    return join_paragraphs(re.split(r"\n\s*\n", text))


def join_paragraphs(parts: list[str]) -> str:
    tidied = [" ".join(part.split()) for part in parts]
    return _CONTROLS.sub("", "\n\n".join(filter(None, tidied)))
