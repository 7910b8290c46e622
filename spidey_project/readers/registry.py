"""Which reader reads which content type."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, NamedTuple

from spidey_project.base.net.responses import ContentType
from spidey_project.readers.documents import MARKDOWN, MDX, PDF, Document, Part
from spidey_project.readers.host_rules import RULE_TYPES


class Reader(NamedTuple):
    # A pure function of a URL, its body, its type and the parts wanted. Only a parser process imports it.
    function: str
    offers: Part
    # It reads only for a crawl that wants this.
    needs: Part = Part.NONE
    # But these parts it reads for any crawl.
    offers_anyway: Part = Part.NONE


LINK_PARTS = Part.LINKS | Part.MORE_LINKS | Part.REFERENCES | Part.UNSAFE_LINKS | Part.ASSETS
_TEXT_PARTS = Part.WORDS | Part.TEXT | Part.SHOWN_TEXT | Part.MARKDOWN
_CONTENT_PARTS = _TEXT_PARTS | Part.MAIN_WORDS | Part.LANGUAGE | Part.TEXT_DIGEST
_HTML = Reader("html:read_html", ~Part.SITEMAP)
_MARKDOWN = Reader("markdown:read_markdown", LINK_PARTS | _CONTENT_PARTS | Part.ANCHORS, Part.ON_DISK, Part.MARKDOWN)

READERS = {
    "text/html": _HTML,
    "application/xhtml+xml": _HTML,
    "text/plain": Reader("text:read_text", _TEXT_PARTS),
    "text/css": Reader("css:read_css", LINK_PARTS, Part.MORE_LINKS, Part.PLACES),
    # An HTML parser reads SVG too, and forgives more than an XML parser.
    "image/svg+xml": Reader("html:read_html", LINK_PARTS, Part.MORE_LINKS, Part.PLACES),
    MARKDOWN: _MARKDOWN,
    MDX: _MARKDOWN,
    **dict.fromkeys(RULE_TYPES.values(), Reader("host_rules:read_rule_targets", LINK_PARTS, Part.ON_DISK)),
}
if find_spec("pypdfium2"):
    READERS[PDF] = Reader("pdf:read_pdf", LINK_PARTS, Part.MORE_LINKS, Part.TEXT | Part.MARKDOWN)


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


def read_document(body: bytes, url: str, header: str, parts: Part) -> Document:
    """`header` is the Content-Type. `parts` must be readable."""
    document, content_type = Document(), ContentType.parse(header)
    if parts != Part.SITEMAP:
        document = _function(READERS[content_type].function)(url, body, content_type, parts)
    if Part.SITEMAP in parts:
        document.sitemap = _function("sitemap:read_sitemap")(url, body, content_type)
    if document.sitemap:
        document.add_references(document.sitemap.pages, Part.LINKS)
    return document


@cache
def _function(name: str) -> Any:
    return resolve_name(f"{__package__}.{name}")
