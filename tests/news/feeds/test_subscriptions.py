"""`feeds add`, `remove`, `opml` and `prune`, and what a poller makes of them."""

import json
import signal
from email.utils import formatdate
from functools import partial

import pytest

from tests.news.feeds.documents import rss
from tests.site import Reply, page, redirect
from tests.support import wait_until

STORY = {"title": "Talks", "link": "/a", "content": "Ships wait."}


@pytest.fixture
def feeds(spidey, store_url):
    """Runs a feeds command with no configuration file."""
    return lambda *arguments: spidey("feeds", *arguments, "--store", store_url)


def health(feeds):
    return {feed["url"]: feed for feed in json.loads(feeds("list", "--json").out)}


def test_add_poll_remove_and_purge(feeds, serve, spidey, store_url):
    def found():
        return len(json.loads(spidey("search", "ships", "--json", "--store", store_url).out))

    site = serve({"/rss": rss(STORY, ETag="1")})
    url = site.url("/rss")
    feeds("poll", "--once").assert_one_line(2, "feeds add")
    assert "Subscribed" in feeds("add", url.replace("http:", "feed:")).out
    assert "Already" in feeds("add", url).out
    assert (health(feeds)[url]["subscribed"], health(feeds)[url]["entries"]) == (True, 0)
    assert feeds("poll", "--once").code == 0
    assert found() == 1

    assert "kept: 1" in feeds("remove", url).out
    assert (health(feeds)[url]["subscribed"], found()) == (False, 1)
    assert url not in feeds("opml").out
    feeds("poll", "--once").assert_one_line(2, "feeds add")
    assert "dropped: 1" in feeds("remove", url, "--purge").out
    assert (health(feeds), found()) == ({}, 0)
    feeds("remove", url).assert_one_line(2, "no feed", url)

    feeds("add", url)
    feeds("poll", "--once")
    assert found() == 1


def test_a_page_stands_for_the_first_working_feed_that_it_names(spidey, serve):
    links = [("application/json", "api"), *(("application/RSS+xml", path) for path in ("gone", "rss", "comments"))]
    head = "".join(f'<link rel="Alternate" type="{kind}" href="{href}">' for kind, href in links)
    site = serve({"/": redirect("/blog/"), "/blog/": f"<!doctype html>{head}<pre><rss></pre>", "/blog/rss": rss(STORY)})
    added = spidey("feeds", "add", site.url())
    assert site.url("/blog/comments") in added.out
    assert [feed["url"] for feed in json.loads(spidey("feeds", "list", "--json").out)] == [site.url("/blog/rss")]


def test_what_is_no_feed_is_not_added(spidey, serve, tmp_path):
    site = serve({"/": page(text="Hello"), "/names": '<link rel=alternate type="application/atom+xml" href="/404">'})
    (tmp_path / "feeds.yaml").write_text("parsers: [a.test]")
    spidey("feeds", "add", site.url()).assert_one_line(1, "names no feed")
    spidey("feeds", "add", site.url("/404")).assert_one_line(1, "404")
    spidey("feeds", "add", site.url("/names")).assert_one_line(1, "/404", "answered 404")
    spidey("feeds", "add", "absent.opml").assert_one_line(2, "cannot read absent.opml")
    spidey("feeds", "add", "feeds.yaml").assert_one_line(2, "--config")
    spidey("feeds", "add", "ftp://news.test/").assert_one_line(2, "http")
    refused = spidey("feeds", "add", site.url().replace("//", "//desk:secret@"))
    refused.assert_one_line(2, "password")
    assert "secret" not in refused.err
    assert not (tmp_path / ".spidey").exists()


