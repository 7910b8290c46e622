from spidey_project.store import open_store
from spidey_project.store.entries import Entry
from spidey_project.store.mongo import schema as mongo
from spidey_project.store.sqlite import schema as sqlite


def test_a_store_of_the_first_format_opens_whole(store_url, monkeypatch):
    """No release wrote it. tests/release has the stores of those that did."""
    with monkeypatch.context() as first_format:
        first_format.setattr("spidey_project.store.sqlite.MIGRATIONS", sqlite.MIGRATIONS[:1])
        first_format.setattr("spidey_project.store.mongo.MIGRATIONS", mongo.MIGRATIONS[:1])
        old = open_store(store_url)
        old.notes.put("old", b"kept")
        salt = old.salt
        old.close()
    store = open_store(store_url)
    store.entries.put([Entry(key="k", feed="f")])
    assert (store.notes.get("old"), store.salt, store.entries.counts()) == (b"kept", salt, {"f": 1})
    store.close()
