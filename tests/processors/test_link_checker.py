"""Links that other checkers miss or cry wolf over."""

from itertools import chain, repeat

import pytest

from tests.site import Raw, Reply, in_turn, page, redirect


def assert_clean(run):
    assert (run.code, run.findings) == (0, [])


def test_base_href_is_the_base_of_links(serve, spidey):
    site = serve({"/": '<base href="/sub/"><a href="ok.html">', "/sub/ok.html": "ok"})
    assert_clean(spidey.check(site.url()))
    assert site.paths == ["/", "/sub/ok.html"]


def test_a_script_that_is_served_as_html_has_no_links(serve, spidey):
    write = """document.write('<body><img src="' + name + '">')"""
    tops = ("", "\ufeff/* Menu */", "\nvar name = 1;", "(function () {", "$(function () {", '"use strict";')
    routes = {f"/js.php?{number}": top + write for number, top in enumerate(tops)}
    routes["/leak"] = "// config\n<!DOCTYPE html><a href=/a>a</a>"
    routes["/prose"] = "let us go <a href=/b>on</a>"
    site = serve(routes | {"/": "".join(f'<script src="{path}"></script>' for path in routes)})
    assert [each["url"] for each in spidey.check(site.url()).findings] == [site.url("/a"), site.url("/b")]


def test_a_srcset_url_may_hold_commas(serve, spidey):
    site = serve({"/": '<img srcset="/w_1,h_1/a.png 1x,/b.png 2x">'})
    run = spidey.check(site.url())
    assert [finding["url"] for finding in run.findings] == [site.url("/w_1,h_1/a.png"), site.url("/b.png")]
    assert sorted(site.paths) == ["/", "/b.png", "/w_1,h_1/a.png"]


def test_escapes_and_query_order_reach_the_server_as_written(serve, spidey):
    paths = ["/a%2Fb", "/a/b", "/?a=1&b=2", "/?b=2&a=1", "/a%2fb", "/%7Ex", "/~x", "/q?", "/q", "/q?a", "/q?a="]
    site = serve({"/": page(*paths), **dict.fromkeys(paths, "ok")})
    assert_clean(spidey.check(site.url()))
    assert sorted(site.paths) == sorted(["/", *paths])


def test_both_spellings_of_an_international_name_are_one_page(serve, spidey, names):
    names["xn--bcher-kva.test"] = "127.0.0.1"
    site = serve({"/a": "ok"})
    site.routes["/"] = page(f"http://bücher.test:{site.port}/a", f"http://xn--bcher-kva.test:{site.port}/a")
    assert_clean(spidey.check(f"http://bücher.test:{site.port}/"))
    assert site.paths == ["/", "/a"]


def test_a_malformed_href_is_reported_and_costs_no_other_link(serve, spidey):
    site = serve({"/": '\n<a href="http://[oops">typo</a><a href="/good">good</a>', "/good": "ok"})
    [finding] = spidey.check(site.url()).findings
    place = {"column": 1, "element": None, "source": None}
    referrers = [{"page": site.url(), "text": "typo", "line": 2, "href": "http://[oops", **place}]
    expected = {"verdict": "broken", "kind": "invalid-url", "status": None, "error": None, "referrers": referrers}
    assert finding == {"url": "http://[oops", "suggestion": None, **expected}
    assert site.paths == ["/", "/good"]


def test_a_redirect_to_a_linked_page_processes_it_once(serve, spidey):
    site = serve({"/": page("/old", "/new"), "/old": redirect("/new"), "/new": "once"})
    run = spidey.check(site.url(), "--processors", "link-checker,word-counter")
    assert_clean(run)
    assert run.report["results"]["word-counter"] == {"once": 1}
    assert site.paths.count("/new") == 1


def test_a_redirect_loop_is_broken(serve, spidey):
    site = serve({"/": page("/a"), "/a": redirect("/b"), "/b": redirect("/a")})
    run = spidey.check(site.url())
    assert [(each["url"], each["kind"]) for each in run.findings] == [(site.url("/a"), "redirect-loop")]
    assert (run.code, site.paths) == (3, ["/", "/a", "/b"])


