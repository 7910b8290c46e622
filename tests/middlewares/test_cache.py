import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from spidey_project.processors.base import Processor
from spidey_project.processors.monoids import list_monoid
from tests.site import Reply, in_turn, page, redirect
from tests.support import manual, nginx, wait_until

TAGGED = {"ETag": '"1"'}


def answers(site):
    """Each path's status since the last call."""
    hits, site.hits = site.hits, []
    return {hit.path: hit.status for hit in hits if hit.path != "/robots.txt"}


def test_on_304_the_cached_page_stands_in_links_and_all(serve, spidey):
    date = "Mon, 01 Jan 2024 00:00:00 GMT"

    def dated(hit):
        unchanged = hit.headers["If-Modified-Since"] == date
        return Reply(status=304) if unchanged else page("/gone", text="old", headers={"Last-Modified": date})

    site = serve({"/": page("/dated", "/plain", text="é", headers=TAGGED), "/dated": dated, "/plain": "plain"})
    cold = spidey.check(site.url(), "--processors", "word-counter")
    answers(site)
    assert spidey.check(site.url(), "--processors", "word-counter").report_bytes == cold.report_bytes
    assert answers(site) == {"/": 304, "/dated": 304, "/plain": 200, "/gone": 404}


class Versions(Processor):
    name = "versions"
    monoid = list_monoid()

    async def apply(self, url, response):
        return [response.headers.get("x-version"), response.text]


def test_the_headers_of_a_304_update_the_cached_ones(serve, spidey):
    def versioned(number):
        return Reply("text", headers={"X-Version": number, **TAGGED})

    site = serve({"/": in_turn(versioned("1"), versioned("2"))})
    command = (site.url(), "--processors", "versions", "-s", f'SPIDEY_PROCESSORS={{"versions": "{__name__}.Versions"}}')
    runs = [spidey.crawl(*command), spidey.crawl(*command), spidey.crawl(*command, "--offline")]
    assert [run.report["results"]["versions"] for run in runs] == [["1", "text"], ["2", "text"], ["2", "text"]]
    assert answers(site) == {"/": 304}


def test_a_304_that_names_another_type_is_not_believed(serve, spidey):
    def sloppy(hit):
        if hit.headers["If-None-Match"]:
            return Reply(status=304, content_type="text/plain")
        return page("/gone", headers=TAGGED)

    site = serve({"/": sloppy})
    assert spidey.check(site.url()).report_bytes == spidey.check(site.url()).report_bytes
    assert [hit.status for hit in site.hits if hit.path == "/"] == [200, 304, 200]


@pytest.mark.parametrize("header", [{"X-Robots-Tag": "noindex"}, {"Link": "</gone>; rel=next"}, {"Refresh": "0;/gone"}])
def test_a_header_that_the_server_has_dropped_leaves_the_report(serve, spidey, header):
    site = serve({"/": page(text="Silk", headers=TAGGED | header)})

    def audit(*options):
        run = spidey.reporting("audit", site.url(), *options)
        return run.report_bytes, (run.folder / "pages.csv").read_bytes()

    before = audit()
    site.routes["/"] = page(text="Silk", headers=TAGGED)
    assert before != audit() == audit("--cache", "off")


def test_no_robots_txt_older_than_a_day_is_used_online(serve, spidey):
    rules = Reply("User-agent: *\nDisallow: /a", content_type="text/plain")
    site = serve({"/": page("/a"), "/a": "ok", "/robots.txt": in_turn(Reply(status=404), rules)})

    def state_after(hours, *options):
        with closing(sqlite3.connect(".spidey/spidey.db")) as store, store:
            store.execute("UPDATE cache SET stored = stored - ?", [hours * 3600])
        return spidey.crawl(site.url(), "--cache-ttl", "7d", *options).pages["/a"]["state"]

    spidey.crawl(site.url())
    assert state_after(23) == "fetched"
    assert state_after(2, "--offline") == "fetched"
    assert state_after(0) == "blocked"
    assert site.paths == ["/", "/a"]


def test_offline_a_request_with_cookies_falls_back_on_the_page_without(serve, spidey):
    site = serve({"/": redirect("/", **{"Set-Cookie": "a=1"})})
    site.routes["/"] = in_turn(site.routes["/"], Reply(status=503))
    spidey.crawl(site.url())
    assert spidey.crawl(site.url(), "--offline").pages["/"].get("error") != "not-cached"


def test_a_bot_wall_does_not_replace_the_cached_page(serve, spidey):
    site = serve({"/": in_turn("words", Reply(status=403, headers={"cf-mitigated": "challenge"}))})
    spidey.crawl(site.url())
    spidey.crawl(site.url())
    assert spidey.crawl(site.url(), "--offline").report["results"]["word-counter"] == {"words": 1}


def test_a_changed_page_replaces_the_cached_one(serve, spidey):
    site = serve({"/": Reply("old", headers=TAGGED)})
    spidey.crawl(site.url())
    site.routes["/"] = Reply("new", headers={"ETag": '"2"'})
    for options in ((), (), ("--offline",)):
        assert spidey.crawl(site.url(), *options).report["results"]["word-counter"] == {"new": 1}
    assert [hit.status for hit in site.hits if hit.path == "/"] == [200, 200, 304]


