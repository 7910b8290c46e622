"""What an audit reads from a page. This runs in a parser process."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.base.net.urls import without_fragment
from spidey_project.readers import links, roles
from spidey_project.readers.documents import Part
from spidey_project.readers.embedded import embedded_links
from spidey_project.readers.hrefs import target_of
from spidey_project.readers.html import main_text
from spidey_project.readers.references import link_text
from spidey_project.readers.registry import read_document, readable_parts
from spidey_project.readers.words import only_words

_LONGEST_TEXT = 1000
_NOINDEX = re.compile(r"\bnoindex\b|(^|,)\s*none\s*(,|$)", re.IGNORECASE)
_CANONICAL_HEADER = re.compile(r'<([^<>]*+)>[^<]{0,200}?;\s*rel\s*=\s*"?canonical\b', re.IGNORECASE)
# The others have a name by other means, or say that they need none.
_UNNAMED_IMAGES = (
    "img:not([alt], [aria-label], [aria-labelledby], [aria-hidden=true], [role=presentation], [role=none], "
    "[width='0'], [width='1'][height='1'])"
)


class PageFacts(NamedTuple):
    """What the audit stores of a page. It is stored by position, so a new field goes last."""

    url: str
    size: int | None = None
    # Each is a target, its text and its `rel`.
    links: Sequence[Sequence[str]] = ()
    # The parts of an https page that are loaded over http.
    insecure_parts: Sequence[str] = ()
    # Whether it is HTML that answered 2xx. Only such a page has the other facts.
    is_page: bool = False
    title: str = ""
    description: str = ""
    h1: str = ""
    language: str = ""
    words: int | None = None
    # Of the main text, if there is any.
    digest: str = ""
    canonicals: Sequence[str] = ()
    # A canonical that is no web address, as it was written.
    invalid_canonical: str = ""
    is_noindex: bool = False
    # Whether a meta refresh sends its visitors on.
    is_signpost: bool = False
    unnamed_images: Sequence[str] = ()


class Served(NamedTuple):
    """The URL that a body's links resolve against, and the headers that matter."""

    url: str
    content_type: str
    robots: str = ""
    link: str = ""
    language: str = ""


def read_page(body: bytes, served: Served, reads_all_links: bool) -> PageFacts:
    source, encoding = decode(body, ContentType.parse(served.content_type).charset, is_html=True)
    page = _Page(LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS), served.url, encoding)
    found, parts = page.links(reads_all_links)
    canonicals, invalid_canonical = page.canonicals(served.link)
    facts = PageFacts(
        served.url,
        links=found,
        insecure_parts=_insecure(served.url, parts),
        is_page=True,
        title=page.title(),
        description=next(iter(page.metas("description")), ""),
        h1=page.heading(),
        language=page.language() or _tidy(served.language),
        canonicals=canonicals,
        invalid_canonical=invalid_canonical,
        is_noindex=any(map(_NOINDEX.search, [served.robots, *page.metas("robots", "googlebot")])),
        is_signpost=page.is_signpost(),
        unnamed_images=page.unnamed_images(),
    )
    # This comes last, since it changes the tree.
    text = " ".join(main_text(page.tree).split())
    digest = hashlib.blake2b(text.encode(), digest_size=12).hexdigest() if text else ""
    return facts._replace(words=len(only_words(text).split()), digest=digest)


def link_parts(content_type: ContentType, *, reads_all_links: bool, is_on_disk: bool) -> Part:
    """Give what to ask of the reader of a type other than HTML, which is nothing if the crawl takes no links there."""
    wanted = Part.LINKS | Part.REFERENCES
    if reads_all_links:
        wanted |= Part.MORE_LINKS
    if is_on_disk:
        wanted |= Part.ON_DISK
    return readable_parts(content_type, wanted)


def read_file(body: bytes, served: Served, parts: Part) -> PageFacts:
    """Read the links of a stylesheet, a PDF or the like."""
    content_type = ContentType.parse(served.content_type)
    references = read_document(served.url, body, content_type, parts).references
    loaded = [each.url for each in references if content_type == "text/css"]
    found = [(each.url, each.text, "") for each in references]
    return PageFacts(served.url, links=found, insecure_parts=_insecure(served.url, loaded))


class _Page:
    def __init__(self, tree: LexborHTMLParser, url: str, encoding: str) -> None:
        self.tree = tree
        self._url = url
        self._base = links.base_url(tree, url)
        self._encoding = encoding

    def links(self, reads_all_links: bool) -> tuple[list[tuple[str, str, str]], list[str]]:
        """Give every link, and the targets that a browser loads with the page."""
        written = links.written_links(self.tree)
        if reads_all_links:
            written += embedded_links(self.tree)
        found, parts = [], []
        for href, node, _ in written:
            target, _ = target_of(href, self._base, self._encoding, doubts_schemes=False)
            if target:
                found.append((target, link_text(node), _tidy(node.attrs.get("rel")).lower()))
                if _is_loaded(node):
                    parts.append(target)
        return found, parts

    def title(self) -> str:
        title = self.tree.css_first("title:not(svg *)")
        return _tidy(title.text()) if title else ""

    def heading(self) -> str:
        heading = self.tree.css_first("h1")
        if heading is None:
            return ""
        for line_break in heading.css("br"):
            line_break.insert_after(" ")
        # Documentation generators end each heading with a link to it.
        return _tidy(heading.text()).removesuffix("¶").rstrip()

    def language(self) -> str:
        return _tidy(self.tree.root.attrs.get("lang")) if self.tree.root else ""

    def metas(self, *names: str) -> list[str]:
        metas = (meta.attrs for meta in self.tree.css("meta[name]"))
        return [_tidy(meta.get("content")) for meta in metas if _tidy(meta.get("name")).lower() in names]

    def canonicals(self, link_header: str) -> tuple[list[str], str]:
        """Give the distinct canonical URLs, and one that is no web address."""
        hrefs = [node.attrs.get("href") or "" for node in self.tree.css("link[rel~=canonical i][href]")]
        urls, invalid = [], ""
        for href in hrefs + _CANONICAL_HEADER.findall(link_header):
            url, is_valid = target_of(href, self._base, self._encoding, doubts_schemes=False)
            if url and is_valid:
                urls.append(without_fragment(url))
            else:
                invalid = _tidy(href)
        return list(dict.fromkeys(urls)), invalid

    def is_signpost(self) -> bool:
        return without_fragment(links.refresh_url(self.tree, self._base, self._encoding)) not in ("", self._url)

    def unnamed_images(self) -> list[str]:
        names = []
        for image in self.tree.css(_UNNAMED_IMAGES):
            source = _tidy(image.attrs.get("src"))
            url, _ = target_of(source, self._base, self._encoding, doubts_schemes=False)
            if source and url:
                names.append(url)
            else:
                names.append(source.partition(",")[0] or "<img>")
        return list(dict.fromkeys(names))


def _is_loaded(node: LexborNode) -> bool:
    return node.tag in ("frame", "iframe") or (node.tag != "meta" and roles.is_asset(node))


def _insecure(url: str, parts: Iterable[str]) -> list[str]:
    if not url.startswith("https://"):
        return []
    return [part for part in dict.fromkeys(parts) if part.startswith("http://")]


def _tidy(text: str | None) -> str:
    return " ".join((text or "").split())[:_LONGEST_TEXT]
