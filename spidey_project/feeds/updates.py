"""What a poll changes: pure decisions from stored entries and a feed's items."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from spidey_project.feeds.articles import ArticleText
from spidey_project.feeds.config import Feed
from spidey_project.feeds.parsing import Item
from spidey_project.net.backoff import back_off
from spidey_project.search.chunks import split_text
from spidey_project.store.entries import Article, Entry, digest_of

# A failed article is tried at every poll this many times, then ever more rarely.
_PROMPT_TRIES = 10
_HOUR, _WEEK = 3600, 7 * 86400

Sizes = tuple[int, int]


def changed_entries(feed: Feed, items: Sequence[Item], stored: Sequence[Entry], sizes: Sizes) -> list[Entry]:
    """The entries to write. `stored` are the feed's entries with the same links as `items`."""
    before = {entry.key: entry for entry in stored}
    entries = (_updated(feed, item, old, sizes) for item, old in _pair(feed, items, stored))
    return [entry for entry in entries if entry != before.get(entry.key)]


def _pair(feed: Feed, items: Sequence[Item], stored: Sequence[Entry]) -> Iterator[tuple[Item, Entry]]:
    """Each item with its entry, which is blank if it is new."""
    by_link: defaultdict[str, dict[str, Item]] = defaultdict(dict)
    known: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for item in items:
        first = by_link[item.url].setdefault(item.identifier, item)
        if not item.guid and first.fingerprint != item.fingerprint:
            # Alerts often have no guid, and differ only in their text.
            by_link[item.url].setdefault(digest_of(item.identifier, item.fingerprint), item)
    for entry in stored:
        known[entry.url][entry.guid] = entry
    keys = {entry.key for entry in stored}
    for url, sharing in by_link.items():
        olds = known[url]
        is_shared = not url or len(sharing) > 1 or len(olds) > 1
        for guid, item in sharing.items():
            old = olds.get(guid) if is_shared else next(iter(olds.values()), None)
            if old is None:
                key = digest_of(feed.url, url, guid if is_shared else "")
                while key in keys:
                    key = digest_of(key)
                old = Entry(url, key=key, feed=feed.url)
            yield item, replace(old, guid=guid, shares_link=is_shared)


def is_revised(item: Item, old: Entry, min_update_gap: float) -> bool:
    if item.fingerprint != old.fingerprint:
        return True
    if item.updated and old.updated and item.updated != old.updated:
        moved = datetime.fromisoformat(item.updated) - datetime.fromisoformat(old.updated)
        return abs(moved.total_seconds()) >= min_update_gap
    return item.updated != old.updated


def _updated(feed: Feed, item: Item, old: Entry, sizes: Sizes) -> Entry:
    entry = replace(old, language=feed.lang or item.language, resource_id=feed.resource_id)
    mode = feed.fetch_articles
    wants_article = bool(item.url) and (mode == "always" or (mode == "auto" and not item.content))
    if not is_revised(item, old, feed.min_update_gap):
        if wants_article and old.article == Article.NOT_WANTED:
            return replace(entry, article=Article.DUE)
        return replace(entry, article=Article.NOT_WANTED) if not wants_article and old.article == Article.DUE else entry
    # The last article stays searchable until the new one arrives.
    keeps_article = wants_article and old.has_article
    content = old.content if keeps_article else item.content or item.summary
    return replace(
        entry,
        title=item.title or (old.title if keeps_article else ""),
        summary=item.summary,
        content=content,
        chunks=split_text(content, *sizes),
        author=item.author or (old.author if keeps_article else ""),
        published=item.published or old.published,
        updated=item.updated,
        fingerprint=item.fingerprint,
        article=Article.DUE if wants_article else Article.NOT_WANTED,
        has_article=keeps_article,
        failures=0,
        retry_at=0,
    )


def with_article(entry: Entry, text: ArticleText, sizes: Sizes) -> Entry:
    return replace(
        entry,
        **{name: value for name, value in text._asdict().items() if value},
        chunks=split_text(text.content, *sizes),
        article=Article.FETCHED,
        has_article=True,
        failures=0,
        retry_at=0,
    )


def after_failure(entry: Entry, now: float) -> Entry:
    late = entry.failures + 1 - _PROMPT_TRIES
    return replace(entry, failures=entry.failures + 1, retry_at=now + back_off(late, _HOUR, _WEEK) if late >= 0 else 0)
