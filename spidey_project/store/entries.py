"""An entry: one item of a feed, or one crawled page, as it is stored and searched."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

from spidey_project.store.packing import pack, unpack

# The `feed` of crawled pages.
CRAWLED = "crawl"


class Article(StrEnum):
    NOT_WANTED = "not-wanted"
    DUE = "due"
    FETCHED = "fetched"


def digest_of(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True)
class Entry:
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

    key: str = ""
    feed: str = ""
    guid: str = ""
    # Whether other items of its feed have the same link, or it has none.
    shares_link: bool = False
    # A digest of the feed's own text for it.
    fingerprint: str = ""
    article: str = Article.NOT_WANTED
    # Whether `content` came from the article's page.
    has_article: bool = False
    failures: int = 0
    # When a due article may next be tried.
    retry_at: float = 0

    @property
    def story(self) -> str:
        """The same for an article that several feeds carry."""
        if not self.url:
            return self.key
        return digest_of(self.url, self.guid if self.shares_link else "")

    def packed(self) -> bytes:
        return pack(vars(self))

    @classmethod
    def unpacked(cls, data: bytes) -> "Entry":
        return cls(**unpack(data))
