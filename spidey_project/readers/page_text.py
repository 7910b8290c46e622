"""A page's main content as text and as Markdown."""

from html import escape
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.readers.content import main_content, remove_trimmings
from spidey_project.readers.documents import Part, Sign
from spidey_project.readers.html import language_of, text_with_code, title_of
from spidey_project.readers.links import base_url
from spidey_project.readers.markdown import MARKDOWN, MDX, read_markdown
from spidey_project.readers.pdf import PDF, can_read_pdfs, read_pdf
from spidey_project.readers.to_markdown import flatten_code, to_markdown


class PageText(NamedTuple):
    title: str = ""
    language: str = ""
    text: str = ""
    markdown: str = ""


def has_text(content_type: ContentType) -> bool:
    if content_type == PDF:
        return can_read_pdfs()
    return content_type.is_html or content_type in ("text/plain", MARKDOWN, MDX)


def read_page_text(body: bytes, url: str, header: str) -> PageText | None:
    """Read a body whose Content-Type `header` names a type that `has_text`. A locked or damaged PDF gives None."""
    content_type = ContentType.parse(header)
    if content_type == PDF:
        return _of_pdf(url, body, content_type)
    source, encoding = decode(body, content_type.charset, is_html=content_type.is_html)
    if content_type.is_html:
        return _of_html(url, source, encoding)
    source = source.replace("\r\n", "\n").strip("\n")
    if content_type in (MARKDOWN, MDX):
        return PageText(text=read_markdown(url, body, content_type, Part.TEXT).text, markdown=source)
    return PageText(text=source, markdown=_markdown_of(f"<pre>{escape(source)}</pre>"))


def _of_pdf(url: str, body: bytes, content_type: ContentType) -> PageText | None:
    document = read_pdf(url, body, content_type, Part.TEXT)
    if Sign.UNREADABLE in document.signs:
        return None
    html = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in document.text.split("\n\n"))
    return PageText(document.title, document.language, document.text, _markdown_of(html))


def _of_html(url: str, source: str, encoding: str) -> PageText:
    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    title, language, base = title_of(tree), language_of(tree), base_url(tree, url)
    content = main_content(tree)
    if content is None:
        return PageText(title, language)
    remove_trimmings(content)
    flatten_code(tree, content)
    # Both change the tree, so one of them gets a copy. `clone` takes all memory on some real pages.
    copy = LexborHTMLParser(content.html or "", options=LexborDocumentOptions.WO_EVENTS)
    text = text_with_code(copy.body) if copy.body else ""
    return PageText(title, language, text, to_markdown(tree, content, base, encoding))


def _markdown_of(html: str) -> str:
    return _of_html("about:blank", html, "utf-8").markdown
