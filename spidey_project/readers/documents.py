"""What one parse of a body yields."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from itertools import chain, compress, repeat
from operator import add
from typing import Any, NamedTuple, TypeVar

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.responses import PIECE_BYTES, HttpResponse, Unloaded
from spidey_project.base.net.urls import without_fragment
from spidey_project.readers.words import Words

T = TypeVar("T")
MARKDOWN = "text/markdown"
MDX = "text/mdx"
PDF = "application/pdf"
# Of a link.
LONGEST_TEXT = 200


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
    MARKDOWN = auto()
    MARKUP = auto()
    PLACES = auto()
    # Any of these brings the title, the language and the canonical URL.
    HEAD = TEXT | LANGUAGE | MARKDOWN | MARKUP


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
    rel: str = ""
    href: str = ""
    # Where its element begins, from 1.
    column: int | None = None
    # What has the link, if it has no text.
    element: str = ""


@dataclass
class References:
    """A page's references, as columns. A site has millions, and these cost far less to make, store and search."""

    # The URLs without their fragments, or the links as they are written. Many references share each.
    targets: list[str] = field(default_factory=list)
    # The numbers of the targets that are not valid.
    invalid: list[int] = field(default_factory=list)
    # From here on, each has an entry for every reference. In a text, that is a line.
    numbers: list[int] = field(default_factory=list)
    fragments: str = ""
    texts: str = ""
    lines: list[int | None] = field(default_factory=list)
    # The rest may be missing: `rels` unless it was asked for, and the others before store format 4.
    rels: str = ""
    hrefs: str = ""
    # In place of `hrefs`, where each is its target as it is written here, and then its fragment.
    heads: list[str] = field(default_factory=list)
    columns: list[int | None] = field(default_factory=list)
    elements: str = ""

    @classmethod
    def of(cls, references: Iterable[Sequence[Any]]) -> "References":
        rows = [Reference(*each) for each in references]
        pages = [without_fragment(each.url) if each.valid else each.url for each in rows]
        numbers: dict[tuple[str, bool], int] = {}
        order = [numbers.setdefault((page, each.valid), len(numbers)) for page, each in zip(pages, rows, strict=True)]
        return cls(
            targets=[page for page, _ in numbers],
            invalid=[number for (_, is_valid), number in numbers.items() if not is_valid],
            numbers=order,
            fragments=as_lines(each.url[len(page) :] for page, each in zip(pages, rows, strict=True)),
            texts=as_lines(each.text for each in rows),
            lines=[each.line for each in rows],
            rels=as_lines(each.rel for each in rows),
            hrefs=as_lines(each.href for each in rows),
            columns=[each.column for each in rows],
            elements=as_lines(each.element for each in rows),
        )

    def extend(self, references: Iterable[Reference]) -> None:
        if added := list(references):
            vars(self).update(vars(References.of([*self, *added])))

    @property
    def urls(self) -> Iterator[str]:
        return map(add, map(self.targets.__getitem__, self.numbers), self.fragments.split("\n"))

    @property
    def valid_urls(self) -> Iterable[str]:
        if self.invalid:
            return [each.url for each in self if each.valid]
        return self.urls if "#" in self.fragments else self.targets

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Reference]:
        return self.among(repeat(True))

    def among(self, are_chosen: Iterable[object]) -> Iterator[Reference]:
        invalid = set(self.invalid)
        rels, hrefs, elements = (chain(each.split("\n"), repeat("")) for each in (self.rels, self.hrefs, self.elements))
        later = zip(rels, hrefs, chain(self.columns, repeat(None)), elements, strict=False)
        rows = zip(self.urls, self.texts.split("\n"), self.lines, self.numbers, later, strict=False)
        for url, text, line, number, rest in compress(rows, are_chosen):
            link = Reference(url, text, line, number not in invalid, *rest)
            yield link._replace(href=_href_of(link, self.heads[number])) if self.heads else link

    def rewrite(self, rewrite: Callable[[str], str]) -> None:
        as_written = {number: self.targets[number] for number in self.invalid}
        self.targets = list(map(rewrite, self.targets))
        for number, link in as_written.items():
            self.targets[number] = link


def _href_of(link: Reference, head: str) -> str:
    return head + link.url.partition("#")[2] if link.valid and head.endswith("#") else head


def as_lines(texts: Iterable[str]) -> str:
    return "\n".join([text.replace("\n", " ") for text in texts])


class Markup(NamedTuple):
    """What a page tells search engines and screen readers, besides its title and language."""

    description: str = ""
    h1: str = ""
    canonicals: Sequence[str] = ()
    # A canonical that is no web address, as it was written.
    invalid_canonical: str = ""
    is_noindex: bool = False
    # Whether a refresh sends its visitors on.
    is_signpost: bool = False
    unnamed_images: Sequence[str] = ()
    # The parts of an https page that are loaded over http.
    insecure_parts: Sequence[str] = ()


