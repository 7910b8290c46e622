"""What a poll changes: pure decisions from stored entries and a feed's items."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from spidey_project.news.feeds.article_states import next_recheck, teaser_of, without_fetching
from spidey_project.news.feeds.config import Feed
from spidey_project.news.feeds.identity import entries_of
from spidey_project.news.feeds.items import Item
from spidey_project.news.feeds.revisions import Sizes, as_revision, moment, seconds_of, with_text
from spidey_project.store.entries import Article, Entry, address_of, digest_of


class Changes(NamedTuple):
    to_write: list[Entry]
    # Those of them that are new or revised.
    news: list[Entry]


class Known(NamedTuple):
    """What the store has that bears on a feed's items."""

    # The feed's entries that have the link, the identifier or the date of an item.
    entries: Sequence[Entry] = ()
    # Those of the items' `usual_keys` that other entries have.
    taken_keys: Collection[str] = ()
    # The `prune_mark` of each entry that was pruned, so that it does not come back as news.
    pruned: Collection[str] = ()


def usual_keys(feed: str, item: Item) -> tuple[str, str]:
    """Return a new entry's key if its link is its own, and if not. Two pollers that meet it agree on these."""
    return digest_of(feed, item.url, ""), digest_of(feed, item.url, item.identifier)


def prune_mark(each: Item | Entry) -> str:
    return digest_of(each.url, each.fingerprint, each.published)[:16]


def changes(feed: Feed, items: Sequence[Item], known: Known, sizes: Sizes, now: float) -> Changes:
    """Compare a feed's distinct items with its entries."""
    before = {entry.key: entry for entry in known.entries}
    carried: dict[str, Entry] = {}
    news = []
    for item, old in _pairs(feed, items, known, now):
        is_new = old.key not in before
        entry = _with_facts(feed, item, old)
        if is_new or is_revised(item, old, feed.min_update_gap):
            entry = _revised(feed, item, entry, sizes, now, is_new=is_new)
            news.append(entry.key)
        carried[entry.key] = entry
    after = before | carried
    links = Counter(entry.url for entry in after.values())
    guids = Counter((entry.url, entry.guid) for entry in after.values())
    stories = Counter(link for link, _ in {(address_of(each.url), address_of(each.guid)) for each in after.values()})
    for key, entry in after.items():
        is_shared = not entry.url or links[entry.url] > 1 or stories[address_of(entry.url)] > 1
        shares_guid = guids[entry.url, entry.guid] > 1
        if key in carried:
            entry = replace(entry, shares_link=is_shared, shares_guid=shares_guid)
            after[key] = replace(entry, recheck_at=_next_recheck(entry, feed))
        elif is_shared:
            # Its link now leads to another story.
            after[key] = without_fetching(replace(entry, shares_link=True, shares_guid=shares_guid))
    return Changes([entry for key, entry in after.items() if entry != before.get(key)], [after[key] for key in news])


def _next_recheck(entry: Entry, feed: Feed) -> float | None:
    planned = next_recheck(entry, feed.recheck)
    if planned and entry.error:
        # The server may have asked for a longer wait.
        return max(planned, entry.recheck_at or 0)
    return planned


def _pairs(feed: Feed, items: Sequence[Item], known: Known, now: float) -> Iterator[tuple[Item, Entry]]:
    """Yield each item with its entry, which is blank if it is new."""
    found = entries_of(items, known.entries)
    links = Counter(item.url for item in items)
    taken = {*known.taken_keys, *(entry.key for entry in known.entries)}
    for place, item in enumerate(items):
        if place in found:
            yield item, found[place]
        elif prune_mark(item) not in known.pruned:
            by_link, by_guid = usual_keys(feed.url, item)
            keys = [by_guid, digest_of(by_guid, item.fingerprint), digest_of(by_guid, item.fingerprint, now)]
            if item.url and links[item.url] == 1:
                keys.insert(0, by_link)
            key = next(key for key in keys if key not in taken)
            taken.add(key)
            yield item, Entry(key=key, feed=feed.url, first_seen=moment(now), seen=moment(now))


def is_revised(item: Item, old: Entry, min_update_gap: float) -> bool:
    if item.fingerprint != old.fingerprint:
        return True
    if item.updated and not old.updated:
        return True
    return _has_moved(old.updated, item.updated, min_update_gap) or _has_moved(
        old.published, item.published, min_update_gap
    )


def _has_moved(old: str | None, new: str | None, min_update_gap: float) -> bool:
    if not (old and new) or old == new:
        return False
    return abs(seconds_of(new) - seconds_of(old)) >= min_update_gap


def wants_article(feed: Feed, item: Item) -> bool:
    if not item.url or feed.fetch_articles == "never":
        return False
    return feed.fetch_articles == "always" or not item.content


def _with_facts(feed: Feed, item: Item, old: Entry) -> Entry:
    """Return the entry with all that may change without being a revision."""
    entry = replace(
        old,
        url=item.url,
        canonical=old.canonical if old.url == item.url else "",
        guid=item.identifier,
        language=feed.lang or item.language,
        resource_id=feed.resource_id,
        published=old.published or item.published,
        feed_title=item.feed_title,
        categories=list(item.categories),
        enclosures=list(item.enclosures),
    )
    if item.html and not old.has_article and old.content == (item.content or item.summary):
        entry = replace(entry, html=item.html)
    if not wants_article(feed, item):
        return without_fetching(entry)
    if old.article == Article.NOT_WANTED:
        return replace(entry, article=Article.DUE)
    if old.url != item.url:
        return replace(entry, failures=0, retry_at=0, etag="", modified="")
    return entry


def _revised(feed: Feed, item: Item, old: Entry, sizes: Sizes, now: float, *, is_new: bool) -> Entry:
    is_due = wants_article(feed, item)
    entry = replace(old, published=item.published or old.published, updated=item.updated, failures=0, retry_at=0)
    if is_due:
        entry = replace(entry, article=Article.DUE)
    if item.fingerprint == old.fingerprint:
        return entry
    # The last article stays searchable until the new one arrives.
    entry = with_item_text(entry, item, sizes, keeps_article=is_due and old.has_article)
    if not is_due:
        entry = without_fetching(entry)
    if is_new:
        return entry
    entry = as_revision(old, entry, now)
    is_half_revised = old.is_half_revised or entry.revisions != old.revisions
    return replace(entry, is_half_revised=entry.has_article and is_half_revised)


def with_item_text(entry: Entry, item: Item, sizes: Sizes, *, keeps_article: bool) -> Entry:
    entry = replace(entry, fingerprint=item.fingerprint, has_article=keeps_article)
    if keeps_article:
        entry = replace(entry, author=item.author or entry.author)
        return with_text(entry, item.title or entry.title, teaser_of(item.summary, item.content), entry.content, sizes)
    entry = replace(entry, author=item.author, html=item.html)
    return with_text(entry, item.title, item.summary, item.content or item.summary, sizes)
