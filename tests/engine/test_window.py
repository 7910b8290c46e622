"""A worker's window, filled from a real store as the pump fills it."""

from contextlib import closing

import pytest

from spidey_project.engine.window import Window
from spidey_project.plan.jobs import Crawl, Frontier, Job, place_of
from spidey_project.store import open_store


@pytest.mark.parametrize("slow", ["http://slow.test/", "http://user:word@slow.test/", "file:///site/"])
def test_an_origin_that_never_answers_takes_its_fill_and_no_more(slow, store_url):
    urls = [f"{top}{number}" for number in range(300) for top in (slow, "http://fast.test/")]
    window, answered = Window(concurrency=8), 0
    with closing(open_store(store_url)) as store:
        store.crawls.create(Crawl("c", {}, "s", 0.0))
        store.jobs.add("c", [Job(place_of(slot), url, 0, 0, turn=slot // 2) for slot, url in enumerate(urls)])
        for _ in range(60):
            room = window.room(128, Frontier(round=0, origins=2))
            for lease in store.jobs.claim("c", 0, "w", room.jobs, 30, but=room.but) if room.jobs > 0 else ():
                window.hold(lease)
                if not lease.job.url.startswith(slow):
                    window.let_go(lease)
                    answered += 1
    assert answered == 300
    assert len(window.held) < 50