class Sitemap(NamedTuple):
    """What a sitemap, an index or a robots.txt names. It is stored by position."""

    pages: list[Reference]
    sitemaps: list[Reference]
    # Why it could not be read to its end.
    problem: str = ""


@dataclass
class Document:
    """The one record of a page's facts. Every processor, table and screen takes them from here."""

    # The distinct http(s) links without fragments, in link order.
    links: Sequence[str] = ()
    # In the same form, those that were left out of `links` as unsafe.
    unsafe_links: Sequence[str] = ()
    # Those that were left out because the page or the user asks for it.
    ignored_links: Sequence[str] = ()
    # Those of `links` that are parts of the page: its images, styles, scripts and the like.
    assets: Sequence[str] = ()
    # Those of `links` that were relative, and have left the folder's `base_url`.
    strays: Sequence[str] = ()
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
    # The tag that the page or its headers declare.
    language: str = ""
    # The URL that the page names as its own.
    canonical: str = ""
    # The main text, with a blank line between paragraphs.
    text: str = ""
    markdown: str | None = None
    # All the text that a visitor sees, with a line for each block.
    shown_text: str = ""
    # It changes when the main text does.
    text_digest: str | None = None
    gist: str | None = None
    markup: Markup = Markup()  # noqa: RUF009
    # The `Places` of its links in its bytes.
    places: Any = None

    def add_references(self, references: list[Reference], parts: Part, *, are_assets: bool = False) -> None:
        """Add links after those that it has."""
        urls = [without_fragment(each.url) for each in references if each.valid]
        self.links = distinct(self.links, urls)
        if are_assets and Part.ASSETS in parts:
            self.assets = distinct(self.assets, urls)
        if Part.REFERENCES in parts:
            self.references.extend(references)

    def rewrite_links(self, rewrite: Callable[[str], str]) -> None:
        """Put `rewrite(url)` in place of every URL."""

        def in_all(urls: Sequence[str]) -> Sequence[str]:
            return urls and distinct(map(rewrite, urls))

        def in_references(references: list[Reference]) -> list[Reference]:
            return [each._replace(url=rewrite(each.url)) if each.valid else each for each in references]

        self.links = in_all(self.links)
        self.unsafe_links = in_all(self.unsafe_links)
        self.ignored_links = in_all(self.ignored_links)
        self.assets = in_all(self.assets)
        self.routes = list(map(rewrite, self.routes))
        self.refresh_to = self.refresh_to and rewrite(self.refresh_to)
        self.forwards_to = self.forwards_to and rewrite(self.forwards_to)
        self.references.rewrite(rewrite)
        if self.markup.canonicals or self.markup.unnamed_images:
            images = list(map(rewrite, self.markup.unnamed_images))
            self.markup = self.markup._replace(canonicals=in_all(self.markup.canonicals), unnamed_images=images)
        if self.sitemap:
            pages, sitemaps, problem = self.sitemap
            self.sitemap = Sitemap(in_references(pages), in_references(sitemaps), problem)


def distinct(*urls: Iterable[str | None]) -> list[str]:
    return list(filter(None, dict.fromkeys(chain(*urls))))


@dataclass(frozen=True)
class ParsedResponse(HttpResponse):
    """A response with its one parse, which the built-in processors share."""

    document: Document = field(default_factory=Document, repr=False)
    # Of the body, which is `unloaded` only if every processor that wants it `takes_pieces`.
    digest: str = ""
    unloaded: Unloaded | None = None
    # It takes a function, a body and further arguments to a parser process.
    call_capped: Callable[..., Awaitable[Any]] | None = field(default=None, repr=False, compare=False)

    async def parse(self, function: Callable[..., T], *arguments: object) -> T:
        if self.call_capped is None:
            return await super().parse(function, *arguments)
        if getattr(function, "__module__", "") == "__main__":
            raise SpideyError("parse() runs its function in another process, so move it to a module of its own")
        result: T = await self.call_capped(function, self.body, *arguments)
        return result


def pieces_of(response: HttpResponse) -> Iterable[bytes]:
    """Give the body, loaded or not. Going through it may block."""
    if isinstance(response, ParsedResponse) and response.unloaded:
        return response.unloaded.pieces()
    return (response.body[start : start + PIECE_BYTES] for start in range(0, len(response.body), PIECE_BYTES))


def size_of(response: HttpResponse) -> int:
    return response.unloaded.size if isinstance(response, ParsedResponse) and response.unloaded else len(response.body)


def document_of(response: HttpResponse) -> Document:
    return response.document if isinstance(response, ParsedResponse) else Document()
