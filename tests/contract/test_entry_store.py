from dataclasses import replace

from spidey_project.store.entries import Article, Entry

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
