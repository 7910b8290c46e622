"""A busy crawl starts more processes, which change nothing but its speed."""

import threading

import psutil
import pytest

from spidey_project.engine import helpers
from tests.site import page
from tests.support import wait_until


def running_helpers():
    children = psutil.Process().children()
    return [
        each
        for each in children
        if each.status() != "zombie" and "spidey_project.engine.helper_process" in str(each.cmdline())
    ]


@pytest.fixture
def site(serve, monkeypatch):
    """A small site, which calls for a helper as a large one on a fast server would."""
    monkeypatch.setattr(helpers, "_BUSY", 0)
    monkeypatch.setattr(helpers, "_JOBS_WORTH_A_PROCESS", 10)
    paths = [f"/{number}" for number in range(150)]
    return serve({"/": page(*paths), **{path: page("/gone", f"{path}/", text=f"page{path}") for path in paths}})


@pytest.mark.parametrize("kills_it", [False, True])
def test_a_helper_keeps_the_limit_on_the_host_and_the_report(site, spidey, kills_it):
    alone = spidey.check(site.url(), "-s", "SPIDEY_CRAWLERS=1", "--store", "sqlite:///alone.db")
    site.delay, site.most_in_flight = 0.3, 0
    seen = []

    def watch():
        [helper] = wait_until(running_helpers)
        wait_until(lambda: any(each.raddr and each.raddr.port == site.port for each in helper.net_connections()))
        seen.append(helper)
        if kills_it:
            helper.kill()
        else:
            enough = len(site.hits) + 8
            wait_until(lambda: len(site.hits) > enough)
        site.delay = 0

    watching = threading.Thread(target=watch)
    watching.start()
    helped = spidey.check(site.url(), "-s", "SPIDEY_CRAWLERS=2", "--concurrency", 4)
    watching.join()
    assert helped.report_bytes == alone.report_bytes
    assert len(seen) == 1
    assert running_helpers() == []
    if not kills_it:
        # The server still counts the requests of a process that is gone.
        assert site.most_in_flight <= 4
