"""From a poll to `search` and `feeds show`: no story is lost, doubled or stale."""

import json
import time
from email.utils import formatdate

import pytest

from tests.news.feeds.documents import article, prose, rss
from tests.news.feeds.newsroom import Newsroom
from tests.site import Reply, redirect

TEASER = {"title": "Talks", "link": "/a", "guid": "1", "description": "Ministers meet about the harbour."}
WHOLE = {"title": "Mayor resigns", "link": "/resigns", "guid": "42", "content": "<p>It rained.<p>The mayor quit today."}
WALL = article("We and our partners use cookies to improve your experience. Accept all, or manage your choices.")


def publish(news, site, *items):
    site.routes["/rss"] = rss(*items)
    return news.poll()


@pytest.fixture
def site(serve, local):
    site = serve({"/a": article(prose("ships"))})
    local.subscribe(site.url("/rss"))
    return site


def test_an_item_with_a_caption_gets_its_article(local, site):
    publish(local, site, TEASER | {"media:description": "A photo of a crane"})
    assert prose("ships") in local.show(site.url("/a"))["content"]
    assert local.search("crane") == []


def test_a_link_that_is_used_again_keeps_both_stories(local, site):
    publish(local, site, {"title": "Flood warning", "link": "/latest", "guid": "1", "content": "Rivers rise."})
    publish(local, site, {"title": "Heat warning", "link": "/latest", "guid": "2", "content": "Stay indoors."})
    [flood] = local.search("rivers")
    assert local.titles_found("warning") == ["Flood warning", "Heat warning"]
    assert local.show(flood["key"])["title"] == "Flood warning"
    shown = local("feeds", "show", site.url("/latest"))
    assert "Stay indoors." in shown.out
    assert flood["key"] in shown.err


def test_a_revision_is_shown_searched_and_exported(news, site, tmp_path):
    news.subscribe(site.url("/rss"))
    publish(news, site, WHOLE)
    first = news.show(site.url("/resigns"))
    edited = {"title": "Mayor stays", "link": "/stays", "content": "<p>It rained.<p>The mayor denied it today."}
    assert "updated: 1." in publish(news, site, WHOLE | edited).out
    [entry] = news.entries()
    assert entry == news.show(site.url("/stays")) == news.show(first["key"])
    assert entry["revisions"] == [{name: first[name] for name in ("title", "content", "seen")}]
    assert news.search("quit") == []
    assert [hit["key"] for hit in news.search("quit", "--all-revisions")] == [entry["key"]]
    assert news("feeds", "show", entry["url"], "--diff").out.splitlines()[3:] == [
        "- Title: Mayor resigns",
        "+ Title: Mayor stays",
        "- The mayor quit today.",
        "+ The mayor denied it today.",
    ]

    (tmp_path / "backup").write_text(news("feeds", "export").out)
    restored = Newsroom(news.spidey, "sqlite:///restored.db")
    restored("feeds", "import", "backup")
    assert restored.entries() == [entry]


def test_show_prints_an_entry_whole_and_as_text(local, site, tmp_path):
    item = {
        "url": "/a",
        "title": "Talks \x9b31m\u202e",
        "summary": "In short.",
        "content_text": "One.\n\nTwo.",
        "author": {"name": "Desk"},
        "date_published": "2026-03-17T08:15:00Z",
        "tags": ["World", "Trade"],
        "attachments": [{"url": "/a.mp3", "mime_type": "audio/mpeg", "size_in_bytes": 7000}],
    }
    site.routes["/rss"] = Reply(json.dumps({"title": "Harbour News", "items": [item]}))
    local.poll()
    shown = local("feeds", "show", site.url("/a#top").removeprefix("http://")).out
    for part in "Harbour News", "Desk", "2026-03-17 08:15", "World, Trade", "a.mp3  audio/mpeg  7,000", "In short.":
        assert part in shown
    assert shown.endswith("\nOne.\n\nTwo.\n")
    assert not {"\x9b", "\u202e"} & set(shown)
    assert "not changed" in local("feeds", "show", site.url("/a"), "--diff").out
    local("feeds", "show", site.url("/b")).assert_one_line(1, "no entry", "/b")

    [entry] = local.entries()
    assert entry["enclosures"] == [{"url": site.url("/a.mp3"), "type": "audio/mpeg", "length": 7000}]
    (tmp_path / "backup").write_text(json.dumps(entry))
    restored = Newsroom(local.spidey, "sqlite:///restored.db")
    restored("feeds", "import", "backup")
    assert restored.entries() == [entry]


