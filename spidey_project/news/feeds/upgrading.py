"""Bringing the entries that release 0.1.0 stored up to today's reading of the same items, with no revision."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from spidey_project.news.feeds.former import FormerReading
from spidey_project.news.feeds.items import Item
from spidey_project.news.feeds.revisions import Sizes
from spidey_project.news.feeds.updates import with_item_text
from spidey_project.store.entries import Entry


def read_again(
    items: Sequence[Item], readings: Sequence[FormerReading], stored: Sequence[Entry], sizes: Sizes
) -> list[Entry]:
    """Return the old entries whose items have not been edited since, as those items read today."""
    old: defaultdict[FormerReading, list[Entry]] = defaultdict(list)
    for entry in stored:
        if not entry.first_seen:
            old[FormerReading(entry.url, entry.fingerprint)].append(entry)
    upgraded = []
    for item, reading in zip(items, readings, strict=True):
        found = _entry_of(item, old[reading])
        if found:
            old[reading].remove(found)
            upgraded.append(_as_read_today(found, item, sizes))
    return upgraded


def _entry_of(item: Item, alike: list[Entry]) -> Entry | None:
    """Choose among the entries with one link and one text, such as an alert that is given every week."""
    for entry in alike:
        if entry.guid == item.identifier:
            return entry
    # Without a guid, the identifier changes when a date or a title is read better.
    return next(
        (entry for entry in alike if not item.guid and entry.published in (None, item.published, entry.updated)), None
    )


def _as_read_today(entry: Entry, item: Item, sizes: Sizes) -> Entry:
    if item.fingerprint != entry.fingerprint:
        entry = with_item_text(entry, item, sizes, keeps_article=entry.has_article)
    if item.url != entry.url:
        entry = replace(entry, url=item.url, failures=0, retry_at=0)
    published = entry.published
    if published in (None, entry.updated):
        # It could not be read, and `updated` may have stood in for it.
        published = item.published or published
    return replace(entry, guid=item.identifier, published=published, updated=entry.updated or item.updated)
