"""Feeds, stories and search, in a browser."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from tests.news.feeds.documents import rss
from tests.support import wait_until
from tests.web.visiting import button, download, finished, link


def feed(title, *items):
    reply = rss(*items)
    return replace(reply, body=reply.body.replace("<channel>", f"<channel><title>{title}</title>"))


def story(number, content, title=None):
    date = f"{number + 1} Mar 2026 10:00:00 +0200"
    return {"title": title or f"Story {number}", "link": f"/{number}", "content": content, "pubDate": date}


def add(tab, address):
    link(tab, "Feeds").click()
    tab.get_by_label("Address of a feed or a site").fill(address)
    tab.keyboard.press("Enter")


def test_a_feed_is_added_read_revised_and_removed(tab, server, serve):
    site = serve({"/": '<link rel=alternate type="application/rss+xml" href=/rss>Silk', "/plain": "No feed"})
    site.routes["/rss"] = feed("&lt;b&gt; Daily", story(0, "Older"), story(1, "<p>Five people fled.</p><p>More.</p>"))
    finished(server, url=site.url(), processors="search-index")
    link(tab, "News").click()
    expect(tab.get_by_text("No stories yet")).to_be_visible()
    add(tab, site.url("/plain"))
    expect(tab.get_by_role("alert")).to_contain_text("names no feed")
    expect(tab.get_by_label("Address of a feed or a site")).to_be_focused()
    add(tab, site.url())
    expect(tab.get_by_text("Subscribed to 1 feed")).to_be_visible()
    expect(tab.locator(".feeds li")).to_contain_text(re.compile("fine.*<b> Daily.*2 entries", re.DOTALL))

    site.routes["/rss"] = feed("&lt;b&gt; Daily", story(1, "<p>Nine people fled.</p><p>More.</p>"))
    button(tab, "Poll now: <b> Daily").click()
    wait_until(lambda: server.get("/api/search?q=nine").json())
    link(tab, "News").click()
    expect(tab.locator(".hits h2")).to_have_text(["Story 1", "Story 0"])
    expect(tab.get_by_text("<b> Daily · 2026-03-02 08:00 UTC · revised")).to_be_visible()
    link(tab, "Story 1").click()
    expect(tab.locator(".text p")).to_have_text(["Nine people fled.", "More."])
    expect(tab.locator("del")).to_have_text("Five")
    expect(tab.locator("ins")).to_have_text("Nine")

    for purges, left in ((False, "not subscribed"), (True, "No feeds yet")):
        link(tab, "Feeds").click()
        link(tab, "Remove: <b> Daily").click()
        tab.get_by_label("Delete its 2 stored entries").set_checked(purges)
        button(tab, "Remove").click()
        expect(tab.get_by_text(left)).to_be_visible()


def test_opml_is_imported_and_exported_and_its_stories_searched(tab, serve):
    site = serve({"/en": feed("Weekly", story(20, "Spiders spin"))})
    site.routes["/ru"] = feed("Вести", *(story(number, "На переговорах &lt;b&gt;") for number in range(12)))
    outlines = f'<outline xmlUrl="{site.url("/ru")}" language="ru"/><outline xmlUrl="{site.url("/en")}"/>'
    outlines += f'<outline xmlUrl="{site.url("/dead")}"/><outline xmlUrl="ftp://old.test/"/>'
    link(tab, "Feeds").click()
    tab.get_by_text("Import or export OPML").click()
    for text, said in (("<html>", "mine.opml: expected OPML"), (f"<opml>{outlines}</opml>", "3 feeds. Left out 1")):
        file = {"name": "mine.opml", "mimeType": "text/xml", "buffer": text.encode("utf-16")}
        tab.get_by_label("OPML file").set_input_files(file)
        button(tab, "Import").click()
        expect(tab.get_by_text(said)).to_be_visible()
    expect(tab.locator(".feeds .tag")).to_have_text(["failing", "fine", "fine"])
    tab.get_by_text("Import or export OPML").click()
    name, opml = download(tab, "Export")
    assert name.endswith("-feeds.opml")
    assert opml.count(b"xmlUrl") == 3

    link(tab, "Weekly").click()
    expect(tab.locator(".hits h2")).to_have_text(["Story 20"])
    link(tab, "Search").click()
    tab.get_by_label("Query").fill("переговоры OR spider")
    tab.get_by_label("Order").select_option("Newest first")
    button(tab, "Search").click()
    expect(tab.get_by_role("status")).to_have_text("13 hits")
    expect(tab.locator(".hits h2").first).to_have_text("Story 20")
    tab.get_by_label("Feed").select_option("Вести")
    button(tab, "Search").click()
    expect(tab.locator("mark")).to_have_text(["переговорах"] * 10)
    link(tab, "Next").click()
    expect(tab.get_by_text("На переговорах <b>")).to_have_count(2)
    assert tab.request.get(link(tab, "Follow as an Atom feed").evaluate("a => a.href")).text().count("<entry>") == 12

    for since, message in (("2026-04-01", "From: it is later than To"), ("20260-01-01", "From: give a date such as")):
        tab.get_by_label("From").fill(since)
        tab.get_by_label("To (UTC)").fill("2026-03-01")
        button(tab, "Search").click()
        expect(tab.get_by_label("From")).to_have_accessible_description(re.compile(message))
        expect(tab.get_by_label("From")).to_be_focused()
        expect(tab.get_by_text("Nothing found")).to_have_count(0)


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