def test_a_correction_outlasts_the_feed_that_brought_it(local, site):
    site.routes["/other"] = rss(WHOLE)
    local.subscribe(site.url("/rss"), site.url("/other"))
    publish(local, site, WHOLE)
    site.routes["/other"] = rss()
    publish(local, site, WHOLE | {"content": "The mayor denied it."})
    assert local.show(site.url("/resigns"))["content"] == "The mayor denied it."
    assert local.search("quit") == []
    local("feeds", "remove", site.url("/rss"), "--purge")
    assert (local.search("quit"), local.titles_found("denied")) == ([], ["Mayor resigns"])
    site.routes["/other"] = rss(WHOLE, TEASER)
    local.subscribe(site.url("/other"))
    local.poll()
    assert (local.search("quit"), local.titles_found("quit", "--all-revisions")) == ([], ["Mayor resigns"])


def test_a_correction_that_moves_the_link_reaches_a_feed_with_the_old_one(local, site):
    site.routes["/other"] = rss(WHOLE)
    local.subscribe(site.url("/rss"), site.url("/other"))
    publish(local, site, WHOLE)
    publish(local, site, WHOLE | {"link": "/stays", "title": "Mayor stays", "content": "The mayor denied it."})
    assert (local.search("quit"), local.titles_found("mayor")) == ([], ["Mayor stays"])


def test_copies_that_differ_in_tracking_or_scheme_are_one_story(news, site):
    site.routes["/other"] = rss(WHOLE | {"link": "https://news.test/a?p=1&utm_source=other"})
    news.subscribe(site.url("/rss"), site.url("/other"))
    item = WHOLE | {"link": "http://news.test/a?utm_source=rss&p=1"}
    publish(news, site, item)
    assert len(news.search("mayor")) == 1
    publish(news, site, item | {"content": "The mayor denied it."})
    assert news.search("quit") == []


def test_undated_and_postdated_stories_go_by_their_first_sight(local, site, later):
    dates = {"future": {"pubDate": "Tue, 03 Mar 2037 10:00:00 GMT"}, "dated": {}, "undated": {}}
    for title, date in dates.items():
        later(1)
        date = {"pubDate": formatdate(time.time())} if title == "dated" else date
        publish(local, site, {"title": title, "link": f"/{title}", "content": "Text", **date})
    assert [hit["title"] for hit in local.search("--sort", "date")] == ["undated", "dated", "future"]
    assert "undated" not in local.titles_found("--since", "2001-01-01")


def test_a_moved_date_fetches_the_article_again(local, site):
    publish(local, site, TEASER | {"pubDate": "Tue, 03 Mar 2020 10:00:00 GMT"})
    site.routes["/a"] = article(prose("ports"))
    publish(local, site, TEASER | {"pubDate": "Tue, 03 Mar 2020 11:00:00 GMT"})
    [entry] = local.entries()
    [revision] = entry["revisions"]
    assert prose("ports") in entry["content"]
    assert prose("ships") in revision["content"]
    assert entry["published"] == "2020-03-03T11:00:00+00:00"


@pytest.fixture
def later(monkeypatch):
    """Moves the clock of this process on by some hours."""

    def move(hours):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + hours * 3600)

    return move


def test_a_fresh_article_is_asked_for_again_conditionally(local, site, later):
    def statuses_after(hours):
        site.hits.clear()
        later(hours)
        local.poll()
        return {hit.path: hit.status for hit in site.hits if hit.path in ("/a", "/old")}

    site.routes["/a"] = site.routes["/old"] = Reply(article(prose("ships")), headers={"ETag": "1"})
    old = TEASER | {"link": "/old", "guid": "2", "pubDate": "Tue, 03 Mar 2020 10:00:00 GMT"}
    site.routes["/rss"] = rss(TEASER | {"pubDate": formatdate()}, old, ETag="1")
    assert statuses_after(0) == {"/a": 200, "/old": 200}
    assert statuses_after(0.5) == {}
    assert statuses_after(1) == {"/a": 304}
    site.routes["/a"] = Reply(article(prose("ports")), headers={"ETag": "2"})
    assert statuses_after(1) == {}
    assert statuses_after(4) == {"/a": 200}
    site.routes["/a"] = site.routes["/old"] = WALL
    assert statuses_after(18) == {"/a": 200, "/old": 200}
    assert statuses_after(100) == {}
    entry = local.show(site.url("/a"))
    assert prose("ports") in entry["content"]
    assert len(entry["revisions"]) == 1


