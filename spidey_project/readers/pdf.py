"""The reader of PDFs, which needs the extra `pdf`."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from spidey_project.base.net.responses import ContentType
from spidey_project.readers.documents import Document, Part, Reference, Sign
from spidey_project.readers.resolving import resolved
from spidey_project.readers.text import join_paragraphs
from spidey_project.readers.to_markdown import as_markdown

# What PDFium leaves where a word was broken at the end of a line.
_LINE_END_HYPHEN = re.compile("[\x02\xad\ufffe]")


def read_pdf(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    import pypdfium2

    document = Document()
    try:
        with pypdfium2.PdfDocument(body) as pdf:
            if Part.LINKS in parts:
                links = [link for index in range(len(pdf)) for link in _links_of_page(pdf, index)]
                document.add_references(resolved(links, url), parts)
            if Part.TEXT in parts or Part.MARKDOWN in parts:
                document.title = join_paragraphs([_title(pdf)])
                document.text = join_paragraphs([_text_of_page(pdf, index) for index in range(len(pdf))])
    except pypdfium2.PdfiumError:
        # It may only need a password, so the link to it is not in doubt.
        return Document(signs=[Sign.UNREADABLE])
    if Part.MARKDOWN in parts:
        document.markdown = as_markdown("p", document.text.split("\n\n"))
    return document


def _title(pdf: Any) -> str:
    try:
        return str(pdf.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""


def _text_of_page(pdf: Any, index: int) -> str:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
        return _LINE_END_HYPHEN.sub("", text.get_text_range())


def _links_of_page(pdf: Any, index: int) -> Iterator[Reference]:
    from pypdfium2 import raw

    page = pdf[index]
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            href = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(pdf, action, None, 0))
            raw.FPDFAction_GetURIPath(pdf, action, href, len(href))
            # Viewers disagree on what a link with no scheme means.
            if b":" in href.value:
                yield Reference(href.value.decode(errors="replace"), f"page {index + 1}", None)
    page.close()
