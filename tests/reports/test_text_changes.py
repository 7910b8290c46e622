"""`pages.text_changed` and `links.new_places`."""

import sqlite3
from contextlib import closing

import pytest

from tests.reports.test_nightly import changes
from tests.site import Reply, page, redirect


def article(text, token):
    return f"<nav>{token}</nav><main><p data-token={token}>{text}<script>{token}</script></main><footer>{token}"


@pytest.mark.parametrize("command", ["crawl", "check"])
def test_only_an_edit_of_the_main_text_changes_it(serve, spidey, command):
    site = serve({"/": page("/same", "/edited"), "/same": article("A web", 1), "/edited": article("A web", 1)})
    spidey.reporting(command, site.url())
    site.routes |= {"/same": article("A\n  <b>web</b>", 2), "/edited": article("A net", 2)}
    run = spidey.reporting(command, site.url())
    assert changes(run, site) == {"changed": ["/same", "/edited"], "text_changed": ["/edited"]}
    assert "Pages with changed text (1)" in (run.folder / "report.html").read_text()


def test_a_run_that_kept_no_text_digest_shows_no_change_of_text(serve, spidey, tmp_path):
    site = serve({"/": article("A web", 1)})
    spidey.crawl(site.url())
    with closing(sqlite3.connect(tmp_path / ".spidey/spidey.db")) as store, store:
        store.execute("UPDATE jobs SET outcome = json_remove(outcome, '$[#-1]')")
    site.routes["/"] = article("A web", 2)
    assert changes(spidey.crawl(site.url()), site) == {"changed": ["/"]}


@pytest.mark.parametrize("command", ["crawl", "check"])
def test_a_new_link_to_what_was_broken_is_news_once(serve, spidey, command):
    site = serve({"/": page("/gone", "/a"), "/a": page()})
    spidey.reporting(command, site.url())
    site.routes["/a"] = page("/gone", "/gone-too")
    assert changes(spidey.reporting(command, site.url()), site)["new_places"] == ["/gone"]
    assert "new_places" not in changes(spidey.reporting(command, site.url()), site)


def test_a_crawl_tells_a_new_link_by_way_of_a_redirect_from_links_in_another_order(serve, spidey):
    site = serve({"/": page("/a", "/b"), "/a": page("/gone"), "/b": page("/gone"), "/old": redirect("/gone")})
    spidey.crawl(site.url())
    site.routes["/"] = page("/b", "/a")
    assert "new_places" not in changes(spidey.crawl(site.url()), site)
    site.routes["/"] = page("/b", "/a", "/old")
    assert changes(spidey.crawl(site.url()), site)["new_places"] == ["/gone"]


def test_a_place_that_an_outage_hid_is_not_new(serve, spidey):
    site = serve({"/": page("/gone", "/a"), "/a": Reply(status=500), "/b": page("/gone")})
    spidey.check(site.url(), "--retries-on-error", 0)
    site.routes["/a"] = page("/gone", "/b")
    assert "new_places" not in changes(spidey.check(site.url()), site)
