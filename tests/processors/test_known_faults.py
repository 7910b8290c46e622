"""Statuses to accept, links to skip, and pages that are broken though they answer 200."""

import pytest

from tests.site import Reply, page, redirect


def test_an_accepted_status_is_fine_everywhere_or_on_one_host(serve, spidey):
    shop = serve({"/members": Reply(status=403)}, host="127.0.0.2")
    site = serve({"/": page("/gone", "/admin", shop.url("/members"), shop.url("/gone")), "/admin": Reply(status=403)})
    run = spidey.check(site.url(), "--accept", "403", "--accept", "404@127.0.0.2")
    assert [each["url"] for each in run.findings] == [site.url("/gone")]
    assert spidey.check(site.url(), "--accept", "403, 404").code == 0
    assert len(spidey.check(site.url(), "--accept", "404@127.0.0.2:1").findings) == 4


@pytest.mark.parametrize("value", ["4xx", "404@", "40", "shop.test"])
def test_a_bad_status_is_refused(spidey, value):
    spidey("check", "site.test", "--accept", value).assert_one_line(2, "404@shop.test")


def test_a_page_can_mark_links_to_skip(serve, spidey):
    html = """<a href=/a data-spidey-ignore></a><a href="#x" data-spidey-ignore></a>
    <div data-spidey-ignore><p><img src=/b><a href="http://["></a><a href=/c></a></p></div><a href=/c></a>"""
    site = serve({"/": html})
    run = spidey.check(site.url())
    assert [(each["url"], len(each["referrers"])) for each in run.findings] == [(site.url("/c"), 1)]
    assert list(run.pages) == ["/", "/c"]
    assert run.skipped == {"excluded": 2}


def test_exclude_sees_fragments_and_invalid_urls(serve, spidey):
    site = serve({"/": page("a.html#x", "a.html#y", "gone.html#x", "file:///share"), "/a.html": ""})
    run = spidey.check(site.url(), "--exclude", "html#x", "--exclude", "^file:")
    assert [each["url"] for each in run.findings] == [site.url("/a.html#y")]
    assert list(run.pages) == ["/", "/a.html"]
    assert run.skipped == {"excluded": 3}


def test_an_excluded_page_counts_once_whatever_the_fragments_of_its_links(serve, spidey):
    site = serve({"/": page("/old", "/old#a", "/old#b", "/older#a")})
    run = spidey.check(site.url(), "--exclude", "/old")
    assert (run.findings, run.skipped) == ([], {"excluded": 2})


def test_a_page_that_says_it_is_not_there_is_broken(serve, spidey):
    other = serve({"/": "Page not found"}, host="127.0.0.2")
    routes = {
        "/": page("/soft#x", "/moved", "/title", other.url(), text="<script>show('Page not found')</script>"),
        "/soft": "<h1>Page\n  <em>not</em> found</h1>",
        "/moved": redirect("/soft"),
        "/title": "<title>404</title>",
    }
    site = serve(routes)
    run = spidey.check(site.url(), "--broken-if-text", "Page not found", "--broken-if-text", "^404$")
    expected = [(site.url(path), "broken", "soft-404") for path in ("/soft", "/moved", "/title")]
    assert [(each["url"], each["verdict"], each["kind"]) for each in run.findings] == expected
