"""Feeds, stories and search."""

import re
from dataclasses import replace

from tests.news.feeds.documents import rss
from tests.support import wait_until
from tests.web.visiting import finished


def feed(title, *items):
    reply = rss(*items)
    return replace(reply, body=reply.body.replace("<channel>", f"<channel><title>{title}</title>"))


def story(number, content, title=None):
    date = f"{number + 1} Mar 2026 10:00:00 +0200"
    return {"title": title or f"Story {number}", "link": f"/{number}", "content": content, "pubDate": date}


def add(visitor, address):
    visitor.follow("Feeds")
    visitor.fill("Address of a feed or a site", address)
    visitor.press("Add")


def test_a_feed_is_added_read_revised_and_removed(visitor, server, serve):
    site = serve({"/": '<link rel=alternate type="application/rss+xml" href=/rss>Silk', "/plain": "No feed"})
    site.routes["/rss"] = feed("&lt;b&gt; Daily", story(0, "Older"), story(1, "<p>Five people fled.</p><p>More.</p>"))
    finished(server, url=site.url(), processors="search-index")
    visitor.follow("News")
    assert "No stories yet" in visitor.text
    add(visitor, site.url("/plain"))
    assert "names no feed" in visitor.refusal("Address of a feed or a site")
    add(visitor, site.url())
    assert "Subscribed to 1 feed" in visitor.text
    visitor.wait_for("fine")
    [row] = visitor.texts(".feeds li")
    assert re.search("fine.*<b> Daily.*2 entries", row)

    site.routes["/rss"] = feed("&lt;b&gt; Daily", story(1, "<p>Nine people fled.</p><p>More.</p>"))
    visitor.press("Poll now: <b> Daily")
    wait_until(lambda: server.get("/api/search?q=nine").json())
    visitor.follow("News")
    assert visitor.texts(".hits h2") == ["Story 1", "Story 0"]
    assert "<b> Daily · 2026-03-02 08:00 UTC · revised" in visitor.text
    visitor.follow("Story 1")
    assert visitor.texts(".text p") == ["Nine people fled.", "More."]
    assert (visitor.texts("del"), visitor.texts("ins")) == (["Five"], ["Nine"])

    for purges, left in ((False, "not subscribed"), (True, "No feeds yet")):
        visitor.follow("Feeds")
        visitor.follow("Remove: <b> Daily")
        visitor.tick("Delete its 2 stored entries for good, starred or not", purges)
        visitor.press("Remove")
        visitor.wait_for(left)


def test_opml_is_imported_and_exported_and_its_stories_searched(visitor, server, serve):
    site = serve({"/en": feed("Weekly", story(20, "Spiders spin"))})
    site.routes["/ru"] = feed("Вести", *(story(number, "На переговорах &lt;b&gt;") for number in range(12)))
    outlines = f'<outline xmlUrl="{site.url("/ru")}" language="ru"/><outline xmlUrl="{site.url("/en")}"/>'
    outlines += f'<outline xmlUrl="{site.url("/dead")}"/><outline xmlUrl="ftp://old.test/"/>'
    visitor.follow("Feeds")
    name = visitor.field("OPML file, or a list of addresses").name
    for text, said in (("<html>", "mine.opml: expected OPML"), (f"<opml>{outlines}</opml>", "3 feeds. Left out 1")):
        visitor.press("Import", files={name: ("mine.opml", text.encode("utf-16"))})
        assert said in visitor.text
    wait_until(lambda: visitor.open("/feeds") or visitor.texts(".feeds .tag") == ["failing", "fine", "fine"])
    name, opml = visitor.download("Export")
    assert name.endswith("-feeds.opml")
    assert opml.count(b"xmlUrl") == 3

    visitor.follow("Weekly")
    assert visitor.texts(".hits h2") == ["Story 20"]
    visitor.follow("Search")
    visitor.fill("Query", "переговоры OR spider")
    visitor.choose("Order", "Newest first")
    visitor.press("Search")
    assert visitor.texts("[role=status]") == ["13 hits"]
    assert visitor.texts(".hits h2")[0] == "Story 20"
    visitor.choose("Feed", "Вести")
    visitor.press("Search")
    assert visitor.texts("mark") == ["переговорах"] * 10
    visitor.follow("Next")
    assert visitor.text.count("На переговорах <b>") == 2
    assert server.get(visitor.address("Follow as an Atom feed")).text.count("<entry>") == 12

    for since, message in (("2026-04-01", "From: it is later than To"), ("20260-01-01", "From: give a date such as")):
        visitor.fill("From (UTC)", since)
        visitor.fill("To (UTC)", "2026-03-01")
        visitor.press("Search")
        assert message in visitor.refusal("From (UTC)")
        assert "Nothing found" not in visitor.text


def test_the_server_polls_only_subscriptions_and_gives_way_to_a_poller(start_server, serve, spidey_process, tmp_path):
    site = serve({"/rss": feed("Daily"), "/listed": feed("Listed")})
    (tmp_path / "feeds.yaml").write_text(f"parsers: ['{site.url('/listed')}']")
    server = start_server("--config", "feeds.yaml", "--no-worker")

    def roles():
        return [worker["role"] for worker in server.get("/api/crawls").json()["workers"]]

    assert server.post("/feeds", data={"url": site.url("/rss")}).status_code == 303
    wait_until(lambda: server.get("/api/feeds").json()[0]["last_success"])
    assert set(site.paths) == {"/rss"}
    poller = spidey_process.start("feeds", "poll")
    wait_until(lambda: roles() == ["poller"])
    site.hits.clear()
    server.post("/feeds/poll")
    wait_until(lambda: site.paths == ["/rss"])
    poller.kill()
    wait_until(lambda: roles() == ["stand-in poller"])


def test_a_deleted_feed_is_not_brought_back_by_the_poll_under_way(server, serve):
    site = serve({"/rss": feed("Daily", story(0, "First"))})
    server.post("/feeds", data={"url": site.url("/rss")})
    wait_until(lambda: server.get("/api/feeds").json()[0]["last_success"])
    site.hits.clear()
    site.routes["/rss"] = replace(feed("Daily", story(1, "Second")), delay=0.3)
    server.post("/feeds/poll")
    wait_until(lambda: site.hits)
    server.post("/feeds/remove", data={"url": site.url("/rss"), "purge": "on"})
    wait_until(lambda: [each["role"] for each in server.get("/api/crawls").json()["workers"]] == ["worker"])
    assert server.get("/api/feeds").json() == []


def test_a_feed_is_never_read_from_the_servers_files(server, tmp_path):
    file = tmp_path / "feeds.opml"
    file.write_text('<opml><outline xmlUrl="http://127.0.0.1:9/rss"/></opml>')
    for address in (str(file), "./feeds.opml", file.as_uri(), "a:b@127.0.0.1:9"):
        assert server.post("/feeds", data={"url": address}).status_code == 422
    assert server.get("/api/feeds").json() == []