@pytest.mark.parametrize("options", [("--cache-ttl", "1h"), ("--offline",)], ids=["ttl", "offline"])
def test_the_cache_can_answer_with_no_request(serve, spidey, options):
    other = serve({"/": "ok"}, host="127.0.0.2")
    site = serve({"/": page("/old", "/gone", other.url()), "/old": redirect("/new"), "/new": "ok"})
    cold = spidey.check(site.url())
    site.hits, other.hits = [], []
    assert spidey.check(site.url(), *options).report_bytes == cold.report_bytes
    assert site.hits == other.hits == []


def test_a_page_older_than_the_ttl_is_revalidated(serve, spidey):
    site = serve({"/": Reply(headers=TAGGED)})
    spidey.crawl(site.url())
    spidey.crawl(site.url(), "--cache-ttl", "0.001")
    assert answers(site) == {"/": 304}


def test_what_must_not_be_stored_is_a_miss_offline(serve, spidey):
    routes = {
        "/secret": Reply(headers={"Cache-Control": "private, No-Store", **TAGGED}),
        "/down": Reply(status=503),
        "/large": "x" * 5000,
        "/now-secret": in_turn("public", Reply(headers={"Cache-Control": "no-store"})),
        "/secret-by-304": in_turn(Reply(headers=TAGGED), Reply(headers={"Cache-Control": "no-store", **TAGGED})),
    }
    site = serve({"/": page(*routes), **routes})
    for _ in range(2):
        spidey.crawl(site.url(), "--max-size", 1000)
    pages = spidey.crawl(site.url(), "--offline").pages
    found = {path: (pages[path]["state"], pages[path].get("error")) for path in routes}
    assert found == dict.fromkeys(routes, ("failed", "not-cached"))


def test_an_outage_is_not_hidden_by_the_cache_and_does_not_empty_it(serve, spidey):
    good = Reply("ok", headers=TAGGED)
    site = serve({"/": page("/a"), "/a": in_turn(good, Reply(status=503), good)})
    assert [spidey.crawl(site.url()).pages["/a"]["status"] for _ in range(3)] == [200, 503, 200]
    assert answers(site)["/a"] == 304


def test_a_page_fetched_with_credentials_is_neither_cached_nor_served_from_the_cache(serve, spidey, tmp_path):
    site = serve({"/": lambda hit: Reply(f"to{len(hit.headers['X-Token'] or '')}", headers=TAGGED)})

    def words(*headers):
        return list(spidey.crawl(site.url(), "--cache-ttl", "1h", *headers).report["results"]["word-counter"])

    first, second = ("--header", "X-Token: swordfish"), ("--header", "X-Token: hunter2")
    assert words(*first) + words() + words(*second) + words(*first) == ["to9", "to0", "to7", "to9"]
    assert site.paths == ["/"] * 4
    assert not any(b"swordfish" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_headers_alone_never_stand_in_for_a_body(serve, spidey):
    site = serve({"/": page("/a.png"), "/a.png": Reply(b"pixels", headers=TAGGED, content_type="image/png")})
    spidey.check(site.url())
    saving = (site.url(), "--processors", "file-output")
    assert spidey.crawl(*saving, "--offline").pages["/a.png"]["error"] == "not-cached"
    for options in (("--cache-ttl", "1h"), ("--offline",)):
        run = spidey.crawl(*saving, *options)
        saved = run.folder / "files" / run.report["results"]["file-output"][site.url("/a.png")]
        assert saved.read_bytes() == b"pixels"
        spidey.check(site.url())


def test_the_cache_can_be_off_or_in_another_store(serve, spidey):
    site = serve({"/": Reply(headers=TAGGED)})
    shared = ("--cache", "sqlite:///cache.db")
    for options in (("--cache", "off"), (), ("--cache", "off"), shared, (*shared, "--store", "sqlite:///b.db")):
        spidey.crawl(site.url(), *options)
    assert [hit.status for hit in site.hits if hit.path == "/"] == [200, 200, 200, 200, 304]


def test_a_second_check_of_a_manual_downloads_nothing_again(spidey, tmp_path):
    log = tmp_path / "access.log"

    def statuses(count):
        """nginx logs a request after answering it."""
        wait_until(lambda: len(log.read_text().splitlines()) >= count)
        return Counter(line.split()[0] for line in log.read_text().splitlines())

    with nginx(manual("postgresql-doc-15"), tmp_path) as origin:
        command = (f"{origin}/index.html", "--no-check-external")
        cold = spidey.check(*command)
        first = statuses(len(cold.pages) + 1)
        warm = spidey.check(*command)
        second = statuses(2 * first.total()) - first
    assert first["200"] > 1000
    assert (second["200"], second["304"]) == (0, first["200"])
    assert warm.report_bytes == cold.report_bytes


def test_a_check_of_another_site_leaves_a_pages_cached_body(serve, spidey):
    other = serve({"/": "Silk"}, host="127.0.0.2")
    spidey.crawl(other.url())
    spidey.check(serve({"/": page(other.url())}).url())
    assert spidey.crawl(other.url(), "--offline").report["results"]["word-counter"] == {"Silk": 1}
