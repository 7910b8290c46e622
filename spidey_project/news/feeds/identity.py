"""Which stored entry each item is. Neither links nor guids can be trusted alone: feeds reuse both, and change both."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from spidey_project.news.feeds.article_states import feed_text, teaser_of
from spidey_project.news.feeds.items import Item
from spidey_project.store.entries import Entry, address_of

# The BBC numbers the places at which its feed lists one story.
_PLACE = re.compile(r"#\d+$")
_NEARLY_ALL, _HALF = 0.8, 0.5
_LONGEST_BOILERPLATE = 300
_WORDS_COMPARED = 1000
# A feed that dates everything alike, and changes every link, would take quadratic time.
_MOST_PAIRS = 2000


class _Marks(NamedTuple):
    """What an item and an entry can be compared by."""

    url: str
    guid: str
    title: str
    fingerprint: str
    published: str | None

    @classmethod
    def of(cls, each: Item | Entry, spelling: Callable[[str], str]) -> "_Marks":
        guid = each.identifier if isinstance(each, Item) else each.guid
        return cls(spelling(each.url), spelling(guid), each.title, each.fingerprint, each.published)


class _Rule(NamedTuple):
    """An item is the entry that has the same `key`. A key of None matches nothing."""

    key: Callable[[_Marks], Hashable]
    # Whether the key counts only if no other item and no other entry has it.
    must_be_sole: bool = True
    allows: Callable[[Item, Entry], bool] = lambda item, entry: True


def _has_same_text_or_title(item: Item, entry: Entry) -> bool:
    return item.fingerprint == entry.fingerprint or (bool(item.title) and item.title == entry.title)


def _is_copy_under_one_guid(item: Item, entry: Entry) -> bool:
    """Without a guid, the identifier is only a title and a date, and an undated title may be a column's."""
    return item.fingerprint == entry.fingerprint and bool(item.guid or item.published)


def _is_edit_under_one_guid(item: Item, entry: Entry) -> bool:
    return bool(item.guid) and not _is_another_story(item, entry)


def _is_edit_with_no_guid(item: Item, entry: Entry) -> bool:
    return not (item.guid and entry.guid) and not _is_another_story(item, entry)


def _is_another_story(item: Item, entry: Entry) -> bool:
    """An edit leaves the date, or else some words of the headline or many of the text."""
    if not (item.published and entry.published) or item.published == entry.published:
        return False
    if item.title == entry.title != "" or _words(item.title) & _words(entry.title):
        return False
    new, old = _words(f"{item.summary} {item.content}"), _words(f"{entry.summary} {entry.content}")
    return len(new & old) * 2 < len(new)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.casefold()))


# The surest first, so that a looser rule can't take an entry from the item that it really is.
_RULES = (
    # Nothing changed.
    _Rule(lambda marks: (marks.url, marks.guid, marks.fingerprint), must_be_sole=False),
    # Only the guid changed, or only the link.
    _Rule(lambda marks: (marks.url, marks.fingerprint, marks.published), must_be_sole=False),
    _Rule(lambda marks: marks.guid, allows=_is_copy_under_one_guid),
    # The text changed.
    _Rule(lambda marks: (marks.url, marks.guid)),
    _Rule(lambda marks: (marks.url, marks.guid, marks.title)),
    # The text changed, and the guid or the link with it.
    _Rule(lambda marks: marks.url or None, allows=_has_same_text_or_title),
    _Rule(lambda marks: marks.guid, allows=_is_edit_under_one_guid),
    _Rule(lambda marks: marks.url or None, allows=_is_edit_with_no_guid),
)


def distinct_items(items: Sequence[Item]) -> list[Item]:
    """Return the items without those that the feed lists twice."""
    distinct = []
    seen: set[Hashable] = set()
    for item in items:
        place = _story_of(item.url, item.identifier)
        marks: list[Hashable] = [(place, item.fingerprint)]
        if item.title and _has_time(item) and _PLACE.search(item.guid):
            marks.append((place, item.title, item.published))
        if seen.isdisjoint(marks):
            distinct.append(item)
        seen.update(marks)
    return distinct


