"""A site that goes down in the middle of a crawl, and a robots.txt that fails when it is read again."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from spidey_project import SpideyConfig, crawl_sync
from tests.outages import UNAVAILABLE, Shaky
from tests.site import Raw, Reply, in_turn, page

AT_ONCE = replace(UNAVAILABLE, headers={"Retry-After": "0"})


@pytest.fixture
def shaky(serve):
    return Shaky(serve())


@pytest.fixture
def unbroken(shaky, spidey):
    run = spidey.check(shaky.site.url(), "--store", "sqlite:///unbroken.db")
    shaky.site.hits.clear()
    return run.report_bytes


def warnings_of(spidey, crawl_id):
    return json.loads(spidey("status", crawl_id, "--json").out)["warnings"]


@pytest.mark.parametrize(
    "fault", [AT_ONCE, Reply(status=502), Raw([]), Reply(delay=60)], ids=["503", "502", "reset", "timeout"]
)
def test_an_outage_leaves_no_trace(shaky, spidey, unbroken, fault):
    shaky.go_down(at="/5", fault=fault, seconds=1.2)
    run = spidey.check(shaky.site.url(), "--timeout", 0.5, "--retries-on-error", 0)
    assert run.code == 0
    assert run.report_bytes == unbroken


def test_a_site_that_refuses_connections_is_waited_for(shaky, spidey, unbroken):
    with shaky.refusing(at="/5", seconds=2):
        run = spidey.check(shaky.site.url())
    assert run.report_bytes == unbroken


def test_a_site_that_is_down_is_held_and_gets_one_probe_at_a_time(shaky, spidey):
    shaky.go_down(at="/5", seconds=1.5)
    spidey.check(shaky.site.url(), "--cache-ttl", "1h")
    failed = [hit for hit in shaky.site.hits if hit.status == 503]
    probes = [hit for hit in failed if hit.headers["Cache-Control"] == "no-cache"]
    assert 1 <= len(probes) <= 4
    assert max(Counter(hit.path for hit in failed if hit not in probes).values()) == 1


@pytest.mark.parametrize("requests", [1, 2, 3, 4])
def test_an_outage_may_end_between_any_two_requests(serve, spidey, requests):
    answers = in_turn(None, *[AT_ONCE] * requests, None)
    site = serve({"/": lambda hit: answers(hit) or page("/only"), "/only": lambda hit: answers(hit) or page()})
    assert spidey.check(site.url()).findings == []


def test_repeated_outages_each_get_the_whole_wait(shaky, spidey, unbroken):
    for path in ("/2", "/20", "/9/leaf"):
        shaky.go_down(at=path, seconds=0.5)
    run = spidey.check(shaky.site.url(), "--outage-wait", 1.2, "--concurrency", 1, "--retries-on-error", 0)
    assert run.report_bytes == unbroken


def test_files_that_are_still_served_do_not_hide_an_outage(serve, spidey):
    site = serve({"/a.css": Reply(content_type="text/css"), "/": page("/next")})
    site.routes["/next"] = in_turn(AT_ONCE, page())
    site.routes["/"] = in_turn(page("/next"), AT_ONCE, page("/next"))
    run = spidey.check(site.url("/a.css"), site.url(), "--retries-on-error", 0, "--concurrency", 1)
    assert run.findings == []


def test_a_whole_depth_of_broken_pages_stays_broken_with_the_usual_tries(serve, spidey):
    paths = [f"/{number}" for number in range(30)]
    site = serve({"/": page(*paths)})
    site.fallback = AT_ONCE
    site.routes["/robots.txt"] = Reply(status=404)
    run = spidey.check(site.url())
    assert [each["verdict"] for each in run.findings] == ["broken"] * 30
    assert {site.paths.count(path) for path in paths} == {3}
    assert site.paths.count("/") < 45


def test_a_good_page_that_breaks_is_not_taken_for_the_site(serve, spidey):
    site = serve({"/": in_turn(page("/a"), AT_ONCE), "/a": page("/bad"), "/bad": AT_ONCE})
    assert [each["url"] for each in spidey.check(site.url()).findings] == [site.url("/bad")]


def test_a_page_that_brings_the_site_down_is_not_requested_without_end(serve, spidey):
    site = serve()
    site.routes["/"] = lambda hit: AT_ONCE if site.paths[-2:-1] == ["/crash"] else page("/crash")
    site.routes["/crash"] = Raw([])
    assert spidey.check(site.url(), "--crawl-id", "c").code == 4
    assert f"8 times as {site.url('/crash')}" in warnings_of(spidey, "c")[0]["message"]


def test_a_long_outage_pauses_and_a_resume_gives_the_unbroken_result(shaky, spidey, unbroken):
    shaky.go_down(at="/5")
    paused = spidey.check(shaky.site.url(), "--outage-wait", 0.3, "--crawl-id", "c", "--no-tolerate-errors")
    assert paused.code == 4
    assert paused.findings == []
    [warning] = warnings_of(spidey, "c")
    assert warning["kind"] == "outage"
    assert f"{shaky.site.origin} is down (it answers 503)" in warning["message"]
    assert "--outage-wait" in warning["message"]

    # With robots.txt up, only the good pages in the store can tell that the site is still down.
    shaky.site.routes["/robots.txt"] = Reply(status=404)
    assert spidey("resume", "c").code == 4

    shaky.come_back()
    assert spidey.reporting("resume", "c").report_bytes == unbroken
    assert warnings_of(spidey, "c") == []


def test_a_time_limit_ends_the_wait(shaky, spidey):
    shaky.go_down(at="/5")
    run = spidey.check(shaky.site.url(), "--time-limit", 1, "--crawl-id", "c")
    assert (run.code, run.findings) == (4, [])
    assert warnings_of(spidey, "c") == []


def test_crawl_sends_no_probe(shaky, spidey):
    shaky.go_down(at="/5", fault=AT_ONCE)
    run = spidey.crawl(shaky.site.url(), "--retries-on-error", 1, "--concurrency", 1)
    assert run.code == 0
    assert Counter(shaky.site.paths) == {path: 1 + (each["status"] == 503) for path, each in run.pages.items()}


@pytest.mark.parametrize("robots", [AT_ONCE, Reply(status=404)])
def test_a_site_that_is_down_from_the_start_is_not_waited_for(serve, spidey, robots):
    site = serve({"/": AT_ONCE, "/robots.txt": robots})
    spidey.check(site.url()).assert_one_line(1, "answered 503")


def test_an_external_host_is_not_held(serve, spidey):
    other = serve({"/good": page(), "/bad": AT_ONCE}, host="127.0.0.2")
    site = serve({"/": page(other.url("/good"), other.url("/bad"))})
    spidey.check(site.url())
    assert Counter(other.paths) == {"/good": 1, "/bad": 3}


@pytest.mark.parametrize("fault", [UNAVAILABLE, Raw([])], ids=["503", "reset"])
def test_a_crawl_stays_resumable_while_robots_txt_fails(shaky, spidey, fault):
    whole = spidey.crawl(shaky.site.url(), "--store", "sqlite:///unbroken.db")
    shaky.go_down(at="/5")
    spidey.crawl(shaky.site.url(), "--outage-wait", 0.01, "--crawl-id", "c")
    shaky.come_back()
    shaky.site.routes["/robots.txt"] = in_turn(fault, Reply(status=404))
    assert spidey("resume", "c", "--outage-wait", 0).code == 4
    assert "robots.txt" in warnings_of(spidey, "c")[0]["message"]
    assert spidey.reporting("resume", "c").report_bytes == whole.report_bytes


def test_a_check_that_resumes_waits_for_robots_txt(shaky, spidey, unbroken):
    shaky.go_down(at="/5")
    spidey.check(shaky.site.url(), "--outage-wait", 0.01, "--crawl-id", "c")
    shaky.come_back()
    shaky.site.routes["/robots.txt"] = in_turn(*[AT_ONCE] * 7, Reply(status=404))
    assert spidey.reporting("resume", "c", "--outage-wait", "1m").report_bytes == unbroken


def test_the_library_says_why_its_result_is_partial(shaky, caplog):
    shaky.go_down(at="/5")
    crawl_sync(shaky.site.url(), SpideyConfig(outage_wait=0.01))
    assert f"The result is partial: {shaky.site.origin} is down" in caplog.text
