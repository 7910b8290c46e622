"""The reader of plain text, and the lines, paragraphs and digest of any text."""

import re
from hashlib import sha256

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.words import SOFT_HYPHEN, page_words

FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?:.*\n)*?(?:\1|\.\.\.)[ \t]*$", re.MULTILINE)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")
_SPACES = bytes(range(ord(" ") + 1))


def source_lines(source: str) -> list[str]:
    """Divide a text into lines as an editor numbers them. `splitlines` would end one at a form feed or U+2028 too."""
    return source.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def blanked(match: re.Match[str]) -> str:
    """Give spaces in its place, so that no line or column moves."""
    return "\n".join(" " * len(line) for line in match[0].split("\n"))


def read_text(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    source, _ = decode(body, content_type.charset)
    # No crawl downloads a text for its digest alone, so that is not among the parts.
    document = Document(text_digest=text_digest(source))
    if Part.WORDS in parts:
        document.words = page_words(source)
    if Part.TEXT in parts or Part.MARKDOWN in parts:
        document.text = source.replace("\r\n", "\n").strip("\n")
    if Part.MARKDOWN in parts:
        from spidey_project.readers.to_markdown import as_markdown

        document.markdown = as_markdown("pre", [document.text])
    if Part.SHOWN_TEXT in parts:
        document.shown_text = source
    return document


def text_digest(text: str) -> str:
    """Return a digest that ignores white space, which a template may move at will."""
    letters = text.replace(SOFT_HYPHEN, "").encode(errors="replace").translate(None, _SPACES)
    return sha256(letters).hexdigest()[:16]


def paragraphs(text: str) -> str:
    """Return plain text with single spaces, and a blank line between paragraphs."""
    return join_paragraphs(re.split(r"\n\s*\n", text))


def join_paragraphs(parts: list[str]) -> str:
    tidied = [" ".join(part.split()) for part in parts]
    return _CONTROLS.sub("", "\n\n".join(filter(None, tidied)))
