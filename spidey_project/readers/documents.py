"""What one parse of a body yields."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from itertools import compress
from typing import Any, NamedTuple, TypeVar

from spidey_project.base.net.responses import HttpResponse
from spidey_project.base.net.urls import without_fragment
from spidey_project.readers.words import Words

T = TypeVar("T")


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
    # Every URL that a browser would fetch or follow, and not only those of HTML's own attributes.
    MORE_LINKS = auto()
    ASSETS = auto()
    ANCHORS = auto()
    SHOWN_TEXT = auto()
    # Read the body as a sitemap, if it is one.
    SITEMAP = auto()
    # The page is a file. So Markdown is shown as on GitHub, and no program answers a form.
    ON_DISK = auto()
    ROUTES = auto()
    # Take the words from the main content alone.
    MAIN_WORDS = auto()
    LANGUAGE = auto()
    TEXT_DIGEST = auto()
    GIST = auto()


class Sign(StrEnum):
    """What shows that a page is not what its user meant to crawl, or that its links were not seen."""

    SCRIPT_ONLY = "script-only"
    LOGIN_FORM = "login-form"
    UNREADABLE = "unreadable"
    NEEDS_PDF_EXTRA = "needs-pdf-extra"
    BLANK = "blank"
    # It is served as HTML, but is some other file.
    BINARY = "binary"


class Reference(NamedTuple):
    """One place that links somewhere. `url` keeps its fragment; if not `valid`, it is as written."""

    url: str
    text: str
    line: int | None
    valid: bool = True


@dataclass(slots=True)
class References:
    """A page's references, as columns. A site has millions, and these cost far less to pass on, store and search."""

    urls: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    lines: list[int | None] = field(default_factory=list)
    # The positions of those that are not valid.
    invalid: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, references: Iterable[Reference]) -> "References":
        made = cls()
        made.extend(references)
        return made

    def extend(self, references: Iterable[Reference]) -> None:
        for url, text, line, valid in references:
            if not valid:
                self.invalid.append(len(self.urls))
            self.urls.append(url)
            self.texts.append(text)
            self.lines.append(line)

    @property
    def valid_urls(self) -> list[str]:
        if not self.invalid:
            return self.urls
        return [each.url for each in self if each.valid]

    def __len__(self) -> int:
        return len(self.urls)

    def __iter__(self) -> Iterator[Reference]:
        invalid = set(self.invalid)
        validity = (position not in invalid for position in range(len(self.urls)))
        return map(Reference, self.urls, self.texts, self.lines, validity)

    def __reduce__(self) -> tuple[type["References"], tuple[object, ...]]:
        return References, (self.urls, self.texts, self.lines, self.invalid)

    def without(self, positions: Collection[int]) -> "References":
        if not positions:
            return self
        if self.invalid:
            return References.of(each for position, each in enumerate(self) if position not in positions)
        kept = [position not in positions for position in range(len(self))]
        urls, texts = list(compress(self.urls, kept)), list(compress(self.texts, kept))
        return References(urls, texts, list(compress(self.lines, kept)))

    def rewritten(self, rewrite: Callable[[str], str]) -> "References":
        if self.invalid:
            return References.of(each._replace(url=rewrite(each.url)) if each.valid else each for each in self)
        return References(list(map(rewrite, self.urls)), self.texts, self.lines)


class Sitemap(NamedTuple):
    """What a sitemap, an index or a robots.txt names. It is stored by position."""

    pages: list[Reference]
    sitemaps: list[Reference]
    # Why it could not be read to its end.
    problem: str = ""


@dataclass(slots=True)
class Document:
    # The distinct http(s) links without fragments, in link order, one a line.
    links: str = ""
    # In the same form, those that were left out of `links` as unsafe.
    unsafe_links: str = ""
    # Those that were left out because the page or the user asks for it.
    ignored_links: str = ""
    # Those of `links` that are parts of the page: its images, styles, scripts and the like.
    assets: str = ""
    # Those of `links` that were relative, and have left the folder's `base_url`.
    strays: str = ""
    sitemap: Sitemap | None = None
    # The links with a fragment such as `#/guide`, which are pages of their own in a browser.
    routes: list[str] = field(default_factory=list)
    # Where its meta refresh leads, with the fragment.
    refresh_to: str = ""
    # Where it takes a visitor within seconds, as a redirect would.
    forwards_to: str = ""
    signs: list[Sign] = field(default_factory=list)
    words: Words = ""
    references: References = field(default_factory=References)
    # None if the page may have others.
    anchors: list[str] | None = field(default_factory=list)
    title: str = ""
    language: str = ""
    # The URL that the page names as its own.
    canonical: str = ""
    # The main text, with a blank line between paragraphs.
    text: str = ""
    # All the text that a visitor sees, with a line for each block.
    shown_text: str = ""
    # It changes when the main text does.
    text_digest: str | None = None
    gist: str | None = None

    def add_references(self, references: list[Reference], parts: Part, *, are_assets: bool = False) -> None:
        """Add links after those that it has."""
        urls = [without_fragment(each.url) for each in references if each.valid]
        self.links = joined(self.links, urls)
        if are_assets and Part.ASSETS in parts:
            self.assets = joined(self.assets, urls)
        if Part.REFERENCES in parts:
            self.references.extend(references)

    def rewrite_links(self, rewrite: Callable[[str], str]) -> None:
        """Put `rewrite(url)` in place of every URL."""

        def in_lines(lines: str) -> str:
            return lines and "\n".join(dict.fromkeys(map(rewrite, lines.splitlines())))

        def in_references(references: list[Reference]) -> list[Reference]:
            return list(References.of(references).rewritten(rewrite))

        self.links = in_lines(self.links)
        self.unsafe_links = in_lines(self.unsafe_links)
        self.ignored_links = in_lines(self.ignored_links)
        self.assets = in_lines(self.assets)
        self.routes = list(map(rewrite, self.routes))
        self.refresh_to = in_lines(self.refresh_to)
        self.forwards_to = in_lines(self.forwards_to)
        self.references = self.references.rewritten(rewrite)
        if self.sitemap:
            pages, sitemaps, problem = self.sitemap
            self.sitemap = Sitemap(in_references(pages), in_references(sitemaps), problem)


def joined(lines: str, urls: list[str]) -> str:
    """Give `lines` with a line for each URL that it lacks."""
    if not urls:
        return lines
    return "\n".join(dict.fromkeys(lines.splitlines() + urls))


@dataclass(frozen=True)
class ParsedResponse(HttpResponse):
    """A response with its one parse, which the built-in processors share."""

    document: Document = field(default_factory=Document, repr=False)
    # It takes a function, a body and further arguments to a parser process.
    call_capped: Callable[..., Awaitable[Any]] | None = field(default=None, repr=False, compare=False)

    async def parse(self, function: Callable[..., T], *arguments: object) -> T:
        if self.call_capped is None:
            return await super().parse(function, *arguments)
        result: T = await self.call_capped(function, self.body, *arguments)
        return result


def document_of(response: HttpResponse) -> Document:
    return response.document if isinstance(response, ParsedResponse) else Document()
