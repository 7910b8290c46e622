"""Ordinary spiders give Scrapy's items, and the same bytes whatever befalls the crawl."""

import random
import threading

import pytest

from tests.support import SCRAPY

SPIDERS = "Pages Details Login Api Rules Sitemap Covers Errors Redirects Kinds Visitors Components Idle".split()  # noqa: SIM905


def command(name, *more):
    return "run", "books.py", "--crawl-id", name, "-O", f"{name}.jsonl", "-s", f"FILES_STORE={name}-files", *more


def kill_at(site, count, processes):
    """Kill the first of `processes` as the site gets that many more requests. Give the event that tells of it."""
    target, killed, routes = len(site.hits) + count, threading.Event(), dict(site.routes)

    def answer(hit):
        if len(site.hits) >= target and processes and not killed.is_set():
            killed.set()
            processes[0].kill()
        reply = routes[hit.path]
        return reply(hit) if callable(reply) else reply

    site.routes |= dict.fromkeys(routes, answer)
    return killed


@pytest.mark.parametrize("spider", SPIDERS)
def test_a_spider_gives_the_same_items_after_kills_and_on_three_workers(runner, shop, mongo_url, spider):
    runner.spider, rng = spider, random.Random(spider)
    plain = runner(
        "runspider", "books.py", "-O", "plain.jsonl", "-s", "FILES_STORE=files", "-L", "ERROR", program=SCRAPY
    )
    assert plain.code == 0 and len(runner.items("plain.jsonl")) > 5, plain.err
    before = len(shop.hits)
    clean = runner(*command("clean"))
    assert clean.code == 0, clean.err
    assert clean.err == "" or spider == "Errors"
    requests, expected = len(shop.hits) - before, runner.read("clean.jsonl")
    assert sorted(expected.splitlines()) == sorted(runner.read("plain.jsonl").splitlines())
    assert requests == before

    for concurrency in (1, 5):
        processes = []
        kill_at(shop, rng.randint(1, max(1, requests // 2 - 1)), processes)
        processes.append(runner.start(*command("killed", "-s", f"CONCURRENT_REQUESTS={concurrency}")))
        assert runner.finish(processes[0]).code == -9
    assert runner(*command("killed")).code == 0
    assert runner.read("killed.jsonl") == expected

    shared = command("shared", "--store", mongo_url, "-s", "SPIDEY_LEASE_SECONDS=2", "-s", "CONCURRENT_REQUESTS=1")
    workers = []
    killed = kill_at(shop, rng.randint(1, requests - 1), workers)
    workers += [runner.start(*shared) for _ in range(3)]
    assert [runner.finish(each).code for each in workers] == [-9, 0, 0] and killed.is_set()
    assert runner.read("shared.jsonl") == expected