def test_opml_goes_in_from_a_file_or_a_url_and_comes_out_again(spidey, serve, tmp_path):
    opml = """<?xml version="1.0" encoding="ISO-8859-1"?><opml><head><title/></head><body>
        <outline text="Café &amp; &lt;b&gt;" xmlUrl="feed://a.test/?x&amp;y" language="fr"/>
        <outline xmlUrl="https://b.test/rss"/></body></opml>""".encode("latin-1")
    (tmp_path / "list").write_bytes(opml)
    site = serve({"/list": Reply(opml, content_type="text/x-opml")})
    spidey("feeds", "add", "list")
    printed = spidey("feeds", "opml").out
    assert 'title="Café &amp; &lt;b&gt;" xmlUrl="http://a.test/?x&amp;y" language="fr"' in printed
    (tmp_path / "printed.opml").write_text(printed)
    for number, source in enumerate([site.url("/list"), "printed.opml"]):
        spidey("feeds", "add", source, "--store", f"sqlite:///{number}.db")
        again = spidey("feeds", "opml", "--store", f"sqlite:///{number}.db").out
        assert again == printed


def test_a_feed_is_found_by_a_plain_link_and_is_not_added_twice(spidey, serve):
    site = serve({"/": '<a rel="alternate" type="application/rss+xml" href="/old">RSS</a>', "/rss": rss(STORY)})
    site.routes |= {"/old": redirect("/rss"), "/older": redirect("/rss", 302)}
    assert f"Subscribed to {site.url('/old')}" in spidey("feeds", "add", site.url()).out
    for path in ("/rss", "/older"):
        assert spidey("feeds", "add", site.url(path)).out == f"Already subscribed to {site.url('/old')}.\n"


def test_a_list_keeps_its_names_and_sites_and_may_name_a_page(spidey, serve, tmp_path):
    feeds = partial(spidey, "feeds")
    own = Reply("<rss><channel><title>Own</title><item><title>Häuser</title><guid>1</guid></item></channel></rss>")
    site = serve({"/rss": own, "/": '<html><link rel=alternate type="application/rss+xml" href=/b>', "/b": rss(STORY)})
    (tmp_path / "list.opml").write_text(
        f"""<opml><body><outline text="Mine" title="Own" xmlUrl="{site.url("/rss")}" htmlUrl="https://home.test/"/>
        <outline xmlUrl="https://ann:secret@locked.test/rss"/><outline xmlUrl="ftp://old.test/rss"/>
        <outline text="Page" xmlUrl="{site.url()}"/></body></opml>"""
    )
    added = feeds("add", "list.opml")
    assert (added.code, "locked.test" in added.err, "old.test" in added.err, "secret" in added.err) == (0, 1, 1, 0)
    for _ in range(2):
        feeds("poll", "--once")
        listed = [(feed["title"], feed["entries"], feed["last_error"]) for feed in health(feeds).values()]
        assert listed == [("Page", 1, None), ("Mine", 1, None)]
    printed = feeds("opml").out
    assert ('htmlUrl="https://home.test/"' in printed, site.url("/b") in printed) == (True, True)
    (tmp_path / "printed.opml").write_text(printed)
    feeds("add", "printed.opml", "--store", "sqlite:///copy.db")
    assert health(lambda *words: feeds(*words, "--store", "sqlite:///copy.db")).keys() == health(feeds).keys()

    assert feeds("edit", site.url("/rss"), "--title", "", "--lang", "DE").code == 0
    assert health(feeds)[site.url("/rss")]["title"] == "Own"
    assert '"language": "de"' in feeds("export").out
    feeds("edit", site.url("/rss"), "--lang", "German?").assert_one_line(2, "--lang")


def test_a_list_from_a_public_address_leads_to_no_private_one(spidey, serve, monkeypatch):
    inner = serve({"/rss": rss(STORY)}, host="127.0.0.2")
    outer = serve({"/list": Reply(f'<opml><body><outline xmlUrl="{inner.url("/rss")}"/></body></opml>')})
    monkeypatch.setattr("spidey_project.download.resolver.is_private", lambda address: address == "127.0.0.2")
    spidey("feeds", "add", outer.url("/list"))
    assert "private address" in spidey("feeds", "poll", "--once").err
    assert inner.hits == []


