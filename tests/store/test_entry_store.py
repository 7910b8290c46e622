import random
from dataclasses import replace

from spidey_project.store.entries import Article, Enclosure, Entry, Revision

A = Entry("http://news.test/a", "A", key="a", feed="f", article=Article.DUE, retry_at=5)
B = Entry("http://news.test/b", "B", key="b", feed="f")
C = replace(B, key="c", feed="g")


def waiting(store, index):
    return sorted((entry.key, entry.title) for entry, _ in store.entries.changes(index, 10))


def test_entries_are_found_by_key_link_and_due_time(store):
    store.entries.put([C, replace(B, title="old"), A])
    store.entries.put([B])
    store.entries.put_feeds({"http://news.test/rss": {"etag": "x"}})
    assert list(store.entries.all()) == [A, B, C] and store.entries.get(["c", "absent"]) == {"c": C}
    assert store.entries.linking("f", [B.url]) == [B] and store.entries.counts() == {"f": 2, "g": 1}
    assert [store.entries.due(4), store.entries.due(5), store.entries.due(5, "g")] == [[], [("f", "a")], []]
    assert store.entries.feeds() == {"http://news.test/rss": {"etag": "x"}}


def test_each_index_gets_every_change(store):
    store.entries.put([A])
    for index in "12":
        store.entries.subscribe(index)
    store.entries.indexed("1", store.entries.changes("1", 10))
    store.entries.put([B])
    store.entries.subscribe("1")
    assert (waiting(store, "1"), waiting(store, "2")) == ([("b", "B")], [("a", "A"), ("b", "B")])


def test_a_slow_indexer_that_wrote_an_old_version_queues_the_entry_again(store):
    store.entries.subscribe("1")
    store.entries.put([A])
    slow = store.entries.changes("1", 10)
    store.entries.put([replace(A, title="new")])
    store.entries.indexed("1", store.entries.changes("1", 10))
    store.entries.indexed("1", slow)
    assert waiting(store, "1") == [("a", "new")]


def test_entries_are_found_by_guid_within_a_feed_and_by_link_across_feeds(store):
    moved = replace(A, guid="42")
    store.entries.put([moved, B, replace(C, guid="42")])
    assert store.entries.linking("f", [], ["42"]) == [moved]
    assert store.entries.linking("f", [A.url], ["42"]) == [moved]
    assert sorted(entry.key for entry in store.entries.at([B.url])) == ["b", "c"]
    assert [entry.key for entry in store.entries.at([B.url], but={"b"})] == ["c"]
    assert sorted(store.entries.keys("f")) == ["a", "b"]


def test_revisions_and_enclosures_come_back_whole(store):
    revisions = [Revision("Old", "Text", None), Revision("Newer", "Words", "2026-03-17T08:00:00+00:00", "Teaser")]
    entry = replace(A, revisions=revisions, enclosures=[Enclosure("http://news.test/a.mp3", "audio/mpeg", 7)])
    store.entries.put([entry])
    assert store.entries.get(["a"]) == {"a": entry}


def test_a_deleted_entry_leaves_every_queue(store):
    store.entries.subscribe("1")
    store.entries.put([A, B, replace(C, content=random.Random(1).randbytes(700_000).hex())])
    slow = store.entries.changes("1", 10)
    store.entries.delete(["a", "c", "absent"])
    assert list(store.entries.all()) == [B]
    assert store.entries.present(["a", "b", "c"]) == ["b"]
    assert waiting(store, "1") == [("b", "B")]
    assert store.entries.due(5) == []
    store.entries.indexed("1", slow)
    assert waiting(store, "1") == []


def test_a_recheck_is_due_and_failures_are_counted_by_feed(store):
    failed = [replace(A, error="404", asked_at=30), replace(B, error="wall", asked_at=20, recheck_at=3)]
    store.entries.put([*failed, replace(C, asked_at=40)])
    assert store.entries.due(4) == [("f", "b")]
    assert store.entries.failures(20) == {"f": (2, "a")}
    assert store.entries.failures(21) == {"f": (1, "a")}
    store.entries.put([A, B])
    assert store.entries.failures(0) == {}


def test_subscriptions_are_apart_from_the_feeds_records(store):
    store.entries.put_subscriptions({"f": {"lang": "en"}, "g": {}})
    store.entries.put_feeds({"f": {"etag": "x"}, "g": {}})
    store.entries.delete_subscriptions(["g"])
    store.entries.delete_feeds(["f"])
    assert store.entries.subscriptions() == {"f": {"lang": "en"}}
    assert store.entries.feeds() == {"g": {}}