def test_a_fresh_article_that_stays_gone_is_taken_back(local, site, later):
    publish(local, site, TEASER)
    del site.routes["/a"]
    for hours, hits in ((2, 1), (5, 0)):
        later(hours)
        local.poll()
        assert len(local.search("ships")) == hits


def test_no_recheck_is_made_once_the_key_is_empty(local, site, later):
    publish(local, site, TEASER)
    local.subscribe(site.url("/rss"), recheck=[])
    later(2)
    publish(local, site)
    assert site.paths.count("/a") == 1


@pytest.mark.parametrize(
    ("reply", "cause"), [(WALL, "cookie wall"), (redirect("/consent"), "cookie wall"), (redirect("/"), "front page")]
)
def test_a_wall_leaves_the_feeds_text_and_shows_in_its_health(local, site, reply, cause):
    site.routes |= {"/a": reply, "/consent": WALL, "/": article(prose("weather"))}
    assert "failed: 1." in publish(local, site, TEASER).out
    assert local.show(site.url("/a"))["content"] == TEASER["description"]
    [feed] = local.feeds().values()
    assert (feed["failed_articles"], feed["last_error"]) == (1, None)
    assert cause in feed["last_article_error"]
    assert cause in local("feeds", "list").out

    site.routes["/a"] = article(prose("ships"))
    local.poll()
    [feed] = local.feeds().values()
    assert (feed["failed_articles"], feed["last_article_error"]) == (0, None)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("is_date", [False, True])
def test_a_feed_that_asks_for_an_hour_is_left_alone_for_it(local, site, later, status, is_date):
    def busy(hit):
        wait = formatdate(time.time() + 3600, usegmt=True) if is_date else "3600"
        return Reply(status=status, headers={"Retry-After": wait})

    site.routes["/busy"] = busy
    local.subscribe(site.url("/busy"), site.url("/rss"), retries_on_error=2)
    publish(local, site, TEASER)
    assert str(status) in local.feeds()[site.url("/busy")]["last_error"]
    later(0.9)
    assert "1 left alone" in local.poll().out
    assert [site.paths.count(path) for path in ("/busy", "/rss", "/a")] == [1, 2, 1]
    later(0.2)
    local.poll()
    assert site.paths.count("/busy") == 2


def test_a_site_that_asks_for_an_hour_gets_no_more_requests_for_articles(local, site, later):
    site.fallback = Reply(status=429, headers={"Retry-After": "3600"})
    site.routes["/robots.txt"] = Reply(status=404)
    local.subscribe(site.url("/rss"), workers=1)
    publish(local, site, *(TEASER | {"link": f"/{number}", "guid": f"g{number}"} for number in range(5)))
    local.poll()
    assert len([path for path in site.paths if path != "/rss"]) == 1
    site.fallback = article(prose("ships"))
    later(1.1)
    assert "Articles fetched: 5" in local.poll().out


def test_a_feed_with_no_language_gets_a_detected_one_and_its_dates(local, site):
    text = "Rząd przyjął w czwartek projekt ustawy, który zmienia zasady przyznawania świadczeń dla rodzin."
    publish(local, site, WHOLE | {"content": text, "pubDate": "3 listopada 2020"})
    [entry] = local.entries()
    assert (entry["language"], entry["published"]) == ("pl", "2020-11-03T00:00:00+00:00")


def test_a_feed_that_adds_to_an_uncorrected_text_does_not_make_it_current(local, site):
    local.subscribe(site.url("/rss"), site.url("/other"))
    site.routes["/other"] = rss(WHOLE)
    publish(local, site, WHOLE)
    publish(local, site, WHOLE | {"content": "<p>It rained.<p>The mayor denied it."})
    site.routes["/other"] = rss(WHOLE | {"content": WHOLE["content"] + "<p>More follows."})
    local.poll()
    assert (local.search("quit"), local.titles_found("denied")) == ([], ["Mayor resigns"])
