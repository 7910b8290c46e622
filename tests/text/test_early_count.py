"""Words that are counted while the crawl runs come to the same as a fold of the store."""

import random
from collections import Counter

import pytest

from spidey_project.crawls.runs import Stores, find_crawl
from spidey_project.processors.keeping import HeadStart
from spidey_project.readers.words import count_words
from spidey_project.store.packing import pack, unpack
from spidey_project.store.view import CrawlView
from tests.site import page

NAME = "word-counter"


def test_a_crawl_with_many_words_counts_each_once(serve, spidey, monkeypatch):
    monkeypatch.setattr("spidey_project.engine.early_count._BATCH_BYTES", 2000)
    rng = random.Random(1)
    texts = {f"/{number}": [f"w{rng.randrange(500)}" for _ in range(200)] for number in range(40)}
    site = serve({path: f"<p>{' '.join(words)}" for path, words in texts.items()})
    # The last page keeps the crawl open while the others are counted.
    site.routes["/39"] = page(text=" ".join(texts["/39"]), delay=1)

    run = spidey.crawl(*map(site.url, texts))

    assert run.report["results"][NAME] == Counter(word for words in texts.values() for word in words)


@pytest.fixture
def view(serve, spidey):
    site = serve({"/a": "<p>one two", "/b": "<p>two", "/c": "<p>three"})
    spidey.crawl(*map(site.url, site.routes), "--store", "sqlite:///words.db", "--crawl-id", "words")
    with Stores() as stores:
        store = stores.open("sqlite:///words.db")
        yield CrawlView(store, find_crawl(store, "words"))


def values_after(covered, view):
    head_start = HeadStart(count_words(unpack(data) for _, data in covered))
    for place, data in covered:
        head_start.cover(place, data)
    return list(head_start.read(NAME, view))


def test_a_head_start_stands_for_the_values_that_it_covers(view):
    first, second, _ = view.store.jobs.values("words", NAME)
    assert values_after([first, second], view) == [{"one": 1, "two": 2}, "three"]


def test_a_head_start_with_a_value_that_the_store_refused_is_not_used(view):
    first, second, _ = view.store.jobs.values("words", NAME)
    of_a_lost_lease = (second[0], pack("another answer"))
    of_a_page_that_is_still_open = (second[0] + 1, second[1])
    for covered in ([], [first, first], [first, of_a_lost_lease], [first, of_a_page_that_is_still_open]):
        assert values_after(covered, view) == ["one two", "two", "three"]
