"""Two processes may write one record at once. The last write wins, and every read is whole."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from spidey_project.plan.jobs import Crawl, Frontier
from spidey_project.store import open_store
from spidey_project.store.entries import Entry

# These stay over 512 kB when they are compressed, and the last is small.
TEXTS = [random.Random(seed).randbytes(size).hex() for seed, size in enumerate((600_000, 600_000, 10))]


class Note:
    def __init__(self, store):
        self.put = lambda text: store.notes.put("key", text.encode())
        self.get = lambda: (store.notes.get("key") or b"").decode()
        self.delete = lambda: store.notes.delete("key")


class StoredEntry:
    def __init__(self, store):
        self.put = lambda text: store.entries.put([Entry(key="key", content=text)])
        self.get = lambda: store.entries.get(["key"]).get("key", Entry()).content
        self.delete = lambda: store.entries.delete(["key"])


@pytest.mark.parametrize("kind", [Note, StoredEntry])
@pytest.mark.parametrize("other", [*TEXTS, ""], ids=["the same", "large", "small", "a deletion"])
def test_the_last_write_wins(store, store_url, kind, other):
    together = Barrier(3, timeout=30)

    def write(text):
        with closing(open_store(store_url)) as own:
            record = kind(own)
            for _ in range(6):
                together.wait()
                record.put(text) if text else record.delete()
                together.wait()

    record, either = kind(store), {TEXTS[0], other}
    record.put(TEXTS[0])
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, text) for text in (TEXTS[0], other)]
        for _ in range(6):
            together.wait()
            during = {record.get() for _ in range(3)}
            together.wait()
            assert during | {record.get()} <= either
        assert [writer.result() for writer in writers] == [None, None]


def test_a_crawl_may_have_more_start_urls_than_a_document_holds(store):
    urls = [f"https://site{number}.test/{'x' * 100}" for number in range(150_000)]
    hosts = [url.split("/")[2] for url in urls]
    store.crawls.create(Crawl("c", {"url": urls}, "s", 0, Frontier(hosts=hosts)))
    first = store.crawls.get("c").frontier.round
    for step in (1, 2, 2):
        store.crawls.advance("c", Frontier(round=first + step, hosts=hosts[step:]))
    [crawl] = store.crawls.all()
    assert (crawl.options["url"] == urls, crawl.frontier.hosts == hosts[2:]) == (True, True)
