"""Ordinary spiders give Scrapy's items, and the same bytes whatever befalls the crawl."""

import random
import threading

import pytest

from tests.support import SCRAPY

# Their requests carry all that they need, so another worker is to them what a resumed run is.
SELF_CONTAINED = ["Details", "Api", "Rules", "Sitemap", "Kinds"]
# These meet what workers must agree on: cookies, files, robots.txt, redirects' targets, delays and idleness.
WITH_SHARED_STATE = ["Login", "Visitors", "Covers", "Errors", "Redirects", "Components", "Idle"]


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


def run_unbroken(runner, shop):
    """Hold a run against Scrapy's own. Give its items, and the number of its requests."""
    plain = runner(
        "runspider", "books.py", "-O", "plain.jsonl", "-s", "FILES_STORE=files", "-L", "ERROR", program=SCRAPY
    )
    assert plain.code == 0 and len(runner.items("plain.jsonl")) > 5, plain.err
    before = len(shop.hits)
    clean = runner(*command("clean"))
    assert clean.code == 0, clean.err
    assert clean.err == "" or runner.spider == "Errors"
    requests, expected = len(shop.hits) - before, runner.read("clean.jsonl")
    assert sorted(expected.splitlines()) == sorted(runner.read("plain.jsonl").splitlines())
    assert requests == before
    return expected, requests


def run_with_kills(runner, shop, requests):
    """Give the items of a crawl that is killed twice."""
    rng = random.Random(runner.spider)
    for concurrency in (1, 5):
        processes = []
        kill_at(shop, rng.randint(1, max(1, requests // 2 - 1)), processes)
        processes.append(runner.start(*command("killed", "-s", f"CONCURRENT_REQUESTS={concurrency}")))
        assert runner.finish(processes[0]).code == -9
    assert runner(*command("killed")).code == 0
    return runner.read("killed.jsonl")


@pytest.mark.parametrize("spider", SELF_CONTAINED)
def test_a_spider_gives_the_same_items_after_kills(runner, shop, spider):
    runner.spider = spider
    expected, requests = run_unbroken(runner, shop)
    assert run_with_kills(runner, shop, requests) == expected


@pytest.mark.parametrize("spider", WITH_SHARED_STATE)
def test_a_spider_gives_the_same_items_after_kills_and_on_three_workers(runner, shop, mongo_url, spider):
    runner.spider = spider
    expected, requests = run_unbroken(runner, shop)
    assert run_with_kills(runner, shop, requests) == expected

    shared = command("shared", "--store", mongo_url, "-s", "SPIDEY_LEASE_SECONDS=2", "-s", "CONCURRENT_REQUESTS=1")
    workers = []
    killed = kill_at(shop, random.Random(spider).randint(1, requests - 1), workers)
    workers += [runner.start(*shared) for _ in range(3)]
    assert [runner.finish(each).code for each in workers] == [-9, 0, 0] and killed.is_set()
    assert runner.read("shared.jsonl") == expected
