"""Workers on MongoDB: how they add up, what the store costs, and whether the queue slows as it grows."""

import subprocess
import time

from benchmarks.measuring import generated_site, measure, milliseconds, scratch, slow_server, spidey_crawl
from scripts.local_cluster import ReplicaSet
from spidey_project.plan.jobs import Crawl, Job, place_of
from spidey_project.store import open_store
from tests.support import SPIDEY, environment, nginx, wait_until


def _with_workers(count, store_url, folder, url, worker_options, crawl_options):
    """Seconds from the submit to the written report, with the workers already running."""
    command = [*SPIDEY, "worker", "--store", store_url, *worker_options]
    store = open_store(store_url)
    workers = [subprocess.Popen(command, env=environment()) for _ in range(count)]
    try:
        wait_until(lambda: len(store.workers.all(live=True)) == count)
        submit = [*SPIDEY, "submit", url, "--store", store_url, "--crawl-id", "c", "--max-depth", "inf", *crawl_options]
        return sum(
            measure(each, folder).seconds for each in (submit, [*SPIDEY, "report", "c", "--wait", "--store", store_url])
        )
    finally:
        store.close()
        for worker in workers:
            worker.terminate()
            worker.wait()


def workers():
    with scratch() as folder, ReplicaSet(folder, 1) as members:
        with slow_server(0.2, 2400) as origin:
            options = ["-s", "CONCURRENT_REQUESTS=8"], ["--concurrency", 64]
            one, four = (_with_workers(n, members.url(f"w{n}"), folder, origin, *options) for n in (1, 4))
        print(f"2,400 pages at 200 ms: one worker {one:.1f} s, four {four:.1f} s, {one / four:.2f}x")
        with nginx(generated_site(10_000), folder) as origin:
            url = f"{origin}/index.html"
            sqlite = measure(spidey_crawl(url), folder).seconds
            mongo = _with_workers(1, members.url("generated"), folder, url, [], ["--concurrency", 16])
        print(f"Generated site: SQLite {sqlite:.1f} s, MongoDB {mongo:.1f} s, {sqlite / mongo:.0%} of the rate")


def queue():
    print("| store | jobs | claim 100, ms | is the round done, ms |\n|---|---|---|---|")
    with scratch() as folder, ReplicaSet(folder, 1) as members:
        for kind, url in (("SQLite", f"sqlite:///{folder}/queue.db"), ("MongoDB", members.url())):
            store = open_store(url)
            store.crawls.create(Crawl("c", {}, "s", 0.0))
            for start in range(0, 1_000_000, 10_000):
                numbers = range(start, start + 10_000)
                store.jobs.add("c", [Job(place_of(n), f"http://site.test/{n}", 0, 0, turn=n) for n in numbers])
                if numbers.stop in (10_000, 1_000_000):
                    claim, done = _queue_costs(store)
                    print(f"| {kind} | {numbers.stop:,} | {claim:.1f} | {done:.2f} |")
            store.close()


def _queue_costs(store):
    # Lets the store finish writing what was just added.
    time.sleep(5)
    workers = iter(range(40))
    claim = milliseconds(lambda: store.jobs.claim("c", 0, str(next(workers)), 100, 30))
    done = milliseconds(lambda: store.jobs.backlog("c", 0))
    for worker in range(40):
        store.jobs.release(str(worker))
    return claim, done
