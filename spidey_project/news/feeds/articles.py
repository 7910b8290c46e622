"""An article's text from its page."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.news.feeds.config import Site
from spidey_project.news.feeds.markup import close_empty_elements
from spidey_project.readers.html import html_to_text, main_text
from spidey_project.readers.text import paragraphs


class ArticleText(NamedTuple):
    """A field that was not found is empty."""

    content: str = ""
    title: str = ""
    author: str = ""
    number: str = ""


def read_article(body: bytes, content_type: ContentType, site: Site) -> ArticleText:
    """Read a page of HTML or plain text. Any other has no text."""
    if not (content_type.is_html or content_type == "text/plain"):
        return ArticleText()
    source, _ = decode(body, content_type.charset, is_html=content_type.is_html)
    if content_type == "application/xhtml+xml":
        source = close_empty_elements(source)
    if content_type.is_html:
        return extract_article(source, site)
    return ArticleText(paragraphs(source))


def extract_article(html: str, site: Site) -> ArticleText:
    """Extract by the site's selectors where they match, and otherwise by general main-text extraction."""
    tree = LexborHTMLParser(html)
    title = _first_line(tree, site.title)
    author = _first_line(tree, site.author)
    number = _first_line(tree, site.number)
    content = "\n\n".join(_texts(tree, site.content)) or _general_text(html) or main_text(tree)
    return ArticleText(content, title, author, number)


def _texts(tree: LexborHTMLParser, selector: str) -> list[str]:
    if not selector:
        return []
    # Lexbor may yield an element once for each selector of a list that it matches.
    nodes = {node.mem_id: node for node in tree.css(selector)}
    texts = [html_to_text(node.html or "") for node in nodes.values()]
    return [text for text in texts if text]


def _first_line(tree: LexborHTMLParser, selector: str) -> str:
    """Return the text of the first match, as one line."""
    texts = _texts(tree, selector)
    return " ".join(texts[0].split()) if texts else ""


def _general_text(html: str) -> str:
    # It takes about a second to load, and a round with nothing new never needs it.
    import trafilatura

    return paragraphs((trafilatura.extract(html, include_comments=False) or "").replace("\n", "\n\n"))
