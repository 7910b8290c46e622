"""How long the web page's screens take, on a crawl of 100,000 pages and on 100,000 entries."""

import random
import re
import time
from contextlib import closing, contextmanager
from itertools import accumulate
from statistics import median

import httpx
import psutil

from benchmarks.measuring import generated_site, measure, resident_megabytes, scratch
from scripts.local_cluster import free_port
from spidey_project.crawls.status import timestamp
from spidey_project.news.feeds.health import FeedState
from spidey_project.news.search.service import Search, open_index
from spidey_project.store import open_store
from spidey_project.store.entries import Entry, Revision
from tests.support import SPIDEY, environment, nginx, server_process

_FEEDS = 200


def web(size=100_000):
    with scratch() as folder:
        with nginx(generated_site(size), folder) as origin:
            # That page is in the menu, so this makes one finding with a place on every page.
            broken = ("--remap", f"{origin}/p/14.html {origin}/gone.html", "--fail-on", "never")
            measure([*SPIDEY, "check", f"{origin}/p/0.html", *broken, "--concurrency", 16, "--crawl-id", "c"], folder)
        _time_crawl(folder, origin)
    with scratch() as folder:
        _time_news(folder, _fill_with_entries(folder, size))


@contextmanager
def _serving(folder):
    port = free_port()
    with (
        server_process([*SPIDEY, "serve", "--port", port], port, cwd=folder, env=environment()) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client,
    ):
        yield client
        print(f"\nThe server has {resident_megabytes(psutil.Process(process.pid)):.0f} MB.\n")


def _timed(client, path):
    began = time.perf_counter()
    text = client.get(path).raise_for_status().text
    return time.perf_counter() - began, text


def _print_times(client, screens):
    print("| screen | first, s | median of 9, s | slowest, s |\n|---|---|---|---|")
    for name, path in screens.items():
        first, *times = (_timed(client, path)[0] for _ in range(10))
        print(f"| {name} | {first:.2f} | {median(times):.2f} | {max(times):.2f} |")


def _time_crawl(folder, origin):
    with _serving(folder) as client:
        site = re.search(r'href="(/sites/\w+)"', client.get("/").text)[1]
        for name, path in (("results", "/crawls/c"), ("table", "/crawls/c/pages")):
            began, answers = time.perf_counter(), [_timed(client, path)]
            while "Preparing" in answers[-1][1]:
                time.sleep(0.7)
                answers.append(_timed(client, path))
            slowest = max(seconds for seconds, _ in answers)
            print(f"The {name}: ready after {time.perf_counter() - began:.1f} s; until then, {slowest:.2f} s an answer")
        screens = {
            "Sites": "/",
            "a site": site,
            "Results": "/crawls/c",
            "Results, by page": "/crawls/c?by=page",
            "Results, filtered": "/crawls/c?q=p/9999",
            "Results, by page and filtered": "/crawls/c?q=p/99999&by=page",
            "a finding's last places": f"/crawls/c/finding?url={origin}/gone.html&offset=99800",
            "Pages": "/crawls/c/pages",
            "Pages, searched and sorted": "/crawls/c/pages?q=7&sort=-inlinks&show=html&offset=20000",
            "a page": f"/crawls/c/page?url={origin}/p/5000.html",
            "a page that all link to": f"/crawls/c/page?url={origin}/gone.html",
            "Tree": f"/crawls/c/tree?url={origin}/p/0.html",
        }
        _print_times(client, screens)


def _fill_with_entries(folder, size):
    """Give the vocabulary, commonest first. An entry has 120 words, by Zipf's law."""
    rng = random.Random(1)
    vocabulary = list(dict.fromkeys("".join(rng.choices("bcdfghklmnprtaou", k=7)) for _ in range(50_000)))
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    url = f"sqlite:///{folder}/.spidey/spidey.db"
    with closing(open_store(url)) as store, closing(open_index(None, store, url)) as index:
        feeds = [f"http://news.test/{number}" for number in range(_FEEDS)]
        store.entries.put_feeds(
            {feed: vars(FeedState(title=f"News {feed[17:]}", folder=f"Folder {feed[-1]}")) for feed in feeds}
        )
        for start in range(0, size, 1000):
            texts = (" ".join(rng.choices(vocabulary, cum_weights=weights, k=120)) for _ in range(1000))
            store.entries.put([_entry(number, text, feeds) for number, text in enumerate(texts, start)])
        Search(store, index).catch_up()
    return vocabulary


def _entry(number, text, feeds):
    return Entry(
        url=f"http://news.test/story/{number}",
        title=text[:40],
        content=text,
        chunks=[text],
        language="en",
        published=timestamp(1_700_000_000 + 600 * number),
        revisions=[Revision(content=text[8:])] if number == 0 else [],
        key=str(number),
        feed=feeds[number % len(feeds)],
    )


def _time_news(folder, vocabulary):
    screens = {
        "News": "/news",
        "News, one feed": "/news?feed=http://news.test/7",
        "News, a folder": "/news?folder=Folder 3&show=unread",
        "News, starred": "/news?show=starred",
        "News, a saved search for a word in all": "/news?search=0",
        "a story": "/story?key=0",
        "Metrics": "/metrics",
        "Feeds": "/feeds",
        "Search, a rare word": f"/search?q={vocabulary[30_000]}",
        "Search, a word in 1 of 100": f"/search?q={vocabulary[1000]}",
        "Search, a word in 1 of 4": f"/search?q={vocabulary[35]}",
        "Search, a word in all": f"/search?q={vocabulary[0]}",
        "Search, a word in all, by date": f"/search?q={vocabulary[0]}&sort=date&since=2024-01-01",
    }
    with _serving(folder) as client:
        for rank in (0, 35, 100, 1000, 30_000):
            assert client.post(f"/search/save?q={vocabulary[rank]}", data={"name": rank}).is_redirect
        _print_times(client, screens)
