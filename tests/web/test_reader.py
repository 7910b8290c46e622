"""Reading the news: folders, marks, keys, pictures and saved searches."""

import html
import re

from playwright.sync_api import expect

from tests.site import Reply
from tests.support import wait_until
from tests.web.test_news import feed, story
from tests.web.visiting import PHONE, button, fits, link

MARKUP = f'<h2>Steps</h2><ul><li>Spin</li></ul><pre>{"wide " * 40}</pre><img src="/web.png" alt="A web">'


def unread(tab, name):
    return tab.locator("#shelves a", has_text=name)


def test_stories_are_read_and_starred_in_folders_and_stay_so(browser, start_server, serve, store_url):
    site = serve({"/web.png": Reply(content_type="image/png")})
    site.routes["/a"] = feed("Weekly", story(0, "Oldest"), story(1, MARKUP), story(2, "Newest"))
    site.routes["/b"] = feed("Daily", story(3, "Elsewhere"), story(2, "Newest"))
    opml = f"""<opml><outline text="Nature"><outline xmlUrl="{site.url("/a")}"/></outline>
        <outline text="World"><outline xmlUrl="{site.url("/b")}"/></outline></opml>"""
    server, tab = start_server("--store", store_url, "--poll"), browser
    tab.set_viewport_size(PHONE)
    tab.goto(f"{server.origin}/feeds")
    tab.get_by_text("Import or export OPML").click()
    tab.get_by_label("OPML file").set_input_files(
        {"name": "mine.opml", "mimeType": "text/xml", "buffer": opml.encode()}
    )
    button(tab, "Import").click()
    expect(tab.locator(".feeds .tag")).to_have_text(["fine", "fine"])
    link(tab, "News").click()
    expect(tab.locator(".hits h2")).to_have_text(["Story 3", "Story 2", "Story 1", "Story 0"])
    expect(tab.locator("#shelves li")).to_have_text(["All stories 4", "Nature 3", "World 2"])
    unread(tab, "Nature").click()
    expect(unread(tab, "Weekly")).to_have_text("Weekly 3")
    link(tab, "Unread").click()
    tab.wait_for_load_state()
    assert fits(tab)

    for key in "jmjjks":
        tab.keyboard.press(key)
    expect(tab.locator("#shelves li")).to_have_text(["All stories 3", "Nature 2", "Weekly 2", "World 1"])
    tab.keyboard.press("o")
    expect(tab.locator(".markup :is(h2, li)")).to_have_text(["Steps", "Spin"])
    expect(button(tab, "Star")).to_have_attribute("aria-pressed", "true")
    assert fits(tab) and "/web.png" not in site.paths
    with tab.expect_response(re.compile("/story/mark")):
        button(tab, "Read").click()
    link(tab, "Show 1 picture").click()
    wait_until(lambda: "/web.png" in site.paths)
    expect(button(tab, "Read")).to_have_attribute("aria-pressed", "false")
    assert site.hits[-1].headers["Referer"] is None
    tab.wait_for_load_state()
    tab.keyboard.press("j")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Story 0")
    tab.wait_for_load_state()
    with tab.expect_response(re.compile("/story/mark")):
        button(tab, "Read").click()
    tab.keyboard.press("k")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Story 1")

    server.process.kill()
    server = start_server("--store", store_url, "--no-poll")
    tab.goto(f"{server.origin}/news?show=starred")
    expect(tab.locator(".hits h2")).to_have_text(["Story 1"])
    link(tab, "Unread").click()
    expect(tab.locator(".hits h2")).to_have_text(["Story 3", "Story 0"])
    unread(tab, "World").click()
    button(tab, "Mark all as read").click()
    expect(tab.get_by_text("There are no unread stories here.")).to_be_visible()
    expect(unread(tab, "All stories")).to_have_text("All stories 1")


def test_a_saved_search_is_a_folder_that_tells_of_later_stories(browser, start_server, serve, hook):
    site = serve({"/rss": feed("Daily", story(0, "Silk"), story(1, "Wool"))})
    server, tab = start_server("--notify", hook.url), browser
    server.post("/feeds", data={"url": site.url("/rss")})
    wait_until(lambda: server.get("/api/search?q=silk").json())
    tab.goto(f"{server.origin}/search?q=silk")
    tab.get_by_text("Save as a folder").click()
    tab.get_by_label("Name").fill("<i>Threads")
    tab.get_by_label("Notify of new stories").check()
    button(tab, "Save").click()
    expect(unread(tab, "<i>Threads")).to_have_text("<i>Threads 1")

    site.routes["/rss"] = feed("Daily", story(2, "More silk"), story(3, "More wool"))
    server.post("/feeds/poll")
    [message] = wait_until(lambda: hook.messages)
    assert (message["title"], message["message"].split()) == ("<i>Threads: 1 new story", ["Story", "2", site.url("/2")])
    tab.reload()
    expect(tab.locator(".hits h2")).to_have_text(["Story 2", "Story 0"])
    button(tab, "Mark all as read").click()
    expect(tab.locator("#shelves li")).to_have_text(["All stories 2", "<i>Threads", "Daily 2"])

    link(tab, "Edit").click()
    tab.get_by_label("Query").fill("more silk")
    button(tab, "Search").click()
    expect(tab.get_by_role("status")).to_have_text("1 hit")
    expect(tab.get_by_label("Name")).to_have_value("<i>Threads")
    tab.get_by_label("Name").fill("Yarn")
    button(tab, "Save").click()
    expect(tab.locator("#shelves li")).to_have_text(["All stories 2", "Yarn", "Daily 2"])
    expect(tab.locator(".hits h2")).to_have_text(["Story 2"])
    expect(tab.get_by_text("which notifies of new stories")).to_be_visible()

    # Without the script, a button leads back to its page, and never to another site.
    action = html.unescape(re.search(r'action="(/story/mark[^"]*)"', server.get("/news").text)[1])
    for back, location in (("/news#story-1", "/news#story-1"), ("//elsewhere.test/", "/")):
        assert server.post(action, data={"is_starred": "true", "back": back}).headers["location"] == location
    button(tab, "Delete").click()
    expect(tab.locator("#shelves li")).to_have_count(2)


def test_the_next_page_of_the_unread_skips_no_story(server, serve):
    site = serve({"/rss": feed("Daily", *(story(number, "Text") for number in range(25)))})
    server.post("/feeds", data={"url": site.url("/rss")})
    first = wait_until(lambda: 'rel="next"' in (text := server.get("/news?show=unread").text) and text)
    for action in set(re.findall(r'action="(/story/mark[^"]*)"', first)):
        server.post(action, data={"is_read": "true"})
    second = server.get(html.unescape(re.search(r'href="([^"]*)" rel="next"', first)[1])).text
    assert re.findall(r">Story (\d+)<", second) == list("43210")


def test_the_keys_keep_their_place_over_pages_and_after_going_back(tab, server, serve):
    site = serve({"/rss": feed("Daily", *(story(number, "Text") for number in range(22)))})
    server.post("/feeds", data={"url": site.url("/rss")})
    wait_until(lambda: "22 unread" in server.get("/news").text)

    def press(keys, chosen):
        for key in keys:
            tab.keyboard.press(key)
        expect(link(tab, f"Story {chosen}")).to_be_focused()

    tab.goto(f"{server.origin}/news")
    press("jjj", 19)
    tab.keyboard.press("o")
    tab.wait_for_url(re.compile("/story"))
    tab.go_back()
    press("", 19)
    press("j" * 18, 1)
    press("k", 2)
