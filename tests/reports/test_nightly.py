"""Runs of one series: changes.json, streaks and pruning."""

import json

import pytest

from tests.site import Raw, Reply, page, redirect


def changes(run, site):
    """The lists of changes.json that are not empty, as paths."""
    lists = {name: urls for group in run.json("changes.json").values() for name, urls in group.items()}
    return {name: [url.removeprefix(site.origin) for url in urls] for name, urls in lists.items() if urls}


def stored_ids(spidey):
    return sorted(crawl["crawl_id"] for crawl in json.loads(spidey("status", "--json").out)["crawls"])


def test_changes_since_the_last_run(serve, spidey):
    site = serve({"/": page("/stays", "/mended", "/unlinked", "/breaks", "/same"), "/breaks": "ok", "/same": "ok"})
    assert spidey.check(site.url()).json("changes.json") == {
        "suggestions": {},
        "links": {
            "new": [*map(site.url, ("/stays", "/mended", "/unlinked"))],
            "still_broken": [],
            "fixed": [],
            "new_places": [],
        },
        "pages": {
            "added": [*map(site.url, ("/", "/breaks", "/same"))],
            "removed": [],
            "changed": [],
            "text_changed": [],
        },
    }
    site.routes = {"/": page("/stays", "/mended", "/breaks", "/same"), "/mended": "ok", "/same": "ok"}
    assert changes(spidey.check(site.url(), "--concurrency", 2), site) == {
        "new": ["/breaks"],
        "still_broken": ["/stays"],
        "fixed": ["/mended", "/unlinked"],
        "added": ["/mended"],
        "removed": ["/breaks"],
        "changed": ["/"],
    }
    assert changes(spidey.check(site.url(), "--max-depth", 9), site) == {"still_broken": ["/stays", "/breaks"]}


@pytest.mark.parametrize(
    ("link", "edit"),
    [
        ("/b#part", {"/b": '<p id="part">'}),
        ("/b#part", {"/a": page("/b")}),
        ("http://[oops", {"/a": "no link"}),
        ("/gone", {"/a": Reply(status=404)}),
        ("/gone", {"/gone": redirect("/b")}),
        ("/gone", {"/gone": redirect("/excluded")}),
        ("/gone", {"/gone": "too large to read" * 100}),
    ],
)
def test_ways_to_fix_a_link(serve, spidey, link, edit):
    site = serve({"/": page("/a"), "/a": page(link), "/b": "ok"})
    command = (site.url(), "--exclude", "excluded", "--max-size", 1000)
    spidey.check(*command)
    site.routes |= edit
    assert changes(spidey.check(*command), site).get("fixed") == [link]


@pytest.mark.parametrize(("path", "status"), [("/a", 503), ("/b", 503), ("/gone", 403)])
def test_a_link_hidden_for_a_night_is_neither_fixed_nor_news_afterwards(serve, spidey, path, status):
    routes = {"/": page("/a"), "/a": page("/b"), "/b": page("/gone")}
    site = serve(routes)
    command = (site.url(), "--retries-on-error", 0, "--fail-on", "new")
    spidey.check(*command)
    site.routes[path] = Reply(status=status)
    assert not changes(spidey.check(*command), site).keys() & {"fixed", "removed"}
    site.routes = routes
    after = spidey.check(*command)
    assert (after.code, changes(after, site)["still_broken"]) == (0, ["/gone"])


@pytest.mark.parametrize(("start", "code"), [(Reply(status=404), 1), (page("/slow"), 4)])
def test_a_failed_or_paused_run_fixes_nothing_and_is_no_baseline(serve, spidey, start, code):
    routes = {"/": page("/a", "/gone"), "/a": "ok", "/slow": Reply(delay=60)}
    site = serve(routes)
    spidey.check(site.url(), "--keep", 1)
    site.routes["/"] = start
    cut_short = spidey.check(site.url(), "--keep", 1, *(("--time-limit", 1) if code == 4 else ()))
    assert cut_short.code == code
    assert not changes(cut_short, site).keys() & {"fixed", "removed"}
    site.routes = routes
    assert changes(spidey.check(site.url(), "--keep", 1), site) == {"still_broken": ["/gone"]}


@pytest.mark.parametrize(
    ("fail_on", "fail_after", "codes"),
    [
        ("never", 1, [0]),
        ("broken", 1, [3, 3]),
        ("new", 1, [3, 0]),
        ("broken", 3, [0, 0, 3, 3]),
        ("new", 3, [0, 0, 3, 0]),
    ],
)
def test_streaks_decide_the_exit_code_and_survive_pruning(serve, spidey, fail_on, fail_after, codes):
    command = (serve({"/": page("/gone")}).url(), "--fail-on", fail_on, "--fail-after", fail_after, "--keep", 1)
    assert [spidey.check(*command).code for _ in codes] == codes
    assert len(stored_ids(spidey)) == 1


def test_a_good_night_ends_a_streak(serve, spidey):
    site, codes = serve({"/": page("/a")}), []
    for status in (404, 200, 404, 404):
        site.routes["/a"] = Reply(status=status)
        codes.append(spidey.check(site.url(), "--fail-after", 2).code)
    assert codes == [0, 0, 0, 3]


