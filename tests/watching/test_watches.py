import json
import random
import threading
import time
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

from spidey_project.store import open_store
from spidey_project.watching import watches
from tests.site import page
from tests.support import Client, wait_until


def listed(spidey, *options):
    return json.loads(spidey("watch", "list", "--json", *options).out)


def crawls(spidey, *options):
    return json.loads(spidey("status", "--json", *options).out)["crawls"]


def test_a_watch_is_added_replaced_and_removed(spidey):
    assert "No watches" in spidey("watch", "list").out
    spidey("watch", "add", "site.test", "--every", "6h")
    added = spidey("watch", "add", "https://site.test/", "--at", "3:00", "--zone", "Asia/Tokyo", "--exclude", "x")
    assert "every day at 03:00 (Asia/Tokyo)" in added.out
    [watch] = listed(spidey)
    assert (watch["url"], watch["every"], watch["next_run"][11:]) == (["https://site.test/"], 86400, "18:00:00+00:00")
    assert "https://site.test/" in spidey("watch", "list").out
    for refused in (["."], ["site.test", "--mirror-dir", "copy"], ["site.test", "--crawl-id", "c"]):
        spidey("watch", "add", *refused).assert_one_line(2)
    assert spidey("watch", "remove", "site.test").code == 0
    spidey("watch", "remove", "site.test").assert_one_line(2, "not watched")


def test_missed_runs_are_made_once_by_a_worker(serve, spidey, hook, store_url, monkeypatch, tmp_path):
    site, store = serve({"/": page("/gone")}), ("--store", store_url)
    spidey("watch", "add", site.url(), "--every", "1h", "--notify", "env:HOOK", "--output-dir", "latest", *store)
    with closing(open_store(store_url)) as opened:
        [watch] = watches.all_watches(opened)
        watches.save(opened, replace(watch, due=watch.due - 10 * 3600))
    spidey("worker", "--idle-exit", 0, *store)
    assert [each["target"] for each in listed(spidey, *store)[0]["undelivered"]] == ["env:HOOK"]
    monkeypatch.setenv("HOOK", hook.url)
    spidey("worker", "--idle-exit", 0, *store)
    assert [each["exit_code"] for each in crawls(spidey, *store)] == [3]
    assert (hook.news, listed(spidey, *store)[0]["undelivered"]) == (["1 new broken link"], [])
    assert (tmp_path / "latest/report.html").exists()


def test_a_run_that_cannot_be_finished_or_reported_has_failed(serve, spidey, hook, monkeypatch, tmp_path):
    monkeypatch.setenv("HOOK", hook.url)
    (tmp_path / "known.txt").touch()
    site = serve({"/": page()})
    spidey("watch", "add", site.url(), "--notify", "env:HOOK", "--baseline", "known.txt")
    spidey("watch", "add", serve({"/": page(delay=60)}).url(), "--notify", "env:HOOK", "--time-limit", 0.2)
    (tmp_path / "known.txt").unlink()
    spidey("worker", "--idle-exit", 0)
    assert hook.news == ["the check failed"] * 2
    told = " ".join(each["message"] for each in hook.messages)
    assert "known.txt does not exist" in told and "time limit" in told
    assert spidey("watch", "list").out.count(" failed\n") == 2
    assert spidey.check(site.url()).code == 0
    spidey("worker", "--idle-exit", 0)
    assert [each["url"] for each in listed(spidey) if not each["error"]] == [[site.url()]]


def test_a_run_that_no_worker_takes_has_failed(serve, spidey_process, hook):
    options = ("--every", "1s", "--notify", "env:HOOK", "--header", "X-Team: web")
    spidey_process("watch", "add", serve({"/": page()}).url(), *options)
    spidey_process.start("worker", env={"HOOK": hook.url, "SPIDEY_LEASE_SECONDS": "0.5"})
    assert "it needs header values" in wait_until(lambda: hook.messages)[0]["message"]


def test_kills_neither_skip_nor_double_a_run_nor_lose_a_notice(serve, spidey_process, hook, store_url, tmp_path):
    """Two processes share the store. Each page has a broken link of its own from the moment that it is first read."""
    site, rng, store = serve(), random.Random(1), ("--store", store_url)
    site.routes["/"] = lambda hit: page(*(f"/gone/{number}" for number in range(site.paths.count("/"))))
    client, env = Client(tmp_path), {"HOOK": hook.url, "SPIDEY_LEASE_SECONDS": "1"}
    client("watch", "add", site.url(), "--every", "1s", "--notify", "env:HOOK", "--cache", "off", *store)
    commands = [("worker", *store), ("serve", "--port", 0, "--worker", *store)]
    processes = [spidey_process.start(*command, env=env) for command in commands]
    for _ in range(5):
        seen = len(site.hits) + len(hook.messages)
        wait_until(lambda seen=seen: len(site.hits) + len(hook.messages) > seen)
        time.sleep(rng.uniform(0, 0.5))
        victim = rng.randrange(2)
        processes[victim].kill()
        processes[victim].wait()
        processes[victim] = spidey_process.start(*commands[victim], env=env)
    runs = wait_until(lambda: len(found := crawls(client, *store)) > 2 and found)
    wait_until(lambda: all(each["exit_code"] == 3 for each in crawls(client, *store)[: len(runs)]))

    with closing(open_store(store_url)) as opened:
        made = opened.crawls.all()[: len(runs)]
    for before, after in pairwise(made):
        # Each run is for the first time that was due after the last had begun.
        assert after.id[:15] == time.strftime("%Y%m%d-%H%M%S", time.gmtime(int(before.created) + 1))
        assert after.created >= before.ended
    client("report", made[-1].id, "--output-dir", "last", *store)
    broken = [
        each["url"] for each in json.loads((tmp_path / "last/report.json").read_text())["results"]["link-checker"]
    ]
    wait_until(lambda: all(any(f"{url} " in each["message"] for each in hook.messages) for url in broken))
    assert broken


def test_a_second_run_of_a_site_exits_4_until_the_first_is_killed(serve, spidey_process, store_url):
    release = threading.Event()
    site, store = serve({"/": lambda hit: release.wait(60) and page()}), ("--store", store_url)
    options = ("check", site.url(), "--output-dir", "latest", *store)
    first = spidey_process.start(*options, "--crawl-id", "first")
    wait_until(lambda: site.paths)
    for other in (("--max-depth", 1), ("--crawl-id", "first")):
        spidey_process(*options, *other).assert_one_line(4, "another run of this site is under way: first")
    assert len(site.paths) == 1
    first.kill()
    first.wait()
    release.set()
    assert spidey_process(*options).code == 0


def test_a_worker_takes_the_runs_of_a_site_in_turn(serve, spidey):
    site = serve({"/": page(delay=0.2)})
    for _ in range(2):
        spidey("submit", site.url())
    spidey("worker", "--idle-exit", 0)
    assert (site.paths, site.most_in_flight) == (["/", "/"], 1)
