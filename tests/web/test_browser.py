import threading

import pytest
from playwright.sync_api import expect

from tests.feeds.documents import rss
from tests.site import page

expect.set_options(timeout=30_000)


@pytest.fixture
def tab(browser, server):
    """It fails the test if a page asks any other host for anything, or has a script error."""
    trouble = []
    browser.on("request", lambda request: request.url.startswith(server.origin) or trouble.append(request.url))
    browser.on("pageerror", trouble.append)
    browser.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    browser.goto(server.origin)
    yield browser
    assert trouble == []


def start_crawl(tab, url):
    tab.get_by_label("URL", exact=True).fill(url)
    tab.keyboard.press("Enter")


def test_a_crawl_from_the_form_to_its_referrers(tab, serve):
    release = threading.Event()
    guides = [f"/guide{number}" for number in range(5)]
    site = serve(dict.fromkeys(guides, '<p>\n<a href="/gone">the old guide</a>'))
    site.routes |= {
        "/": page(*guides, "/slow"),
        "/slow": lambda hit: (release.wait(120), page("/deep"))[1],
        "/deep": "end",
    }
    start_crawl(tab, site.url())
    expect(tab.get_by_text("5 of 6")).to_be_visible()
    expect(tab.get_by_role("link", name=site.url("/guide4"))).to_be_visible()

    tab.get_by_role("button", name="Cancel").click()
    expect(tab.get_by_text("The crawl is not complete")).to_be_visible()
    tab.get_by_role("button", name="Resume").click()
    expect(tab.get_by_text("5 of 6")).to_be_visible()
    release.set()

    tab.get_by_text("Linked from 5 places").click()
    expect(tab.locator(".findings .referrers li").last).to_have_text(f"{site.url('/guide4')} line 2 the old guide")
    expect(tab.get_by_text("Top words")).to_be_visible()

    tab.get_by_role("link", name="Tree").click()
    for path in ("/", "/slow"):
        tab.locator("summary", has=tab.get_by_role("link", name=site.url(path), exact=True)).press("Enter")
    expect(tab.get_by_role("link", name=site.url("/deep"))).to_be_visible()


def test_crawled_html_is_shown_and_never_run(tab, serve):
    markup = "<script>alert(1)</script><img src=/pixel onerror=alert(2)>"
    site = serve({"/": f'{markup}<a href="/gone">&lt;img src=x onerror=alert(3)&gt;</a>'})
    start_crawl(tab, site.url())
    expect(tab.get_by_text("<img src=x onerror=alert(3)>")).to_be_visible()
    tab.get_by_role("link", name="Tree").click()
    tab.get_by_role("link", name=site.url()).click()
    expect(tab.locator(".source")).to_contain_text(markup)


def test_a_mistake_in_the_form_keeps_what_was_typed(tab):
    tab.get_by_label("Depth").fill("deep")
    start_crawl(tab, "127.0.0.1:9")
    expect(tab.get_by_role("alert")).to_contain_text("max_depth")
    expect(tab.get_by_label("URL", exact=True)).to_have_value("127.0.0.1:9")


def test_searching_feed_entries(tab, serve, spidey_process, tmp_path):
    items = [{"title": f"Story {n}", "link": f"/{n}", "content": "На переговорах &lt;b&gt;"} for n in range(12)]
    site = serve({"/rss": rss(*items)})
    (tmp_path / "feeds.yaml").write_text(f"parsers: [{{url: '{site.url('/rss')}', lang: ru, resource_id: 2}}]")
    assert spidey_process("feeds", "poll", "--once", "--config", "feeds.yaml").code == 0
    tab.get_by_role("link", name="Feeds").click()
    expect(tab.get_by_text("12 entries")).to_be_visible()

    tab.get_by_role("link", name="Search").click()
    tab.get_by_label("Source").select_option("2")
    tab.get_by_label("Query").fill("переговоры")
    tab.keyboard.press("Enter")
    expect(tab.locator("mark")).to_have_text(["переговорах"] * 10)
    tab.get_by_role("link", name="Next").click()
    expect(tab.get_by_text("На переговорах <b>")).to_have_count(2)
    tab.get_by_label("From").fill("2030-01-01")
    tab.get_by_role("button", name="Search").click()
    expect(tab.get_by_text("Nothing found")).to_be_visible()