def cookie_gate(hit):
    return "in" if hit.headers["Cookie"] == "seen=1" else redirect("/gate", 302, **{"Set-Cookie": "seen=1"})


def test_a_loop_that_sets_a_cookie_is_walked_once_more(serve, spidey):
    other = serve({"/gate": cookie_gate}, host="127.0.0.2")
    endless = redirect("/endless", 302, **{"Set-Cookie": "a=1"})
    site = serve({"/": page("/gate", "/endless", other.url("/gate")), "/gate": cookie_gate, "/endless": endless})
    run = spidey.check(site.url())
    assert [(each["url"], each["kind"]) for each in run.findings] == [(site.url("/endless"), "redirect-loop")]
    assert (site.paths.count("/gate"), site.paths.count("/endless"), other.paths.count("/gate")) == (2, 2, 2)
    assert spidey.check(site.url(), "--offline").findings == run.findings


def test_a_429_pauses_its_host(serve, spidey):
    busy = in_turn(Reply(status=429, headers={"Retry-After": "2"}), "ok")
    site = serve({"/": page("/busy", "/a", "/b"), "/busy": busy, "/a": "a", "/b": "b"})
    assert_clean(spidey.check(site.url(), "--concurrency", 1))
    refusal = next(hit for hit in site.hits if hit.status == 429)
    later = site.hits[site.hits.index(refusal) + 1 :]
    # A slow machine only widens the gap.
    assert min(hit.started for hit in later) - refusal.answered > 1.95


def test_a_server_that_refuses_head_is_no_finding(serve, spidey):
    routes = {"/file": lambda hit: Reply(status=404 if hit.method == "HEAD" else 200, content_type="image/png")}
    other = serve(routes, host="127.0.0.2")
    site = serve({"/": page("/file", other.url("/file")), **routes})
    assert_clean(spidey.check(site.url()))
    assert other.paths == ["/file"]


def test_a_long_response_header_is_no_finding(serve, spidey):
    site = serve({"/": page("/a"), "/a": Reply(headers={"Content-Security-Policy": "x" * 20_000})})
    run = spidey.check(site.url())
    assert_clean(run)
    assert run.pages["/a"]["status"] == 200


def test_a_meta_refresh_does_not_hide_a_404(serve, spidey):
    site = serve({"/": page("/gone"), "/gone": Reply('<meta http-equiv="refresh" content="0; url=/">', 404)})
    assert [finding["kind"] for finding in spidey.check(site.url()).findings] == ["not-found"]


def test_a_huge_file_is_not_downloaded(serve, spidey):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\nContent-Length: %d\r\n\r\n" % 2**31
    site = serve({"/": page("/big.zip"), "/big.zip": Raw(chain([head], repeat(bytes(2**16), 2**15)))})
    run = spidey.check(site.url())
    assert_clean(run)
    assert run.pages["/big.zip"]["state"] == "fetched"
    # Socket buffers take this much unread.
    assert site.raw_bytes < 30_000_000


def test_other_schemes_are_never_followed(serve, spidey, tmp_path):
    site = serve()
    (tmp_path / "local.html").write_text(f'<a href="{site.url("/from-file")}">')
    links = ["mailto:a@site.test", "tel:+1", "javascript:void(0)", "data:text/html,x", " JavaScript://[x"]
    site.routes["/"] = page(*links, (tmp_path / "local.html").as_uri())
    assert_clean(spidey.check(site.url(), "--links", "html", "--cache", "off"))
    run = spidey.check(site.url())
    assert [(each["url"][:5], each["kind"]) for each in run.findings] == [("file:", "invalid-url")]
    assert set(site.paths) == set(run.pages) == {"/"}


@pytest.mark.parametrize(
    ("attributes", "is_sent"),
    [("; Path=/", True), ("; Path=/elsewhere", False), ("; Max-Age=0", False), ("; Domain=other.test", False)],
)
def test_a_cookie_is_sent_only_where_and_while_it_holds(serve, spidey, attributes, is_sent):
    site = serve({"/": page("/gate"), "/gate": redirect("/gate", 302, **{"Set-Cookie": f"seen=1{attributes}"})})
    spidey.check(site.url())
    assert any(hit.headers["Cookie"] for hit in site.hits) is is_sent