def test_health_and_a_feed_that_leaves_its_file(local, serve, tmp_path):
    site = serve({"/rss": rss(STORY), "/dying": rss(STORY), "/added": rss(STORY)})
    dying = site.url("/dying")
    local.subscribe(site.url("/rss"), dying)
    local("feeds", "add", site.url("/added"))
    assert "3 feeds polled" in local.poll().out
    del site.routes["/dying"]
    local.poll()
    first = local.feeds()[dying]
    local.poll()
    second = local.feeds()[dying]
    assert first["last_success"] <= first["failing_since"] == second["failing_since"] < first["next_try"]
    assert first["next_try"] < second["next_try"]
    assert "failing since" in local("feeds", "list").out

    (tmp_path / "other.txt").write_text(site.url("/rss"))
    local.spidey("feeds", "poll", "--once", "--config", "other.txt", "--store", local.store)
    assert local.feeds()[dying]["failures"] == 2
    local.subscribe(site.url("/rss"))
    local.poll()
    left = local.feeds()[dying]
    assert (left["subscribed"], left["entries"], left["failures"]) == (False, 1, 0)
    assert left["last_error"] is left["failing_since"] is left["next_try"] is None


def test_a_running_poller_notices_changes(local, serve, spidey_process, tmp_path):
    site = serve({path: rss(STORY) for path in ("/added", "/listed", "/clock")} | {"/stuck": page(delay=600)})
    local.subscribe(delay="0.1s")
    service = spidey_process.start("feeds", "poll", "--config", "feeds.yaml", "--store", local.store)
    local("feeds", "add", site.url("/added"))
    wait_until(lambda: site.paths.count("/added") > 2)
    local.subscribe(*map(site.url, ("/listed", "/clock", "/stuck")), delay="0.1s")
    wait_until(lambda: {"/listed", "/stuck"} <= set(site.paths))

    local.subscribe(site.url("/clock"), delay="0.1s")
    local("feeds", "remove", site.url("/added"), "--purge")
    wait_until(lambda: set(site.paths[-8:]) == {"/clock"})
    (tmp_path / "feeds.yaml").write_text("delay: often")
    polls = len(site.paths)
    wait_until(lambda: len(site.paths) > polls + 15)
    service.send_signal(signal.SIGTERM)
    finished = spidey_process.finish(service)
    assert finished.code == 0
    assert "often" in finished.err
    assert {url: feed["subscribed"] for url, feed in local.feeds().items()} == {
        site.url("/clock"): True,
        site.url("/listed"): False,
    }


def test_pruned_entries_leave_the_index_and_do_not_come_back(news, serve):
    def story(name, date):
        return {"title": name, "link": f"/{name}", "content": "Ships wait.", "pubDate": date}

    old = "Tue, 03 Mar 2020 10:00:00 GMT"
    stories = [story("old", old), story("new", formatdate()), story("undated", "")]
    site = serve({"/rss": rss(*stories, story("corrected", old)), "/": "<title>page</title>Ships wait."})
    news.subscribe(site.url("/rss"))
    news.poll()
    news.spidey.crawl(site.url(), "--processors", "search-index", "--store", news.store)
    stories.append(story("corrected", old) | {"content": "Ships sail."})
    site.routes["/rss"] = rss(*stories)
    news.poll()
    for doubtful in ("30", "3m", "1.5 M", "1y"):
        news("feeds", "prune", "--older-than", doubtful).assert_one_line(2, "90d")
    assert news("feeds", "prune", "--older-than", "30d").out == "Entries dropped: 1; 3 left.\n"
    site.routes["/rss"] = rss(*stories, story("late", old))
    news.poll()
    assert news.titles_found("ships") == ["corrected", "late", "new", "page", "undated"]
    assert "0 left" in news("feeds", "prune", "--older-than", "0").out
    assert news.titles_found("ships") == ["page"]
    news("feeds", "prune").assert_one_line(2, "--older-than")
    news("feeds", "prune", "--older-than", "old").assert_one_line(2, "--older-than", "old")
