import json
from contextlib import closing
from dataclasses import replace

import pytest

from spidey_project.store import open_store
from tests.reference import random_site, routes_for
from tests.site import Site, page
from tests.support import FRESH_SPIDEY, SPIDEY, Client, Spidey, wait_until

EVERYTHING = ("--max-depth", "inf", "--processors", "word-counter,link-checker,file-output")


class Cluster:
    """Real worker processes on one store, and the client commands."""

    def __init__(self, spidey, url):
        self.spidey, self.url = spidey, url
        self._client = Client(spidey.folder)
        self._reports = 0

    def __call__(self, *arguments, **options):
        """`options` are those of a process, so a command that has any gets one."""
        run = self.spidey if options else self._client
        return run(*arguments, "--store", self.url, **options)

    def workers(self, count, *options, lease=30):
        """Returns once they have joined."""
        command = ("worker", "--store", self.url, "-s", f"SPIDEY_LEASE_SECONDS={lease}", *options)
        # The third has a hash seed of its own, on which no result may depend.
        started = [
            self.spidey.start(*command, program=FRESH_SPIDEY if number == 2 else SPIDEY) for number in range(count)
        ]
        store = open_store(self.url)
        wait_until(lambda: {each.pid for each in started} <= {worker.pid for worker in store.workers.all(live=True)})
        store.close()
        return started

    def submit(self, *arguments):
        submitted = self("submit", *arguments)
        assert submitted.code == 0, submitted.err
        [crawl_id] = submitted.out.splitlines()
        return crawl_id

    def report(self, crawl_id, *options):
        self._reports += 1
        folder = f"report{self._reports}"
        finished = self("report", crawl_id, "--wait", "--output-dir", folder, *options)
        return replace(finished, folder=self.spidey.folder / folder)

    def status(self, *crawl_id):
        return json.loads(self("status", "--json", *crawl_id).out)


def under_way(site, more=20):
    target = len(site.hits) + more
    wait_until(lambda: len(site.hits) >= target)


def worker_record(cluster, process):
    store = open_store(cluster.url)
    found = [worker for worker in store.workers.all(live=True) if worker.pid == process.pid]
    store.close()
    return found[0] if found else None


@pytest.fixture
def cluster(spidey_process, store_url):
    return Cluster(spidey_process, store_url)


@pytest.fixture(scope="session")
def shared_tangle(tmp_path_factory):
    with closing(Site(routes_for(random_site(5, size=260), 5, most_delay=0))) as site:
        site.routes["/0"] = page(*(f"/{number}" for number in range(30)))
        site.alone = Spidey(tmp_path_factory.mktemp("alone")).crawl(site.url("/0"), *EVERYTHING)
        yield site


@pytest.fixture
def tangle(shared_tangle):
    """A random site, with the report that one process on SQLite gives for it."""
    site = shared_tangle
    wait_until(lambda: not site.in_flight)
    site.hits.clear()
    site.delay, site.most_in_flight = 0.1, 0
    return site
