"""The text of a feed's fields, whose labels say little about whether they hold HTML."""

import re
from collections.abc import Callable
from html import escape, unescape

from spidey_project.news.feeds.items import one_line
from spidey_project.readers.text import paragraphs

HtmlToText = Callable[[str], str]

# An HTML parser takes all that follows one of these for its content, up to an end tag.
_SWALLOWING = "script|style|template|iframe|noembed|noframes|textarea|title|xmp"
_SELF_CLOSED = re.compile(rf"<(?:{_SWALLOWING})(?:\s[^<>]*)?/>", re.IGNORECASE)
_SWALLOWING_TAG = re.compile(rf"<({_SWALLOWING})(?:\s[^<>]*)?>", re.IGNORECASE)
# An HTML parser keeps the markup in these as text.
_FALLBACK = re.compile(r"<(/?)(?:iframe|noembed|noframes)(?=[\s>])", re.IGNORECASE)
_CDATA_MARKS = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_ANY_TAG = re.compile(r"</?[a-zA-Z!]")
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|nobr|q|s|small|span|strike|strong|sub|sup|tt|u"
_BLOCK = "article|blockquote|div|figure|h[1-6]|li|ol|p|pre|section|table|ul"
# Prose about HTML mentions a tag. Markup begins with a block and closes one, or has a link or an image.
_WHOLE_MARKUP = re.compile(
    rf"\A\s*<(?:{_BLOCK})[\s>].*</(?:{_BLOCK})>|<a\s[^<>]*href=[^<>]*>[^<>]*</a>|\A\s*<img\s[^<>]*src=",
    re.IGNORECASE | re.DOTALL,
)
_TITLE_MARKUP = re.compile(
    rf"<({_INLINE})(?:\s[^<>]*)?>.{{0,500}}?</\1>|\A\s*<(\w+)[^<>]*>.*</\2>\s*\Z|<img\s[^<>]*src=|\S<br\s*/?>|<br\s*/>",
    re.IGNORECASE | re.DOTALL,
)


def html_text(html: str, to_text: HtmlToText) -> str:
    """Return the text of a field that is labelled as HTML."""
    return to_text(_mended(html))


def markup_of(value: str, *, is_html: bool) -> str:
    """Return the HTML that a field's text is read from, if any is."""
    return _mended(value) if is_html or _WHOLE_MARKUP.search(value) else ""


def escaped(text: str) -> str:
    """Return plain text as HTML with the same paragraphs."""
    return escape(paragraphs(text)).replace("\n\n", "<p>")


def _mended(html: str) -> str:
    if not _ANY_TAG.search(html) and _WHOLE_MARKUP.match(unescape(html)):
        # It was escaped twice.
        html = unescape(html)
    html = close_empty_elements(_CDATA_MARKS.sub(r"\1", html))
    return _FALLBACK.sub(r"<\1template", html)


def plain_text(text: str, to_text: HtmlToText) -> str:
    """Return the text of a field that is labelled as plain, or not at all."""
    if _WHOLE_MARKUP.search(text):
        return html_text(text, to_text)
    return paragraphs(text)


def html_title(html: str, to_text: HtmlToText) -> str:
    """Return a title that may be HTML. A tag that marks nothing up is part of the headline."""
    html = _CDATA_MARKS.sub(r"\1", html)
    if _TITLE_MARKUP.search(html):
        return one_line(html_text(html, to_text))
    return one_line(unescape(html))


def close_empty_elements(html: str) -> str:
    """Drop a `<script/>` or the like, and one that is never closed, so that it does not swallow the rest."""
    html = _SELF_CLOSED.sub("", html)
    last_ends = {end[1].lower(): end.start() for end in re.finditer(rf"</({_SWALLOWING})", html, re.IGNORECASE)}

    def keep_if_closed(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        # What follows an open script or style sheet is its code, in a teaser that was cut short.
        is_code = name in ("script", "style") and "src" not in tag[0]
        return tag[0] if is_code or last_ends.get(name, 0) > tag.start() else ""

    return _SWALLOWING_TAG.sub(keep_if_closed, html)
