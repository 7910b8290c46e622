"""A crawl stays with the process that it depends on."""

import json

import pytest

from tests.site import Reply, page
from tests.support import wait_until
from tests.web.conftest import start_server  # noqa: F401

LEAVES = [f"/{number}" for number in range(40)]


@pytest.fixture
def site(serve):
    site = serve({"/": page(*LEAVES)})
    site.fallback = Reply("leaf", delay=0.1)
    return site


def start_worker(spidey):
    spidey.start("worker")
    wait_until(lambda: json.loads(spidey("status", "--json").out)["workers"])


def test_no_worker_goes_round_a_proxy(serve, site, spidey_process):
    proxy = serve({site.url(): site.routes["/"]}, host="127.0.0.2")
    proxy.fallback = site.fallback
    start_worker(spidey_process)
    run = spidey_process.crawl(site.url(), "--concurrency", 4, env={"http_proxy": proxy.origin})
    assert len(run.pages) == 41
    assert site.hits == []


def test_no_worker_takes_the_rows_of_an_export(site, spidey_process):
    start_worker(spidey_process)
    spidey_process.crawl(site.url(), "--concurrency", 4, "-O", "rows.jsonl")
    assert len((spidey_process.folder / "rows.jsonl").read_text().splitlines()) == 41


def test_the_servers_worker_takes_only_what_is_handed_to_it(site, spidey_process, start_server):  # noqa: F811
    server = start_server()
    site.routes["/0"] = Reply(delay=600)
    for crawl_id, options in (("plain", ()), ("exporting", ("-O", "rows.jsonl"))):
        site.hits.clear()
        process = spidey_process.start("crawl", site.url(), "--crawl-id", crawl_id, *options)
        wait_until(lambda: "/0" in site.paths)
        process.kill()
        process.wait()
    site.routes["/0"] = "leaf"

    def state(crawl_id):
        return server.get(f"/api/crawls/{crawl_id}").json()

    for crawl_id in ("plain", "exporting"):
        assert f"spidey resume {crawl_id}" in wait_until(lambda crawl_id=crawl_id: state(crawl_id)["waiting"])
    assert server.post("/api/crawls/exporting/resume").status_code == 422
    spidey_process("resume", "exporting")
    assert server.post("/api/crawls/plain/resume").status_code == 200
    assert wait_until(lambda: state("plain")["complete"])
