"""What one parse of a body yields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from typing import NamedTuple

from spidey_project.net.responses import HttpResponse
from spidey_project.net.urls import without_params
from spidey_project.readers.words import Words


class Part(Flag):
    """The parts of a document that cost time to extract, so are asked for by name."""

    NONE = 0
    LINKS = auto()
    WORDS = auto()
    REFERENCES = auto()
    TEXT = auto()
    # Set apart the links that may change something when they are requested with credentials.
    UNSAFE_LINKS = auto()
    SIGNS = auto()


class Sign(StrEnum):
    """What shows that a start page is not the site that its user meant to crawl."""

    SCRIPT_ONLY = "script-only"
    LOGIN_FORM = "login-form"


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
    # In the same form, those that were left out of `links` as unsafe.
    unsafe_links: str = ""
    # Where its meta refresh leads, with the fragment.
    refresh_to: str = ""
    signs: list[Sign] = field(default_factory=list)
    words: Words = ""
    references: list[Reference] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    title: str = ""
    language: str = ""
    # The URL that the page names as its own.
    canonical: str = ""
    # The main text, with a blank line between paragraphs.
    text: str = ""

    def drop_params(self, names: Sequence[str]) -> None:
        """Take these query parameters out of every link."""
        self.links = _without_params(self.links, names)
        self.unsafe_links = _without_params(self.unsafe_links, names)
        self.refresh_to = without_params(self.refresh_to, names)
        self.references = [each._replace(url=without_params(each.url, names)) for each in self.references]


def _without_params(lines: str, names: Sequence[str]) -> str:
    return "\n".join(dict.fromkeys(without_params(url, names) for url in lines.split("\n")))


@dataclass(frozen=True)
class ParsedResponse(HttpResponse):
    """A response with its one parse, which the built-in processors share."""

    document: Document = field(default_factory=Document, repr=False)


def document_of(response: HttpResponse) -> Document:
    return response.document if isinstance(response, ParsedResponse) else Document()
