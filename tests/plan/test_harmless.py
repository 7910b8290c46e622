"""A crawl changes nothing, ends, and reports only what a visitor would hit."""

import re
import shlex

import pytest

from spidey_project.plan.unsafe import looks_unsafe
from tests.plan.test_traps import months_and_years
from tests.site import Reply, page, redirect

UNSAFE = """
<a href=/restore rel="noopener NoFollow">Restore</a> <a href=/archive data-method=post>Archive</a>
<a href=/reset data-confirm=Sure?>Reset</a> <a href=/bye>Log out</a> <a href=/?do=logout></a>
<a href=/posts/5/delete></a> <a href=/x?n=5><img alt=Delete></a> <a href=/leave>Leave</a>
<a href=/posts/5>Show</a> <a href=/posts/5 data-method=delete>Destroy</a>"""


@pytest.mark.parametrize("command", ["check", "crawl"])
@pytest.mark.parametrize(
    ("options", "is_careful"),
    [
        (["--header", "Cookie: admin=1"], True),
        (["--header", "X-Api-Key: 1"], True),
        (["-s", 'DEFAULT_REQUEST_HEADERS={"Authorization": "Bearer 1"}'], True),
        (["--header", "Cookie: admin=1", "--follow-unsafe"], False),
        (["--header", "Accept-Language: de"], False),
    ],
)
def test_with_credentials_no_unsafe_link_is_requested(serve, spidey, command, options, is_careful):
    site = serve({"/": UNSAFE, "/leave": redirect("/users/sign_out")})
    site.fallback = "done"
    run = spidey.reporting(command, site.url(), *options, "--crawl-id", "c")
    assert (sorted(site.paths) == ["/", "/leave", "/posts/5"]) is is_careful
    assert run.skipped == ({"nofollow": 8} if is_careful else {})
    assert spidey.reporting("report", "c").skipped == run.skipped


@pytest.mark.parametrize(
    ("path", "is_unsafe"),
    [
        *((path, True) for path in ("/logout.html", "/a/LogOff", "/wp-login.php?action=logout", "/user/sign-out/")),
        *((path, True) for path in ("/deleteUser.php?id=1", "/5/remove", "/?do=delete_page", "/a.html?op=del")),
        *((path, True) for path in ("/dologout", "/userlogout.php", "/deleteuser.php?id=3", "/delete.html?id=5")),
        *((path, False) for path in ("/sql-delete.html", "/how-to-delete-files", "/delivery", "/blogout")),
        *((path, False) for path in ("/icons/logout.svg", "/catalog-outdoor", "/model")),
    ],
)
def test_what_looks_like_logging_out_or_deleting(path, is_unsafe):
    assert looks_unsafe(f"http://delete.test{path}") is is_unsafe


def test_a_link_that_is_marked_on_one_page_is_unsafe_on_all(serve, spidey):
    site = serve({"/": page("/a", "/b", text="<a href=/first data-confirm=Sure?></a>")})
    site.routes |= {"/a": page("/first", "/second", "/way"), "/b": "<a href=/second data-method=delete></a>"}
    site.routes["/way"] = redirect("/first")
    run = spidey.check(site.url(), "--header", "Cookie: s=1")
    assert sorted(site.paths) == ["/", "/a", "/b", "/way"]
    assert run.skipped == {"nofollow": 2}


def test_one_action_is_the_most_that_a_shape_costs(serve, spidey, store_url):
    site = serve({"/inbox": page(*(f"/inbox/{number}{rest}" for number in range(40) for rest in ("", "/zap")))})
    site.fallback = lambda hit: redirect("/inbox", 303) if "zap" in hit.path else "A message"
    run = spidey.check(site.url("/inbox"), "--header", "Cookie: s=1", "--store", store_url)
    assert [path for path in site.paths if "zap" in path] == ["/inbox/0/zap"]
    assert (run.code, len(run.pages), run.skipped, run.warnings) == (0, 42, {"nofollow": 39}, ["action-links"])
    assert f"{site.url('/inbox/0/zap')} answered as an action does, so 39 more links" in run.out


def test_a_cookie_that_a_redirect_sets_counts_though_its_target_was_fetched_without(serve, spidey):
    def offer(hit):
        return Reply(status=200 if hit.headers["Cookie"] == "key=1" else 404)

    site = serve({"/": page("/offer", "/a"), "/a": page("/enter", "/wrong"), "/offer": offer})
    site.routes |= {
        path: redirect("/offer", 302, **{"Set-Cookie": key}) for path, key in (("/enter", "key=1"), ("/wrong", "key=2"))
    }
    run = spidey.check(site.url())
    assert [each["url"] for each in run.findings] == [site.url("/offer"), site.url("/wrong")]
    assert list(run.pages) == ["/", "/offer", "/a", "/enter", "/wrong"]


