"""What a feed says of an entry, whatever the feed's format."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.urls import WEB_SCHEMES, resolve
from spidey_project.readers.text import paragraphs
from spidey_project.store.entries import Enclosure, digest_of


class NotAFeedError(SpideyError):
    def __str__(self) -> str:
        return "the answer is not an RSS, Atom or JSON feed"


@dataclass(frozen=True)
class Item:
    """Its texts are plain text, but for `html`."""

    url: str = ""
    guid: str = ""
    title: str = ""
    summary: str = ""
    # Empty if the feed has only a teaser.
    content: str = ""
    author: str = ""
    language: str = ""
    published: str | None = None
    updated: str | None = None
    feed_title: str = ""
    categories: tuple[str, ...] = ()
    enclosures: tuple[Enclosure, ...] = ()
    # The markup of its content, or else of its summary, and what its links are relative to if that is not `url`.
    html: str = ""
    base: str = ""

    @property
    def fingerprint(self) -> str:
        return digest_of(self.title, self.summary, self.content, self.author)

    @property
    def identifier(self) -> str:
        """An item is known by its guid, or by the nearest thing to one."""
        return self.guid or digest_of(self.title or self.summary or self.content, self.published)


def link_of(base: str, href: str, guid: str = "") -> str:
    """Return the web address that `href` names. Without one, a guid that is an address will do."""
    with suppress(ValueError):
        if href.strip():
            return resolve(base, href) or ""
        if guid.startswith(WEB_SCHEMES):
            return resolve(base, guid) or ""
    return ""


def one_line(text: str) -> str:
    return " ".join(paragraphs(text).split())


def distinct_lines(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(one_line, texts))))


def enclosures_of(base: str, files: Iterable[tuple[str, str, str]]) -> tuple[Enclosure, ...]:
    """Read each file's address, type and length. Feeds write a length of 0 for one that they don't know."""
    found: dict[str, Enclosure] = {}
    for href, kind, written_length in files:
        url = link_of(base, href)
        length = None
        if written_length.strip().isdecimal() and len(written_length) < 16:
            length = int(written_length) or None
        if url:
            found.setdefault(url, Enclosure(url, one_line(kind), length))
    return tuple(found.values())
