"""What takes a browser: the script, the focus, the layout and the session's cookie.

They are in one module so that they share one Chromium. Each page that it loads costs as much as a small crawl.
"""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.news.feeds.documents import rss
from tests.site import Reply, page
from tests.support import wait_until
from tests.web.test_news import feed, story
from tests.web.visiting import CHECK, LINK_CHECK, crawls, finished

expect.set_options(timeout=30_000)

PHONE = {"width": 360, "height": 700}
EXTERNAL = "Check links to other sites"
MARKUP = f'<h2>Steps</h2><ul><li>Spin</li></ul><pre>{"wide " * 40}</pre><img src="/web.png" alt="A web">'


@pytest.fixture
def browser(shared_chromium):
    """These tests run every command in a process of its own, so they can share a browser."""
    with shared_chromium.new_context(timezone_id="Asia/Tokyo") as context:
        yield context.new_page()


@pytest.fixture
def tab(browser, server):
    """It fails the test if a page asks any other host for anything, or has a script error."""
    trouble = []
    browser.on("request", lambda request: request.url.startswith(server.origin) or trouble.append(request.url))
    browser.on("pageerror", trouble.append)
    browser.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    yield browser
    assert trouble == []


def link(tab, name):
    return tab.get_by_role("link", name=name, exact=True)


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def fits(tab):
    """Whether the page is no wider than the screen."""
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def begin(server, site):
    return f"{server.origin}/crawls/{server.post('/api/crawls', json={'url': site.url(), **CHECK}).json()['crawl_id']}"


def test_a_preset_ticks_its_boxes_but_for_those_that_the_user_changed(tab, server, serve):
    other = serve(host="127.0.0.2")
    site = serve({"/my%20docs/a%20b.html": page(other.url("/gone"), text="silk")})
    tab.goto(server.origin)
    tab.get_by_label("Audit").check()
    expect(tab.get_by_label("Add the pages of its sitemap")).to_be_checked()
    tab.get_by_label("Word count").check()
    expect(tab.get_by_label(EXTERNAL)).not_to_be_checked()
    tab.get_by_label(EXTERNAL).check()
    tab.get_by_label("URL", exact=True).fill(f"{site.origin}/my docs/a b.html")
    button(tab, "Start").dblclick()
    expect(link(tab, other.url("/gone"))).to_be_visible()
    expect(tab.get_by_text("Top words")).to_be_visible()
    assert [crawl["url"] for crawl in crawls(server)] == [[site.url("/my%20docs/a%20b.html")]]

    unticked = server.post("/new", data={"url": site.url(), **LINK_CHECK}).headers["location"]
    tab.goto(f"{server.origin}/new?like={unticked.rpartition('/')[2]}")
    tab.get_by_label("Audit").check()
    expect(tab.get_by_label(EXTERNAL)).not_to_be_checked()
    expect(tab.get_by_label("Add the pages of its sitemap")).to_be_checked()


def test_live_areas_go_on_and_keep_the_focus(tab, server, serve, spidey_process):
    gate = threading.Semaphore(2)
    paths = [f"/{number}" for number in range(40)]
    site = serve({"/": page(*paths), "/robots.txt": ""})
    site.fallback = lambda hit: (gate.acquire(timeout=120), "page")[1]
    tab.goto(begin(server, site))
    expect(tab.get_by_text("3 of 41")).to_be_visible()
    focused = link(tab, site.url())
    focused.focus()
    gate.release(30)
    expect(tab.get_by_text("33 of 41")).to_be_visible()
    expect(focused).to_be_focused()

    worker = spidey_process.start("worker")
    link(tab, "Workers").click()
    expect(tab.get_by_text(f"process {worker.pid}")).to_be_visible()
    focused.focus()
    worker.kill()
    expect(tab.get_by_text(f"process {worker.pid}")).to_have_count(0)
    expect(focused).to_be_focused()
    gate.release(100)


def test_the_table_of_pages_waits_for_the_run_and_the_tree_opens_in_place(tab, server, serve):
    release = threading.Event()
    site = serve({"/": page("/slow"), "/slow": lambda hit: (release.wait(120), "slow")[1]})
    tab.goto(f"{begin(server, site)}/pages")
    expect(tab.get_by_text("This is shown once the run has ended or stopped.")).to_be_visible()
    release.set()
    expect(tab.locator("tbody th")).to_have_text([site.url(), site.url("/slow")])

    link(tab, "Tree").click()
    tab.wait_for_load_state()
    tab.locator("summary").press("Enter")
    expect(link(tab, site.url("/slow"))).to_be_visible()