def test_a_catch_all_route_ends_with_a_pattern_that_works(serve, spidey):
    site = serve()
    site.fallback = page("more/")
    run = spidey.check(site.url())
    assert (run.code, run.warnings, run.skipped) == (0, ["trap"], {"trap": 1})
    [pattern] = shlex.split(re.search(r"--exclude (\S+),", run.out)[1])
    assert spidey.check(site.url(), "--exclude", pattern).warnings == []
    assert len(spidey.check(site.url(), "--no-trap-guard", "--max-depth", 9).pages) == 10


def test_an_endless_calendar_ends_with_the_same_report_every_time(serve, spidey, monkeypatch):
    # test_traps.py takes this calendar to the real allowance.
    monkeypatch.setattr("spidey_project.plan.traps.MOST_EMPTY_DATES", 100)
    site = serve({"/robots.txt": Reply(status=404)})
    site.fallback = lambda hit: page(*months_and_years(hit.path))
    runs = [spidey.check(site.url("/events?year=2026&month=12"), "--concurrency", count) for count in (3, 16)]
    assert runs[0].warnings == ["trap"]
    assert runs[0].report_bytes == runs[1].report_bytes
    assert len(site.hits) < 2 * 200


def test_a_paused_check_keeps_its_guard(serve, spidey):
    url = serve({"/": "home"}).url()
    spidey.check(url, "--crawl-id", "c", "--time-limit", 0)
    spidey.check(url, "--crawl-id", "c", "--no-trap-guard").assert_one_line(2, "trap_guard")


@pytest.mark.parametrize("command", ["check", "crawl"])
def test_a_parameter_can_be_ignored(serve, spidey, command):
    site = serve({"/": page("/a?sid=1&n=2#x", "/a?n=2&utm_source=b", "/gone?sid=3"), "/a?n=2": "<p id=x>"})
    run = spidey.reporting(command, site.url("/?sid=0"), "--ignore-param", "sid", "--ignore-param", "utm_*")
    assert sorted(site.paths) == ["/", "/a?n=2", "/gone"]
    assert re.search(f"{site.url('/gone')}( <a>)? - broken", run.out)
    assert "1 broken link" in run.out


def test_a_url_that_is_too_long_is_refused(serve, spidey, store_url):
    site = serve({"/": page("/twice", f"/{'x' * 9_000_000}", "/moved"), "/moved": redirect(f"/{'y' * 20_000}")})
    site.fallback = lambda hit: page(hit.path * 2)
    run = spidey.crawl(site.url(), "--max-depth", "inf", "--store", store_url, "--check-external")
    assert (run.code, run.warnings, run.skipped) == (0, ["trap"], {"trap": 3})
    assert max(map(len, site.paths)) <= 8192
    spidey.crawl(site.url(f"/{'z' * 9000}")).assert_one_line(2, "8,192")


def test_a_chain_gets_the_cookies_that_it_sets_and_no_other_does(serve, spidey):
    def door(hit):
        return Reply(status=200 if hit.headers["Cookie"] == "a=1; b=2" else 404)

    other = serve(host="127.0.0.2")
    site = serve({"/": page("/1", "/plain", other.url("/1"))})
    for each in (site, other):
        each.routes |= {"/1": redirect("/2", **{"Set-Cookie": "a=1"}), "/2": redirect("/3", **{"Set-Cookie": "b=2"})}
        each.routes |= {"/3": door, "/plain": door}
    assert [each["url"] for each in spidey.check(site.url()).findings] == [site.url("/plain")]


def test_links_that_no_visitor_follows_are_no_finding(serve, spidey):
    head = "<link rel=pingback href=/xmlrpc.php><link rel=EditURI href=/xmlrpc.php?rsd><link rel=icon href=/gone.ico>"
    head += "<link rel=schema.DC href=/terms><link rev=made href=docs@site.test><link rel=whatever href=/x>"
    site = serve({"/": page("/cdn-cgi/l/email-protection#a1b2", text=head), "/xmlrpc.php": Reply(status=405)})
    assert [each["url"] for each in spidey.check(site.url()).findings] == [site.url("/gone.ico")]


def test_an_anchor_is_looked_for_where_a_refresh_stub_leads(serve, spidey):
    def stub(target):
        return f'<meta http-equiv=refresh content="0; url={target}">'

    site = serve({"/old": stub("/older"), "/older": stub("/moved"), "/moved": redirect("/new"), "/new": "<p id=part>"})
    site.routes |= {"/own": stub("/new#part"), "/reloads": stub("/reloads")}
    site.routes["/"] = page("/old#part", "/old#absent", "/own#absent", "/reloads#absent")
    missing = [each["url"] for each in spidey.check(site.url()).findings]
    assert missing == [site.url("/old#absent"), site.url("/reloads#absent")]


def test_in_a_check_another_port_is_another_site(serve, spidey):
    tutorial = serve({"/": page("/gone")})
    site = serve({"/": page(tutorial.url())})
    assert spidey.check(site.url(), "--no-check-external").skipped == {"external": 1}
    assert spidey.check(site.url()).findings == []
    assert tutorial.paths == ["/"]
