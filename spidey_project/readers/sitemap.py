"""The reader of sitemaps, their indexes, and the `Sitemap:` lines of a robots.txt."""

import re
import zlib
from contextlib import suppress
from html import escape
from html.entities import html5
from xml.parsers import expat

from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import ContentType
from spidey_project.base.net.urls import WEB_SCHEMES
from spidey_project.readers.documents import Reference, Sitemap
from spidey_project.readers.resolving import resolved
from spidey_project.readers.text import source_lines

# The limits of the protocol, for one file.
MOST_ENTRIES = 50_000
MOST_BYTES = 50 * 1024 * 1024

ROBOTS_TXT = "/robots.txt"
_TYPES = frozenset({"application/xml", "text/xml", "text/plain"})
_NAME = re.compile(r"sitemap[^/]*$|\.xml$|\.(xml|txt)\.gz$", re.IGNORECASE)
_ROOT = re.compile(r"<(?:[\w.-]+:)?(urlset|sitemapindex)[\s>/]")
_ROBOTS_LINE = re.compile(r"\s*sitemap\s*:\s*(\S+)", re.IGNORECASE)
_ENTRY_START = re.compile(r"(?=<(?:[\w.-]+:)?(?:url|sitemap)[\s>])")
# Outside CDATA, one that begins no character reference. Templates write them as in HTML.
_AMPERSAND = re.compile(r"<!\[CDATA\[[^<]*?\]\]>|&(?!#)(\w{1,32};)?")
_GZIP = b"\x1f\x8b"


class _TooLongError(Exception):
    pass


def may_be_sitemap(url: str, content_type: ContentType) -> bool:
    return content_type in _TYPES or _NAME.search(url.partition("?")[0]) is not None


def read_sitemap(url: str, body: bytes, content_type: ContentType) -> Sitemap | None:
    """Give None for a body that is no sitemap."""
    if body.startswith(_GZIP):
        try:
            body = _unpack(body)
        except zlib.error:
            return Sitemap([], [], "its gzip data is damaged")
    text, _ = decode(body[: MOST_BYTES + 1], content_type.charset)
    if url.endswith(ROBOTS_TXT):
        return Sitemap([], resolved(_named_in_robots_txt(text), url))
    entries: list[Reference] = []
    root = _ROOT.search(text, 0, 10_000) if text.lstrip().startswith("<") else None
    problem = ""
    try:
        if root:
            problem = _read_xml(text, entries)
        elif not _read_lines(text, entries):
            return None
    except _TooLongError:
        problem = f"it has more than the {MOST_ENTRIES:,} entries that a sitemap may have"
    if len(body) > MOST_BYTES:
        # The last one may have been cut short.
        del entries[-1:]
        problem = "it is larger than the 50 MiB that a sitemap may be"
    if root and root[1] == "sitemapindex":
        return Sitemap([], resolved(entries, url), problem)
    return Sitemap(resolved(entries, url), [], problem)


def _unpack(body: bytes) -> bytes:
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    unpacked = unpacker.decompress(body, MOST_BYTES + 1)
    if not unpacker.eof and len(unpacked) <= MOST_BYTES:
        raise zlib.error
    return unpacked


def _named_in_robots_txt(text: str) -> list[Reference]:
    matches = enumerate(map(_ROBOTS_LINE.match, source_lines(text)), 1)
    return [Reference(match[1], "", line) for line, match in matches if match][:MOST_ENTRIES]


def _add(entries: list[Reference], href: str, line: int) -> None:
    if len(entries) == MOST_ENTRIES:
        raise _TooLongError
    entries.append(Reference(href, "", line))


def _read_lines(text: str, entries: list[Reference]) -> bool:
    """Say whether the text is a list of URLs. It may have comments and a title, but most of it must be URLs."""
    others = 0
    for number, line in enumerate(source_lines(text), 1):
        href = line.strip(" \t\ufeff\x1a\xa0\u200b")
        if href.lower().startswith(WEB_SCHEMES):
            _add(entries, href, number)
        elif href and not href.startswith("#"):
            others += 1
    return len(entries) > others


def _blank_lines(text: str) -> int:
    return text.count("\n", 0, len(text) - len(text.lstrip()))


def _read_xml(text: str, entries: list[Reference]) -> str:
    """Say what is wrong with it, if anything. A fault costs no more than the entry that has it."""
    text = _AMPERSAND.sub(_as_in_html, text)
    # Many generators print blank lines before the XML declaration, and search engines put up with it.
    above = _blank_lines(text)
    try:
        _parse(text.strip(), above, entries)
    except expat.ExpatError as error:
        entries.clear()
        _read_each_entry(text, entries)
        return f"it is not valid XML: {expat.ErrorString(error.code)} on line {error.lineno + above}"
    return ""


def _as_in_html(ampersand: re.Match[str]) -> str:
    if ampersand[0].startswith("<"):
        return ampersand[0]
    return escape(html5.get(ampersand[1] or "", ampersand[0]))


def _read_each_entry(text: str, entries: list[Reference]) -> None:
    above = 0
    for piece in _ENTRY_START.split(text):
        with suppress(expat.ExpatError):
            _parse(f"<urlset>{piece}", above, entries)
        above += piece.count("\n")


def _parse(text: str, above: int, entries: list[Reference]) -> None:
    """`above` is how many lines of the file come before `text`."""
    parser = expat.ParserCreate()
    path: list[str] = []
    pieces: list[str] = []
    line = 0

    def is_in_entry() -> bool:
        """An image or a video has a `loc` too, but further down."""
        return path[1:] in (["url", "loc"], ["sitemap", "loc"])

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal line
        path.append(name.rpartition(":")[2])
        pieces.clear()
        line = parser.CurrentLineNumber + above

    def end(name: str) -> None:
        href = "".join(pieces).strip()
        if href and len(path) == 3 and is_in_entry():
            _add(entries, href, line)
        path.pop()
        pieces.clear()

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = pieces.append
    parser.Parse(text, True)
