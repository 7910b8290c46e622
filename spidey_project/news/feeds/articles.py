"""An article's text from its page."""

from typing import NamedTuple

from turbohtml import Element, Node

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.news.feeds.article_markup import article_markup
from spidey_project.news.feeds.config import Site
from spidey_project.news.feeds.markup import close_empty_elements
from spidey_project.news.feeds.sanitising import sanitised
from spidey_project.readers.content import Sieve, main_text
from spidey_project.readers.links import base_url
from spidey_project.readers.text import paragraphs
from spidey_project.readers.trees import html_to_text, parse, remove, set_apart


class ArticleText(NamedTuple):
    """A field that was not found is empty."""

    content: str = ""
    title: str = ""
    author: str = ""
    number: str = ""
    # `content` with its markup.
    html: str = ""


def read_article(body: bytes, content_type: ContentType, site: Site, url: str) -> ArticleText:
    """Read a page of HTML or plain text. Any other has no text."""
    if not (content_type.is_html or content_type == "text/plain"):
        return ArticleText()
    source, _ = decode(body, content_type.charset, is_html=content_type.is_html)
    if content_type == "application/xhtml+xml":
        source = close_empty_elements(source)
    if content_type.is_html:
        return extract_article(source, site, url)
    return ArticleText(paragraphs(source))


def extract_article(html: str, site: Site, url: str = "") -> ArticleText:
    """Extract by the site's selectors where they match, and otherwise by general main-text extraction."""
    tree = parse(html)
    title = _first_line(tree, site.title)
    author = _first_line(tree, site.author)
    number = _first_line(tree, site.number)
    content = "\n\n".join(_texts(tree, site.content)) or _general_text(html) or _main_text(html)
    base = base_url(tree, url)
    markup = sanitised(article_markup(tree, content), base)
    return ArticleText(content, title, author, number, markup)


def _texts(tree: Node, selector: str) -> list[str]:
    texts = [html_to_text(node.html) for node in tree.select(selector)] if selector else []
    return [text for text in texts if text]


def _main_text(html: str) -> str:
    # A tree of its own, since this changes it.
    tree = parse(html)
    remove(tree, "script", "style")
    content = Sieve(tree.select_one("body") or Element("body")).content()
    set_apart(content)
    return main_text(content)


def _first_line(tree: Node, selector: str) -> str:
    """Return the text of the first match, as one line."""
    texts = _texts(tree, selector)
    return " ".join(texts[0].split()) if texts else ""


def _general_text(html: str) -> str:
    # It takes about a second to load, and a round with nothing new never needs it.
    import trafilatura

    return paragraphs((trafilatura.extract(html, include_comments=False) or "").replace("\n", "\n\n"))
