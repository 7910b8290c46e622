"""Comparing a feed's items with the store. Every function blocks."""

import time
from collections.abc import Sequence
from dataclasses import replace

from spidey_project.news.feeds import pruning, updates
from spidey_project.news.feeds.config import Feed
from spidey_project.news.feeds.copies import corrected_copies
from spidey_project.news.feeds.identity import distinct_items, repeats_among
from spidey_project.news.feeds.items import Item
from spidey_project.news.feeds.revisions import Sizes
from spidey_project.news.feeds.upgrading import FormerReading, read_again
from spidey_project.store.base import Entries, Store
from spidey_project.store.entries import address_of


def compare(store: Store, feed: Feed, items: Sequence[Item], sizes: Sizes) -> updates.Changes:
    items = distinct_items(items)
    links, identifiers = {item.url for item in items}, {item.identifier for item in items}
    entries = store.entries.linking(feed.url, list(links), list(identifiers))
    repeats = repeats_among(entries)
    if repeats:
        store.entries.delete(list(repeats))
        entries = [entry for entry in entries if entry.key not in repeats]
    known_links = {entry.url for entry in entries}
    dates = {item.published for item in items if item.published and item.url not in known_links}
    dated = store.entries.dated(feed.url, list(dates))
    entries += [entry for entry in dated if entry.url not in known_links and not entry.shares_link]
    # An entry keeps its key when it moves away from the link that the key was made of.
    keys = {key for item in items for key in updates.usual_keys(feed.url, item)}
    taken = store.entries.get(list(keys - {entry.key for entry in entries}))
    known = updates.Known(entries, taken, pruning.still_pruned(store, feed.url, items))
    changes = updates.changes(feed, items, known, sizes, time.time())
    old_links = {entry.key: entry.url for entry in entries}
    moved = [
        replace(entry, url=old_links[entry.key], canonical=entry.url)
        for entry in changes.to_write
        if address_of(old_links.get(entry.key, entry.url)) != address_of(entry.url)
    ]
    return changes._replace(to_write=changes.to_write + corrected_copies(moved, store.entries))


def upgrade(
    entries: Entries, feed: Feed, items: Sequence[Item], readings: Sequence[FormerReading], sizes: Sizes
) -> None:
    """Write the feed's entries from release 0.1.0 again, as far as today's reading of them differs."""
    stored = entries.linking(feed.url, list({reading.url for reading in readings}))
    before = {entry.key: entry for entry in stored}
    entries.put([entry for entry in read_again(items, readings, stored, sizes) if entry != before[entry.key]])