def entries_of(items: Sequence[Item], stored: Sequence[Entry]) -> dict[int, Entry]:
    """Return the entry of each item that has one, by the item's place. No entry is given twice.

    `items` are distinct, and `stored` has every entry of the feed with the link, identifier or date of one of them.
    """
    found: dict[int, Entry] = {}
    # As they are written first, since a store may have an entry under each spelling.
    for spelling in (str, address_of):
        item_marks = [_Marks.of(each, spelling) for each in items]
        entries = [(_Marks.of(each, spelling), each) for each in stored]
        for rule in _RULES:
            if len(found) in (len(items), len(stored)):
                return found
            _apply(rule, items, item_marks, entries, found)
    _find_reworded(items, stored, found)
    return found


def _apply(
    rule: _Rule,
    items: Sequence[Item],
    marks: Sequence[_Marks],
    stored: Sequence[tuple[_Marks, Entry]],
    found: dict[int, Entry],
) -> None:
    keys = [rule.key(each) for each in marks]
    item_counts = Counter(keys)
    entry_counts: Counter[Hashable] = Counter()
    taken = {entry.key for entry in found.values()}
    free: defaultdict[Hashable, list[Entry]] = defaultdict(list)
    for entry_marks, entry in stored:
        key = rule.key(entry_marks)
        entry_counts[key] += 1
        if entry.key not in taken:
            free[key].append(entry)
    for place, key in enumerate(keys):
        if place in found or key is None or not free[key]:
            continue
        if rule.must_be_sole and (item_counts[key] > 1 or entry_counts[key] > 1):
            continue
        if rule.allows(items[place], free[key][-1]):
            found[place] = free[key].pop()


def _find_reworded(items: Sequence[Item], stored: Sequence[Entry], found: dict[int, Entry]) -> None:
    """A corrected headline takes the link with it, and a guid that is made of that. The date and the text stay."""
    taken = {entry.key for entry in found.values()}
    left: defaultdict[str | None, list[Entry]] = defaultdict(list)
    for entry in stored:
        if entry.published and entry.key not in taken:
            left[entry.published].append(entry)
    new = {place: item for place, item in enumerate(items) if place not in found}
    if sum(len(left[item.published]) for item in new.values()) > _MOST_PAIRS:
        return
    # A time that other items have too is a local midnight, or that of a batch.
    times = Counter(map(_time_of, items))
    for place, item in new.items():
        has_own_time = _has_time(item) and times[_time_of(item)] == 1
        alike = [entry for entry in left[item.published] if _is_reworded(item, entry, has_own_time=has_own_time)]
        if len(alike) == 1:
            found[place] = alike[0]
            left[item.published].remove(alike[0])


def _time_of(item: Item) -> str:
    return (item.published or "").partition("T")[2]


def _has_time(item: Item) -> bool:
    return bool(item.published) and not _time_of(item).startswith("00:00:00")


def _is_reworded(item: Item, entry: Entry, *, has_own_time: bool) -> bool:
    is_numbered = _PLACE.search(item.guid) and _has_time(item)
    if is_numbered and _story_of(item.url, item.guid) == _story_of(entry.url, entry.guid):
        return True
    if item.url == entry.url or address_of(item.guid) not in ("", address_of(item.url)):
        return False
    text = teaser_of(item.summary, item.content)
    likeness = _likeness(text, feed_text(entry))
    if len(text) > _LONGEST_BOILERPLATE:
        return likeness >= _NEARLY_ALL
    # Many stories share a day, and a short text may be a template's.
    return has_own_time and likeness >= _HALF and _likeness(item.title, entry.title) >= _HALF


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.split()[:_WORDS_COMPARED], other.split()[:_WORDS_COMPARED]).ratio()


def _story_of(url: str, guid: str) -> tuple[str, str]:
    return address_of(url), _PLACE.sub("", address_of(guid))


def repeats_among(entries: Sequence[Entry]) -> set[str]:
    """Return the keys of the copies that release 0.2.0 stored of a story that its feed listed at several places."""
    kept: dict[Hashable, str] = {}
    numbered = [entry for entry in entries if _PLACE.search(entry.guid)]
    for entry in sorted(numbered, key=lambda entry: (-len(entry.revisions), entry.guid)):
        kept.setdefault((_story_of(entry.url, entry.guid), entry.fingerprint, entry.published), entry.key)
    return {entry.key for entry in numbered} - set(kept.values())
