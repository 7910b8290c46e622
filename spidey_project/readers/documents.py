"""What one parse of a body yields."""

from dataclasses import dataclass, field
from enum import Flag, auto
from typing import NamedTuple

from spidey_project.net.responses import HttpResponse
from spidey_project.readers.words import Words


class Part(Flag):
    """The parts of a document that cost time to extract, so are asked for by name."""

    NONE = 0
    LINKS = auto()
    WORDS = auto()
    REFERENCES = auto()
    TEXT = auto()


class Reference(NamedTuple):
    """One place that links somewhere. `url` keeps its fragment; if not `valid`, it is as written."""

    url: str
    text: str
    line: int | None
    valid: bool = True


@dataclass(slots=True)
class Document:
    # The distinct http(s) links without fragments, in link order, one a line.
    links: str = ""
    words: Words = ""
    references: list[Reference] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    title: str = ""
    language: str = ""
    # The main text, with a blank line between paragraphs.
    text: str = ""


@dataclass(frozen=True)
class ParsedResponse(HttpResponse):
    """A response with its one parse, which the built-in processors share."""

    document: Document = field(default_factory=Document, repr=False)


def document_of(response: HttpResponse) -> Document:
    return response.document if isinstance(response, ParsedResponse) else Document()
