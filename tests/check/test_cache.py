from collections import Counter

import pytest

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


def test_a_page_fetched_with_headers_is_served_only_with_the_same(serve, spidey, tmp_path):
    site = serve({"/": lambda hit: Reply(f"to{len(hit.headers['X-Token'] or '')}", headers=TAGGED)})

    def words(*headers):
        return list(spidey.crawl(site.url(), "--cache-ttl", "1h", *headers).report["results"]["word-counter"])

    first, second = ("--header", "X-Token: swordfish"), ("--header", "X-Token: hunter2")
    assert words(*first) + words() + words(*second) + words(*first) == ["to9", "to0", "to7", "to9"]
    assert site.paths == ["/"] * 3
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