def test_a_line_far_down_the_source_comes_into_view(tab, server, serve):
    site = serve({"/": "<p>Silk and more silk\n" * 500 + '<a href="/gone">Gone</a>'})
    tab.goto(server.origin + finished(server, url=site.url(), **CHECK))
    link(tab, "line 501:1").click()
    expect(tab.locator(".source :target")).to_contain_text('href="/gone"')
    expect(tab.locator(".source :target")).to_be_in_viewport()


def test_the_keys_mark_and_open_stories_and_pictures_wait_to_be_asked_for(browser, server, serve):
    site = serve({"/web.png": Reply(content_type="image/png")})
    site.routes["/a"] = feed("Weekly", story(0, "Oldest"), story(1, MARKUP), story(2, "Newest"))
    opml = f'<opml><outline text="Nature"><outline xmlUrl="{site.url("/a")}"/></outline></opml>'
    tab = browser
    tab.set_viewport_size(PHONE)
    tab.goto(f"{server.origin}/feeds")
    tab.get_by_text("Import or export OPML").click()
    file = {"name": "mine.opml", "mimeType": "text/xml", "buffer": opml.encode()}
    tab.get_by_label("OPML file").set_input_files(file)
    button(tab, "Import").click()
    expect(tab.locator(".feeds .tag")).to_have_text(["fine"])
    tab.goto(f"{server.origin}/news?folder=Nature&show=unread")
    assert fits(tab)

    for key in "jmjjks":
        tab.keyboard.press(key)
    expect(tab.locator("#shelves li")).to_have_text(["All stories 2", "Nature 2", "Weekly 2"])
    wait_until(lambda: "Story 1" in server.get("/news?show=starred").text)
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
    tab.keyboard.press("k")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Story 1")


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


def test_signing_in_leads_back_to_the_link_and_signing_out_ends_the_session(start_server, browser):
    server = start_server("--token", "s3cret")
    wanted = f"{server.origin}/search?q=a%26b+c&sort=date#main"
    browser.goto(wanted)
    for token in ("wrong", "s3cret"):
        browser.get_by_label("The token").fill(token)
        button(browser, "Sign in").click()
    expect(browser.get_by_label("Query")).to_have_value("a&b c")
    assert browser.url == wanted
    [cookie] = browser.context.cookies()
    assert "s3cret" not in cookie["value"]
    headers = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert server.get("/api/crawls", headers=headers).status_code == 200

    button(browser, "Sign out").click()
    expect(browser).to_have_url(f"{server.origin}/login")
    expect(browser.get_by_label("The token")).to_be_focused()
    assert server.get("/api/crawls", headers=headers).status_code == 401
    assert server.get("/", headers={"Cookie": f"{cookie['name']}=s3cret"}).status_code == 401

    assert server.get("/api/search.atom?q=a", auth=("reader", "s3cret")).status_code == 200
    assert server.get("/api/search.atom?q=a", auth=("s3cret", "wrong")).status_code == 401
    for path in ("/new", "/feeds", "/feeds/import", "/feeds/poll", "/feeds/remove", "/crawls/a/again"):
        assert server.post(path).status_code == 401
        assert server.post(path, headers={"Origin": "http://evil.test"}).status_code == 403
    for elsewhere in ("//evil.test/", "/\\evil.test/", "http://evil.test/", "/\t/evil.test"):
        assert server.post("/login", data={"token": "s3cret", "wanted": elsewhere}).headers["location"] == "/"


def test_no_screen_scrolls_sideways_on_a_small_phone(tab, visitor, server, serve):
    site = serve({"/": page("/gone", "/" + "long" * 30), "/rss": rss({"title": "Talks", "guid": "1", "content": "a"})})
    path = finished(server, url=site.url(), processors=["site-audit", "word-counter"], check_anchors=True)
    tab.set_viewport_size({"width": 320, "height": 600})
    visitor.open("/feeds")
    visitor.fill("Address of a feed or a site", site.url("/rss"))
    visitor.press("Add")
    visitor.open(visitor.page.xpath("//a[.='Edit']/@href")[0])
    visitor.fill("Name", "My paper")
    visitor.press("Save")
    visitor.follow("My paper")
    screens = ["/", "/new", "/news", "/search?q=a", "/feeds", "/workers", f"{path}/page?url={site.url()}"]
    for screen in (*screens, path, f"{path}/pages", f"{path}/tree"):
        tab.goto(server.origin + screen)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320, screen

    link(tab, "Schedule").click()
    expect(tab.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    tab.get_by_label("Repeat").select_option("Every few hours")
    expect(tab.get_by_label("Hours", exact=True)).to_be_visible()
    tab.get_by_label("Repeat").select_option("Every week")
    expect(tab.get_by_label("Day", exact=True)).to_be_visible()
    assert fits(tab)
