"""Which reader reads which content type."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from spidey_project.base.net.responses import ContentType
from spidey_project.readers.css import read_css
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.host_rules import RULE_TYPES, read_rule_targets
from spidey_project.readers.html import read_html
from spidey_project.readers.markdown import MARKDOWN, MDX, read_markdown
from spidey_project.readers.pdf import PDF, can_read_pdfs, read_pdf
from spidey_project.readers.sitemap import read_sitemap
from spidey_project.readers.text import read_text


class Reader(NamedTuple):
    # A pure function of a URL, its body, its type and the parts wanted, so it can run in any process.
    read: Callable[[str, bytes, ContentType, Part], Document]
    offers: Part
    # It reads only for a crawl that wants this.
    needs: Part = Part.NONE
    # But these parts it reads for any crawl.
    offers_anyway: Part = Part.NONE


LINK_PARTS = Part.LINKS | Part.MORE_LINKS | Part.REFERENCES | Part.UNSAFE_LINKS | Part.ASSETS
_TEXT_PARTS = Part.WORDS | Part.TEXT | Part.SHOWN_TEXT
_CONTENT_PARTS = _TEXT_PARTS | Part.MAIN_WORDS | Part.LANGUAGE | Part.TEXT_DIGEST
_HTML = Reader(
    read_html, LINK_PARTS | _CONTENT_PARTS | Part.ANCHORS | Part.SIGNS | Part.ON_DISK | Part.ROUTES | Part.GIST
)
_MARKDOWN = Reader(read_markdown, LINK_PARTS | _CONTENT_PARTS | Part.ANCHORS, needs=Part.ON_DISK)
READERS = {
    "text/html": _HTML,
    "application/xhtml+xml": _HTML,
    "text/plain": Reader(read_text, _TEXT_PARTS),
    "text/css": Reader(read_css, LINK_PARTS, needs=Part.MORE_LINKS),
    # An HTML parser reads SVG too, and forgives more than an XML parser.
    "image/svg+xml": Reader(read_html, LINK_PARTS, needs=Part.MORE_LINKS),
    MARKDOWN: _MARKDOWN,
    MDX: _MARKDOWN,
    **dict.fromkeys(RULE_TYPES.values(), Reader(read_rule_targets, LINK_PARTS, needs=Part.ON_DISK)),
}
if can_read_pdfs():
    READERS[PDF] = Reader(read_pdf, LINK_PARTS, needs=Part.MORE_LINKS, offers_anyway=Part.TEXT)


@lru_cache(maxsize=256)
def readable_parts(content_type: ContentType, wanted: Part) -> Part:
    """Which of the wanted parts can be read from a body of this type. Any type may turn out to be a sitemap."""
    reader = READERS.get(content_type)
    offered = Part.SITEMAP
    if reader:
        offered |= reader.offers_anyway
        if reader.needs in wanted:
            offered |= reader.offers
    return wanted & offered


def read_document(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    """`parts` must be readable."""
    document = Document()
    if parts != Part.SITEMAP:
        document = READERS[content_type].read(url, body, content_type, parts)
    if Part.SITEMAP in parts:
        document.sitemap = read_sitemap(url, body, content_type)
    if document.sitemap:
        document.add_references(document.sitemap.pages, Part.LINKS)
    return document
