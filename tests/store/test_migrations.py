from spidey_project.plan.jobs import Crawl
from spidey_project.store import open_store
from spidey_project.store.entries import Entry
from spidey_project.store.mongo import schema as mongo
from spidey_project.store.sqlite import schema as sqlite


def test_an_older_store_opens_whole(store_url, monkeypatch):
    crawl = Crawl("old", {"url": ["u"]}, "series", 1.0)
    with monkeypatch.context() as first_format:
        first_format.setattr("spidey_project.store.sqlite.MIGRATIONS", sqlite.MIGRATIONS[:1])
        first_format.setattr("spidey_project.store.mongo.MIGRATIONS", mongo.MIGRATIONS[:1])
        old = open_store(store_url)
        old.crawls.create(crawl)
        salt = old.salt
        old.close()
    store = open_store(store_url)
    store.entries.put([Entry(key="k", feed="f")])
    assert (store.crawls.get("old"), store.salt, store.entries.counts()) == (crawl, salt, {"f": 1})
    store.close()
