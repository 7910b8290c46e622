"""Feeds and search: a round with nothing new, a query, and the service's memory."""

import json
import random
import sqlite3
import time
from itertools import accumulate
from statistics import median

import psutil

from benchmarks.measuring import measure, milliseconds, resident_megabytes, scratch
from spidey_project.base.files import write_atomically
from spidey_project.news.search.base import Sort
from spidey_project.news.search.query import Filters
from spidey_project.news.search.service import Search, open_index
from spidey_project.store import open_store
from spidey_project.store.entries import Entry
from tests.news.feeds.documents import prose, rss
from tests.support import SPIDEY, environment, nginx, wait_until

POLL = [*SPIDEY, "feeds", "poll", "--config", "feeds.json"]


def _write_feeds(root, count, revision=0):
    for feed in range(count):
        items = (
            {"title": f"Story {n}", "link": f"/{feed}/{n}", "content": prose(n, 5)}
            for n in range(revision, revision + 10)
        )
        write_atomically(root / f"{feed}.xml", [rss(*items).body.encode()])


def _subscribe(folder, origin, count, **keys):
    (folder / "feeds.json").write_text(json.dumps({"parsers": [f"{origin}/{n}.xml" for n in range(count)], **keys}))


def feeds():
    with scratch() as folder, scratch() as root, nginx(root, folder) as origin:
        _write_feeds(root, 1000)
        _subscribe(folder, origin, 1000)
        (root / "index.html").write_text("".join(f'<a href="{n}.html">page</a>' for n in range(999)))
        for number in range(999):
            (root / f"{number}.html").write_text("<p>A small page.")
        first = measure([*POLL, "--once"], folder).seconds
        again = median(measure([*POLL, "--once"], folder).seconds for _ in range(3))
        crawls = ([*SPIDEY, "crawl", f"{origin}/index.html", "--store", f"sqlite:///{n}.db"] for n in range(3))
        crawl = median(measure(command, folder).seconds for command in crawls)
    print(f"1,000 feeds of 10 items: {first:.1f} s new, {again:.1f} s unchanged")
    print(f"1,000 small pages: {crawl:.1f} s, so an unchanged round takes {again / crawl:.2f}x")
    _service_memory()


def _service_memory(count=20):
    with scratch() as folder, scratch() as root, nginx(root, folder) as origin:
        _write_feeds(root, count)
        _subscribe(folder, origin, count, delay=0.3)
        service = psutil.Popen(POLL, cwd=folder, env=environment())
        try:
            for rounds in range(1, 401):
                wait_until(lambda n=rounds: (folder / "access.log").read_text().count("\n") >= n * count)
                _write_feeds(root, count, rounds)
                if rounds in (10, 100, 200, 400):
                    print(f"After {rounds} rounds of {count} changing feeds: {resident_megabytes(service):.0f} MB")
        finally:
            service.terminate()
            service.wait()


def search():
    """50,000 entries of two chunks, with words by Zipf's law."""
    rng = random.Random(1)
    vocabulary = list(
        dict.fromkeys("".join(rng.choices("bcdfghklmnprtaou", k=rng.randint(4, 9))) for _ in range(50_000))
    )
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    with scratch() as folder:
        url = f"sqlite:///{folder}/store.db"
        store, bare = open_store(url), sqlite3.connect(folder / "bare.db")
        bare.execute("CREATE VIRTUAL TABLE chunks USING fts5(text)")
        for start in range(0, 50_000, 500):
            texts = [" ".join(rng.choices(vocabulary, cum_weights=weights, k=280)) for _ in range(1000)]
            bare.executemany("INSERT INTO chunks VALUES (?)", zip(texts))
            pairs = enumerate(zip(texts[::2], texts[1::2], strict=True), start)
            store.entries.put(
                [
                    Entry(
                        f"http://news.test/{n}", content="\n\n".join(two), chunks=list(two), key=str(n), language="en"
                    )
                    for n, two in pairs
                ]
            )
        bare.commit()
        service, began = Search(store, open_index(None, store, url)), time.perf_counter()
        service.catch_up()
        print(f"100,000 chunks indexed in {time.perf_counter() - began:.0f} s\n")
        print("| query | matching chunks | bare FTS5, ms | Spidey, ms | ratio |\n|---|---|---|---|---|")
        sql = "SELECT snippet(chunks, 0, '<', '>', '', 32) FROM chunks WHERE chunks MATCH ? ORDER BY rank LIMIT 10"
        queries = {
            "a common word": vocabulary[30],
            "a middling word": vocabulary[1000],
            "a rare word": vocabulary[30_000],
            "two words": f"{vocabulary[100]} {vocabulary[200]}",
            "a phrase": f'"{vocabulary[10]} {vocabulary[20]}"',
            "either of two words": f"{vocabulary[100]} OR {vocabulary[200]}",
            "a prefix": f"{vocabulary[500][:3]}*",
        }
        for name, text in queries.items():
            [(matching,)] = bare.execute("SELECT count(*) FROM chunks WHERE chunks MATCH ?", (text,))
            theirs = milliseconds(lambda text=text: bare.execute(sql, (text,)).fetchall())
            ours = milliseconds(lambda text=text: [hit.to_json() for hit in service.find(text, Filters(), 10)])
            print(f"| {name} | {matching:,} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.1f} |")
        common, everything = vocabulary[30], Filters()
        others = {
            "a common word, newest first": lambda: service.find(common, everything, 10, sort=Sort.DATE),
            "a common word, counted": lambda: service.count(common, everything),
            "no query, newest first": lambda: service.find("", everything, 10, sort=Sort.DATE),
        }
        for name, run in others.items():
            print(f"| {name} | | | {milliseconds(run):.1f} | |")
