import asyncio
import math
import random
import time

import pytest

from spidey_project import SpideyConfig, crawl_sync
from tests.own_processors import Paths
from tests.reference import random_site, reference_crawl, routes_for
from tests.site import Reply, page, redirect


@pytest.mark.parametrize("seed", range(40))
def test_the_engine_equals_a_sequential_crawler_on_random_sites(serve, spidey, seed):
    rng = random.Random(seed)
    model = random_site(seed)
    site = serve(routes_for(model, seed))
    max_depth, max_pages = rng.choice([1, 3, math.inf, math.inf]), rng.choice([None, None, 9])
    config = SpideyConfig(max_depth=max_depth, max_pages=max_pages, concurrency=rng.choice([1, 4, 16]), output_dir="o")

    folded = crawl_sync(site.url("/0"), config, Paths())

    expected = reference_crawl(model, max_depth, max_pages or math.inf)
    pages = spidey.finish(0, "o").pages
    assert [(path, entry["depth"], entry["state"]) for path, entry in pages.items()] == expected
    assert folded == [path for path, _, state in expected if state == "fetched"]
    assert sorted(site.paths) == sorted(path for path, _, _ in expected)


def test_a_link_past_both_limits_is_counted_for_one(serve, spidey):
    site = serve({"/": page("/a", "/b"), "/a": page("/b", "/c"), "/b": page(), "/c": page()})
    counts = spidey.crawl(site.url(), "--max-depth", 1, "--max-pages", 2).json("run.json")["counts"]
    assert (counts["skipped"]["page_limit"], counts["skipped"]["depth"], counts["cut_off"]) == (1, 1, 1)


@pytest.mark.parametrize("command", ["crawl", "check"])
def test_a_setting_does_not_change_the_route(serve, spidey, command):
    site = serve(routes_for(random_site(1), 1))
    options = (command, site.url("/0"), "--max-depth", "inf", "--cache", "off", "--retries-on-error", 1)

    plain = spidey.reporting(*options)
    requested = sorted(site.paths)
    site.hits.clear()
    scheduled = spidey.reporting(*options, "-s", "LOG_LEVEL=WARNING")

    assert (plain.code, plain.report_bytes) == (scheduled.code, scheduled.report_bytes)
    assert requested == sorted(site.paths)


def test_no_level_starts_before_the_last_is_fetched_and_processed(serve):

    site = serve({"/": page("/slow", "/fast"), "/slow": page("/x", delay=0.3), "/fast": page("/y"), "/y": page("/x")})
    site.routes["/x"] = page("/z")
    processed = {}

    class Slow(Paths):
        async def apply(self, url, response):
            await asyncio.sleep(0.2 if url.endswith("slow") else 0)
            processed[url.removeprefix(site.origin)] = time.monotonic()
            return await super().apply(url, response)

    assert crawl_sync(site.url(), SpideyConfig(max_depth=3), Slow()) == ["/", "/slow", "/fast", "/x", "/y", "/z"]
    started = {hit.path: hit.started for hit in site.hits}
    assert processed["/fast"] < processed["/slow"] < min(started["/x"], started["/y"])


def test_depth_zero_is_the_start_urls_alone(serve, spidey):
    site = serve({"/": page("/a", "/b", "/a", "http://other.test/")})
    run = spidey.crawl(site.url(), "--max-depth", 0)
    assert site.paths == ["/"] and "2 links cut off" in run.out


def test_the_planner_forgets_without_changing_the_order(serve, spidey, monkeypatch):
    model = random_site(3, size=120)
    site = serve(routes_for(model, 3, most_delay=0))
    monkeypatch.setattr("spidey_project.plan.rounds._BATCH", 3)
    monkeypatch.setattr("spidey_project.plan.rounds._REMEMBERED_URLS", 4)
    pages = spidey.crawl(site.url("/0"), "--max-depth", "inf").pages
    assert list(pages) == [path for path, _, _ in reference_crawl(model, math.inf, math.inf)]


def test_urls_reach_the_server_as_written(serve, spidey):
    paths = [
        "/a%2Fb",
        "/a/b",
        "/?a=1&b=2",
        "/?b=2&a=1",
        "/%7e",
        "/~",
        "/q?",
        "/q",
        "/x.pdf",
        "/x.zip",
        "/" + "l" * 5000,
    ]
    site = serve({"/": page(*paths)})
    spidey.crawl(site.url())
    assert sorted(site.paths) == sorted(["/", *paths])


def test_links_come_only_from_2xx_html_by_its_header(serve, spidey):
    site = serve(
        {
            "/": page("/text.html", "/untyped.html", "/html.png", "/xhtml", "/gone"),
            "/text.html": page("/no1", content_type="text/plain"),
            "/untyped.html": page("/no2", content_type=None),
            "/html.png": page("/yes1", content_type="TEXT/HTML; charset=utf-8"),
            "/xhtml": page("/yes2", content_type="application/xhtml+xml"),
            "/gone": Reply('<meta http-equiv=refresh content="0;url=/from-error">', 404),
        }
    )
    pages = spidey.crawl(site.url()).pages
    assert [path for path in pages if pages[path]["depth"] == 2] == ["/yes1", "/yes2"]
    assert pages["/gone"]["status"] == 404
    assert "/from-error" in spidey.crawl(site.url(), "--follow-error-pages").pages


def test_a_redirect_target_follows_it_at_the_same_depth_and_is_the_base_of_its_links(serve, spidey):
    site = serve({"/": page("/old", "/b", "/to-b"), "/old": redirect("/new/#top"), "/new/": page("child"), "/b": "b"})
    site.routes["/to-b"] = redirect("/b", 302)
    run = spidey.crawl(site.url())
    assert list(run.pages) == ["/", "/old", "/new/", "/b", "/to-b", "/new/child"]
    assert run.pages["/old"] == {
        "url": site.url("/old"),
        "depth": 1,
        "state": "redirected",
        "status": 301,
        "redirect_to": site.url("/new/"),
    }
    assert run.pages["/new/"]["depth"] == 1 and site.paths.count("/b") == 1


def test_loops_and_chains_of_more_than_20_hops_are_reported(serve, spidey):
    site = serve({"/": page("/a", "/ok0", "/long0"), "/a": redirect("/b"), "/b": redirect("/a"), "/ok20": "end"})
    site.routes |= {f"/ok{n}": redirect(f"/ok{n + 1}") for n in range(20)}
    site.routes |= {f"/long{n}": redirect(f"/long{n + 1}") for n in range(30)}
    run = spidey.crawl(site.url())
    assert [path for path, entry in run.pages.items() if entry.get("error") == "redirect-loop"] == [
        "/a",
        "/b",
        "/long0",
    ]
    assert run.pages["/ok20"]["status"] == 200 and "/long21" not in site.paths
    assert f"Redirect loop: {site.url('/a')}" in run.out
