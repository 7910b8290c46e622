"""Many workers, on both kinds of store."""

import signal
import threading
from collections import Counter
from itertools import pairwise

import pytest

from tests.engine.cluster.conftest import EVERYTHING
from tests.own_processors import CUSTOM
from tests.site import Raw, Reply, in_turn, page
from tests.support import SCRAPY, wait_until

FEW = ("-s", "CONCURRENT_REQUESTS=2")
LEAVES = [f"/{number}" for number in range(30)]


def files(run):
    return {path.name: path.read_bytes() for path in (run.folder / "files").iterdir()}


def test_three_workers_give_the_report_and_files_of_one_process_and_then_use_the_cache(cluster, tangle):
    tangle.delay = 0.02
    cluster.workers(3, *FEW)
    run = cluster.report(cluster.submit(tangle.url("/0"), *EVERYTHING))
    assert (run.code, run.report_bytes, files(run)) == (0, tangle.alone.report_bytes, files(tangle.alone))
    assert max(Counter(tangle.paths).values()) == 1 and tangle.most_in_flight > 2

    tangle.hits.clear()
    again = cluster.report(cluster.submit(tangle.url("/0"), *EVERYTHING, "--cache-ttl", "1h"))
    uncacheable = {path for path, entry in run.pages.items() if entry.get("status", 500) >= 500}
    assert again.report_bytes == run.report_bytes and {hit.path for hit in tangle.hits} == uncacheable


def test_politeness_holds_across_workers(cluster, serve):
    cluster.workers(3, *FEW)
    site = serve({"/": page(*LEAVES)})
    site.delay = 0.1
    cluster.report(cluster.submit(site.url(), "--concurrency", 3))
    assert site.most_in_flight in (2, 3)

    slow = serve({"/": page(*LEAVES[:14]), "/robots.txt": Reply("User-agent: *\nCrawl-delay: 0.15")}, host="127.0.0.2")
    cluster.report(cluster.submit(slow.url()))
    starts = [hit.started for hit in slow.hits if hit.path != "/robots.txt"]
    assert len(starts) == 15 and min(later - earlier for earlier, later in pairwise(starts)) >= 0.145


def test_a_429_pauses_the_host_for_every_worker(cluster, serve):
    cluster.workers(2, *FEW)
    site = serve({"/": page(*LEAVES), "/3": in_turn(Reply(status=429, headers={"Retry-After": "4"}), "fine")})
    site.delay = 0.4
    cluster.report(cluster.submit(site.url()))
    refused = next(hit.answered for hit in site.hits if hit.status == 429)
    # The news takes a moment to reach the other worker.
    assert [hit.path for hit in site.hits if 1.5 < hit.started - refused < 3.9] == []


def test_sigterm_hands_leases_back_and_cancel_stops_a_crawl(cluster, serve):
    site = serve({"/": page("/slow"), "/slow": page(delay=600)})
    [worker] = cluster.workers(1, lease=999)
    crawl_id = cluster.submit(site.url(), "--timeout", 600)
    wait_until(lambda: "/slow" in site.paths)
    assert [each["pid"] for each in cluster.status()["workers"]] == [worker.pid]
    worker.send_signal(signal.SIGTERM)
    assert cluster.spidey.finish(worker).code == 0
    assert cluster.status(crawl_id)["jobs"] == {"open": 1, "in_progress": 0, "done": 1, "failed": 0}

    [worker] = cluster.workers(1, "--idle-exit", 1)
    wait_until(lambda: site.paths.count("/slow") == 2)
    assert cluster("cancel", crawl_id).code == 0
    cluster.report(crawl_id).assert_one_line(4, "cancelled")
    assert cluster.spidey.finish(worker).code == 0


def test_a_worker_leaves_alone_what_it_lacks_and_status_says_why(cluster, serve):
    site = serve({"/": "home"})
    custom = cluster.submit(site.url(), "--processors", "paths", *CUSTOM)
    secret = cluster.submit(site.url(), "--header", "A: secret")
    cluster.workers(1, "--header", "A: wrong")
    wait_until(lambda: "paths" in (cluster.status(custom)["waiting"] or ""))
    assert "header" in cluster.status(secret)["waiting"] and site.hits == []

    arguments = ("crawl", "worker", f"-astore={cluster.url}", "-aheader=B: other", "-aheader=A: secret", *CUSTOM)
    cluster.spidey.start(*arguments, program=SCRAPY, env={"SCRAPY_SETTINGS_MODULE": "spidey_project.settings"})
    assert cluster.report(custom, *CUSTOM).report["results"] == {"paths": ["/"]} and cluster.report(secret).code == 0
    assert {(hit.headers["A"], hit.headers["B"]) for hit in site.hits} == {(None, None), ("secret", None)}


def test_retry_fetches_only_what_failed_and_what_that_hid(cluster, serve):
    site = serve({"/": page("/ok", "/gone", "/flaky"), "/ok": "ok", "/flaky": Raw([]), "/hidden": "hidden"})
    cluster.workers(1)
    first = cluster.submit(site.url(), *EVERYTHING)
    assert cluster.report(first).pages["/flaky"]["state"] == "failed"
    site.routes["/flaky"] = page("/hidden")
    site.hits.clear()
    second = cluster.report(cluster("retry", first).out.strip())
    assert site.paths == ["/flaky", "/hidden"]
    fresh = cluster.spidey.crawl(site.url(), *EVERYTHING)
    assert (second.report_bytes, files(second)) == (fresh.report_bytes, files(fresh))


def test_the_console_makes_a_crawl_of_each_url_and_a_slow_crawl_starves_no_other(cluster, serve):
    slow, quick = serve({"/": page(*LEAVES)}, host="127.0.0.2"), serve({"/": page("/a"), "/a": page("/b")})
    slow.fallback = lambda hit: page(delay=0 if hit.path == "/robots.txt" else 600)
    lines = f"{slow.url()}\n\n3 oops\n{quick.url()} 0 {quick.url()} {quick.url()} inf\n"
    console = cluster("submit", "-", "--max-depth", 1, "--timeout", 600, "--concurrency", 6, input=lines)
    console.assert_one_line(2, "line 3")
    cluster.workers(1, "-s", "CONCURRENT_REQUESTS=8")
    assert [len(cluster.report(crawl_id).pages) for crawl_id in console.out.split()[1:]] == [1, 2, 3]


def test_a_submitted_time_limit_pauses_the_crawl(cluster, serve):
    cluster.workers(1)
    assert cluster.report(cluster.submit(serve({"/": page(delay=600)}).url(), "--time-limit", 1)).code == 4


@pytest.mark.parametrize("store_url", ["mongo"], indirect=True)
def test_a_page_that_kills_workers_fails_alone(cluster, serve):
    site = serve({"/": page("/a", "/poison", "/b"), "/a": page(delay=0.5), "/b": page("/c", delay=0.5)})
    crawl_id = cluster.submit(site.url(), "--processors", "fussy", *CUSTOM)
    done, deaths = threading.Event(), []

    def supervise():
        while not done.is_set():
            worker = cluster.spidey.start("worker", "--store", cluster.url, "-sSPIDEY_LEASE_SECONDS=1", *CUSTOM)
            wait_until(lambda worker=worker: worker.poll() is not None or done.is_set(), 200)
            deaths.append(worker.poll())

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    run = cluster.report(crawl_id, *CUSTOM)
    done.set()
    supervisor.join()
    assert deaths.count(-signal.SIGKILL) == 3 and run.pages["/poison"]["error"] == "worker-lost"
    assert run.report["results"]["fussy"] == ["/", "/a", "/b", "/c"]
