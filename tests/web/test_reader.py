"""Reading the news: folders, marks and saved searches."""

import html
import re

from tests.support import wait_until
from tests.web.test_news import feed, story
from tests.web.visiting import Visitor


def test_stories_are_read_and_starred_in_folders_and_stay_so(start_server, serve, store_url):
    site = serve({"/a": feed("Weekly", story(0, "Oldest"), story(1, "Between"), story(2, "Newest"))})
    site.routes["/b"] = feed("Daily", story(3, "Elsewhere"), story(2, "Newest"))
    opml = f"""<opml><outline text="Nature"><outline xmlUrl="{site.url("/a")}"/></outline>
        <outline text="World"><outline xmlUrl="{site.url("/b")}"/></outline></opml>"""
    server = start_server("--store", store_url, "--poll")
    server.post("/feeds/import", files={"file": ("mine.opml", opml)})
    wait_until(lambda: all(each["last_success"] for each in server.get("/api/feeds").json()))
    visitor = Visitor(server)
    visitor.follow("News")
    assert visitor.texts(".hits h2") == ["Story 3", "Story 2", "Story 1", "Story 0"]
    assert visitor.texts("#shelves li") == ["All stories 4", "Nature 3", "World 2"]
    visitor.follow("Nature 3")
    assert "Weekly 3" in visitor.texts("#shelves li")
    visitor.follow("Unread")

    visitor.press("Read", within="#story-1")
    assert visitor.texts("#shelves li") == ["All stories 3", "Nature 2", "Weekly 2", "World 1"]
    visitor.press("Star", within="#story-1")
    visitor.follow("Story 1")
    assert visitor.texts("[aria-pressed=true]") == ["Read", "Star"]
    visitor.follow("Older")
    assert visitor.texts("h1") == ["Story 0"]
    newer = visitor.address("Newer")
    visitor.press("Read")
    visitor.open(newer)
    assert visitor.texts("h1") == ["Story 1"]

    server.process.kill()
    visitor = Visitor(start_server("--store", store_url, "--no-poll"))
    visitor.open("/news?show=starred")
    assert visitor.texts(".hits h2") == ["Story 1"]
    visitor.follow("Unread")
    assert visitor.texts(".hits h2") == ["Story 3", "Story 0"]
    visitor.follow("World 1")
    visitor.press("Mark all as read")
    assert "There are no unread stories here." in visitor.text
    assert visitor.texts("#shelves li")[0] == "All stories 1"


def test_a_saved_search_is_a_folder_that_tells_of_later_stories(start_server, serve, hook):
    site = serve({"/rss": feed("Daily", story(0, "Silk"), story(1, "Wool"))})
    server = start_server("--notify", hook.url)
    server.post("/feeds", data={"url": site.url("/rss")})
    wait_until(lambda: server.get("/api/search?q=silk").json())
    visitor = Visitor(server)
    visitor.open("/search?q=silk")
    visitor.fill("Name", "<i>Threads")
    visitor.tick("Notify of new stories")
    visitor.press("Save")
    assert "<i>Threads 1" in visitor.texts("#shelves li")

    site.routes["/rss"] = feed("Daily", story(2, "More silk"), story(3, "More wool"))
    server.post("/feeds/poll")
    [message] = wait_until(lambda: hook.messages)
    assert (message["title"], message["message"].split()) == ("<i>Threads: 1 new story", ["Story", "2", site.url("/2")])
    visitor.open(visitor.url)
    assert visitor.texts(".hits h2") == ["Story 2", "Story 0"]
    visitor.press("Mark all as read")
    assert visitor.texts("#shelves li") == ["All stories 2", "<i>Threads", "Daily 2"]

    visitor.follow("Edit")
    visitor.fill("Query", "more silk")
    visitor.press("Search")
    assert visitor.texts("[role=status]") == ["1 hit"]
    assert visitor.field("Name").value == "<i>Threads"
    visitor.fill("Name", "Yarn")
    visitor.press("Save")
    assert visitor.texts("#shelves li") == ["All stories 2", "Yarn", "Daily 2"]
    assert visitor.texts(".hits h2") == ["Story 2"]
    assert "which notifies of new stories" in visitor.text

    # Without the script, a button leads back to its page, and never to another site.
    action = html.unescape(re.search(r'action="(/story/mark[^"]*)"', server.get("/news").text)[1])
    for back, location in (("/news#story-1", "/news#story-1"), ("//elsewhere.test/", "/")):
        assert server.post(action, data={"is_starred": "true", "back": back}).headers["location"] == location
    visitor.press("Delete")
    assert len(visitor.texts("#shelves li")) == 2


def test_the_next_page_of_the_unread_skips_no_story(server, serve):
    site = serve({"/rss": feed("Daily", *(story(number, "Text") for number in range(25)))})
    server.post("/feeds", data={"url": site.url("/rss")})
    first = wait_until(lambda: 'rel="next"' in (text := server.get("/news?show=unread").text) and text)
    for action in set(re.findall(r'action="(/story/mark[^"]*)"', first)):
        server.post(action, data={"is_read": "true"})
    second = server.get(html.unescape(re.search(r'href="([^"]*)" rel="next"', first)[1])).text
    assert re.findall(r">Story (\d+)<", second) == list("43210")
