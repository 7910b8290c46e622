import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from spidey_project.store.base import Mark, Selection, change, overwrite
from spidey_project.store.entries import CRAWLED, Entry


def entry(key, feed="f", day=1):
    return Entry(f"http://news.test/{key}", key=key, feed=feed, published=f"2026-03-{day:02}T00:00:00+00:00")


def test_a_mark_outlasts_a_poll_and_goes_with_its_entry(store):
    store.entries.put([entry("a"), entry("b", "g"), entry("page", CRAWLED)])
    store.marks.set(Selection(keys=["a", "page", "absent"]), is_read=True, is_starred=True)
    store.entries.put([replace(entry("a"), title="Corrected")])
    assert store.marks.get(["a", "b", "page"]) == {"a": Mark(True, True), "b": Mark()}
    assert store.marks.unread() == {"g": 1}
    store.entries.delete(["a"])
    store.entries.put([entry("a")])
    assert store.marks.get(["a"]) == {"a": Mark()}


def test_a_story_has_one_mark_in_every_feed(store):
    store.entries.put([entry("a"), replace(entry("a", "g"), key="copy"), entry("other", "g")])
    assert list(map(sorted, store.marks.unread_copies())) == [["f", "g"]]
    store.marks.set(Selection(feeds=["f"]), is_read=True)
    assert not store.marks.unread_copies()
    store.entries.put([replace(entry("a", "h"), key="late copy")])
    assert (store.marks.unread(), store.marks.get(["late copy"])) == ({"g": 1}, {"late copy": Mark(is_read=True)})


def test_what_arrives_later_is_not_marked(store):
    store.entries.put([entry("early")])
    shown = store.now() + 0.001
    while store.now() <= shown + 0.001:
        pass
    store.entries.put([entry("late")])
    store.marks.set(Selection(), shown, is_read=True)
    assert store.marks.get(["early", "late"]) == {"early": Mark(is_read=True), "late": Mark()}


def test_any_selection_is_listed_in_order_from_any_entry(store):
    rng = random.Random(1)
    entries = [entry(f"k{number:02}", rng.choice("fgh"), rng.randint(1, 5)) for number in range(40)]
    store.entries.put(entries)
    keys = [each.key for each in entries]
    read, starred = rng.sample(keys, 20), rng.sample(keys, 20)
    store.marks.set(Selection(keys=read), is_read=True)
    store.marks.set(Selection(keys=starred), is_starred=True)
    for _ in range(40):
        feeds, some = rng.choice([None, [], ["f", "h"]]), rng.choice([None, rng.sample(keys, 25)])
        selection = Selection(feeds, some, rng.choice([None, False]), rng.choice([None, True]))
        after, backwards = rng.choice([None, *keys[:3]]), rng.random() < 0.5
        order = sorted(entries, key=lambda each: (each.published, each.key), reverse=not backwards)
        rest = order[[each.key for each in order].index(after) + 1 :] if after else order
        expected = [
            (each.key, each.story)
            for each in rest
            if (feeds is None or each.feed in feeds) and (some is None or each.key in some)
            if (selection.is_read is None or each.key not in read) and (not selection.is_starred or each.key in starred)
        ]
        assert store.marks.listed(selection, 7, after, backwards=backwards) == expected[:7]


def test_racing_changes_of_a_record_all_count(store):
    for key in ("a/2", "b/1", "a"):
        overwrite(store.records, key, key)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: change(store.records, "a/1", lambda old: (old or 0) + 1), range(20)))
    assert list(store.records.all("a/").items()) == [("a/1", 20), ("a/2", "a/2")]
    for _ in range(2):
        overwrite(store.records, "a/1", None)
    assert list(store.records.all("a/")) == ["a/2"]
