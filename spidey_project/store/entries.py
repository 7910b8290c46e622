"""An entry: one item of a feed, or one crawled page, as it is stored and searched."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from spidey_project.base.errors import StoreError
from spidey_project.store.packing import pack, unpack

# The `feed` of crawled pages.
CRAWLED = "crawl"
SENTENCE_END = re.compile(r"(?<=[.!?…。])\s+|\n+")
# These say how a reader came, and not to what.
_TRACKING = re.compile(r"(utm_\w+|at_(medium|campaign)|fbclid|gclid|mc_[ce]id|xtor)=", re.IGNORECASE)
# A date with no zone may seem this far ahead.
_MOST_AHEAD = timedelta(days=1)


class Article(StrEnum):
    NOT_WANTED = "not-wanted"
    DUE = "due"
    FETCHED = "fetched"


def digest_of(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]


def address_of(link: str) -> str:
    """Return what is the same for a link or a guid over http and https, and with and without tracking."""
    if not link.startswith(("http://", "https://")):
        return link
    rest, hash_sign, fragment = link.partition("://")[2].partition("#")
    page, _, query = rest.partition("?")
    kept = "&".join(term for term in query.split("&") if not _TRACKING.match(term))
    return f"https://{page}{'?' if kept else ''}{kept}{hash_sign}{fragment}"


@dataclass(frozen=True)
class Revision:
    """A text that an entry had before its current one."""

    title: str = ""
    content: str = ""
    # When this text was first seen, if that is known.
    seen: str | None = None
    # Empty if it only repeated `content`.
    summary: str = ""


@dataclass(frozen=True)
class Enclosure:
    """A file that comes with an entry, such as a podcast's audio."""

    url: str = ""
    type: str = ""
    # In bytes.
    length: int | None = None


@dataclass(frozen=True)
class Entry:
    """Its dates are in ISO 8601 and UTC, so they sort as text."""

    url: str = ""
    title: str = ""
    summary: str = ""
    content: str = ""
    author: str = ""
    number: str = ""
    language: str = ""
    resource_id: int | None = None
    published: str | None = None
    updated: str | None = None
    chunks: list[str] = field(default_factory=list)
    feed_title: str = ""
    categories: list[str] = field(default_factory=list)
    enclosures: list[Enclosure] = field(default_factory=list)
    # `content` with its markup, sanitised. It is empty if the text came without any.
    html: str = ""
    # When the entry, and its current text, were first seen. Release 0.1.0 recorded neither.
    first_seen: str | None = None
    seen: str | None = None
    # Oldest first.
    revisions: list[Revision] = field(default_factory=list)
    # The URL that a crawled page names as its own, or the one to which another feed has moved the story.
    canonical: str = ""

    key: str = ""
    feed: str = ""
    guid: str = ""
    # Whether other items of its feed have the same link, or it has none.
    shares_link: bool = False
    # Whether one of those has the same guid too, so that nothing identifies it in another feed.
    shares_guid: bool = False
    # A digest of the feed's own text for it.
    fingerprint: str = ""
    article: str = Article.NOT_WANTED
    # Whether `content` came from the article's page.
    has_article: bool = False
    failures: int = 0
    # When a due article may next be tried.
    retry_at: float = 0
    # When its page was last asked for, and why that failed if it did.
    asked_at: float = 0
    error: str = ""
    # When a fetched article is next asked for, and the validators to ask with.
    recheck_at: float | None = None
    etag: str = ""
    modified: str = ""
    # Whether the feed has revised it and its page is yet to follow. The two make one revision.
    is_half_revised: bool = False

    @property
    def story(self) -> str:
        """A story is the same for an article that several feeds carry, and for a page that has several URLs."""
        if not self.url or self.shares_guid:
            return self.key
        return digest_of(address_of(self.canonical or self.url), self.guid if self.shares_link else "")

    @property
    def time(self) -> str | None:
        """This is its date. Its first sight stands in for one that is missing, or was far ahead when it was seen."""
        published, seen = self.published, self.seen or self.first_seen
        if published and seen and datetime.fromisoformat(published) - datetime.fromisoformat(seen) > _MOST_AHEAD:
            return self.first_seen
        return published or self.first_seen

    @property
    def teaser(self) -> str:
        """This is its summary, unless the text has been corrected since that was written."""
        outdated = {each.summary.rstrip(" .…") for each in self.revisions if each.content != self.content}
        is_stale = any(each and each in self.summary for each in outdated)
        return "" if is_stale else self.summary

    @property
    def recency(self) -> tuple[bool, str]:
        """Among a story's texts that no correction has replaced, this is greatest for the one to show.

        A teaser that never changed does not displace a whole article.
        """
        is_teaser = self.content == self.summary and not self.has_article
        return bool(self.revisions) or not is_teaser, self.seen or ""

    @property
    def due_at(self) -> float | None:
        """This is when its page is to be fetched, if ever."""
        if self.article == Article.DUE:
            return self.retry_at
        return self.recheck_at

    @property
    def failed_at(self) -> float | None:
        return self.asked_at if self.error else None

    def plain(self) -> dict[str, Any]:
        """Return its fields as JSON values."""
        nested = {"revisions": list(map(vars, self.revisions)), "enclosures": list(map(vars, self.enclosures))}
        return vars(self) | nested

    def packed(self) -> bytes:
        return pack(self.plain())

    @classmethod
    def unpacked(cls, data: bytes) -> "Entry":
        fields = unpack(data)
        revisions = [Revision(**each) for each in fields.pop("revisions", ())]
        enclosures = [Enclosure(**each) for each in fields.pop("enclosures", ())]
        return cls(**fields, revisions=revisions, enclosures=enclosures)


def newest_of(entries: Sequence[Entry]) -> Entry:
    """Return the entry that has a story's newest text. A slow feed may bring a text after it was corrected."""

    def has_had(entry: Entry, other: Entry) -> bool:
        """Whether `other` has a text, or a sentence, that `entry` has taken back."""
        if any((each.title, each.content) == (other.title, other.content) for each in entry.revisions):
            return True
        had = {sentence for each in entry.revisions for sentence in SENTENCE_END.split(each.content)}
        taken_back = had - set(SENTENCE_END.split(entry.content))
        return not taken_back.isdisjoint(SENTENCE_END.split(other.content))

    def is_replaced(entry: Entry) -> bool:
        return any(has_had(other, entry) and not has_had(entry, other) for other in entries if other != entry)

    return max(entries, key=lambda entry: (not is_replaced(entry), entry.recency, entry.key))


def _field_in(packed: bytes, name: str) -> str:
    """Read a stored entry for a migration. One damaged entry must not keep the whole store from opening."""
    try:
        return getattr(Entry.unpacked(packed), name) or ""
    except StoreError:
        return ""


def guid_in(packed: bytes) -> str:
    return _field_in(packed, "guid")


def date_in(packed: bytes) -> str:
    return _field_in(packed, "published")


def story_in(packed: bytes) -> str:
    return _field_in(packed, "story")


def time_in(packed: bytes) -> str:
    return _field_in(packed, "time")