def test_writing_reports_again_is_not_another_run(serve, spidey):
    command = (serve({"/": page("/gone")}).url(), "--fail-after", 2)
    first = spidey.check(*command, "--crawl-id", "first")
    assert spidey.check(*command, "--crawl-id", "first").code == 0
    assert spidey.check(*command).code == 3
    again = spidey.reporting("report", "first")
    assert (again.code, again.json("changes.json")) == (0, first.json("changes.json"))


def test_a_quiet_cron_job_prints_only_new_breakage(serve, spidey):
    site = serve({"/": page("/first")})
    command = (site.url(), "--quiet", "--fail-on", "new")
    assert "/first" in spidey.check(*command).out
    assert spidey.check(*command).out == ""
    site.routes["/"] = page("/first", "/second")
    mail = spidey.check(*command).out
    assert ("/first" in mail, "/second" in mail) == (False, True)


def test_a_quiet_check_of_a_list_is_silent_on_what_is_accepted(serve, spidey):
    site = serve({"/": "Home", "/shop": Reply(status=403), "/old": redirect("/cut"), "/cut": Raw([])})
    options = ("--max-depth", 0, "-q", "--accept", 403, "--retries-on-error", 0)
    run = spidey.check(site.url("/shop"), *options)
    assert (run.code, run.out) == (0, "")
    assert spidey.check(site.url("/shop"), "--accept", 403).code == 1
    listed = (*map(site.url, ("/", "/shop", "/gone", "/old")), *options, "--baseline", "known.txt")
    for update in (["--update-baseline"], []):
        run = spidey.check(*listed, *update)
        assert (run.code, run.out) == (0, "")


def test_a_link_is_news_until_a_run_that_tells_news_has_told_it(serve, spidey):
    site = serve({"/": page("/gone")})
    night = (site.url(), "--quiet", "--fail-on", "new")
    assert [spidey.check(site.url()).code for _ in range(2)] == [3, 3]
    told = spidey.check(*night)
    assert (told.code, changes(told, site)["new"]) == (3, ["/gone"])
    assert (spidey.check(site.url()).code, spidey.check(*night).code) == (3, 0)


def test_what_was_told_stays_told_when_options_change(serve, spidey):
    site = serve(
        {"/": page("/a", "/gone", text="<p style='background: url(/gone.png)'>"), "/a": page("/b#lost"), "/b": ""}
    )
    night = (site.url(), "--quiet", "--fail-on", "new")
    assert spidey.check(*night).code == 3
    for options in (["--exclude", "/a$"], ["--exclude", "lost"], ["--links", "html", "--no-check-anchors"], []):
        run = spidey.check(*night, *options)
        assert (run.code, run.out, changes(run, site).keys() & {"new", "fixed", "removed"}) == (0, "", set())


def test_a_page_that_goes_out_of_sight_fixes_nothing(serve, spidey):
    site = serve({"/": page("/guide"), "/guide": page("/gone")})
    night = (site.url(), "--fail-on", "new")
    spidey.check(*night)
    site.routes["/"] = page("/giude")
    assert "fixed" not in changes(spidey.check(*night), site)
    site.routes["/"] = page("/guide")
    run = spidey.check(*night)
    assert (run.code, changes(run, site)["fixed"], changes(run, site)["still_broken"]) == (0, ["/giude"], ["/gone"])


def test_keep_counts_within_a_series_and_spares_report_files(serve, spidey):
    site = serve({"/": "ok"})
    spidey.crawl(site.url(), "--crawl-id", "other")
    runs = [spidey.check(site.url(), "--crawl-id", name, "--keep", "all") for name in "abc"]
    assert stored_ids(spidey) == ["a", "b", "c", "other"]
    spidey.check(site.url(), "--crawl-id", "d", "--keep", 2)
    assert stored_ids(spidey) == ["c", "d", "other"]
    assert runs[0].report["complete"]


@pytest.mark.parametrize("cache", [(), ("--cache", "sqlite:///cache.db")], ids=["own", "separate"])
def test_pruning_drops_the_cached_pages_that_no_crawl_uses(serve, spidey, cache):
    site = serve({"/": page("/old", "/kept"), "/old": "ok", "/kept": Reply("ok", headers={"ETag": '"1"'})})
    spidey.crawl(site.url(), *cache)
    site.routes["/"] = page("/kept")
    spidey.crawl(site.url(), *cache)
    assert "Dropped 1 crawl" in spidey("prune", "--keep", 1).out
    pages = spidey.crawl(site.url("/old"), site.url("/kept"), "--offline", *cache).pages
    assert (pages["/old"].get("error"), pages["/kept"]["state"]) == ("not-cached", "fetched")


def test_a_cache_that_has_been_deleted_does_not_stop_pruning(serve, spidey, tmp_path):
    site = serve({"/": "ok"})
    spidey.crawl(site.url(), "--cache", "sqlite:///cache.db")
    for path in tmp_path.glob("cache.db*"):
        path.unlink()
    assert spidey.crawl(site.url(), "--keep", 1, "--crawl-id", "last").code == 0
    assert (stored_ids(spidey), list(tmp_path.glob("cache.db*"))) == (["last"], [])
