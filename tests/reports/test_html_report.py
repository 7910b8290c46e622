"""report.html in Chromium."""

import re
from html import escape

import pytest

from tests.reports.test_large_reports import using
from tests.site import Reply, page, redirect

MARKUP = '</q></script><img src="/x" onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture
def browser(shared_chromium):
    with shared_chromium.new_page() as tab:
        yield tab


def test_the_report_filters_fits_a_phone_and_asks_nothing_of_the_network(serve, spidey_process, browser):
    hostile = f'<a href="/{"long" * 60}">{escape(MARKUP)}</a><a href="http://[{escape(MARKUP)}">typo</a>'
    links = ["/members", "/old", *(f"/gone-{n}" for n in range(150))]
    site = serve({"/": page(*links, text=hostile), "/members": Reply(status=403), "/old": redirect("/")})
    run = spidey_process.check(site.url(), "--processors", "word-counter")
    address, requests, errors = (run.folder / "report.html").as_uri(), [], []
    browser.on("request", lambda request: requests.append(request.url))
    browser.on("pageerror", lambda error: errors.append(error))
    browser.set_viewport_size({"width": 360, "height": 700})
    browser.goto(address)
    rows = browser.locator("#findings > li")

    assert (rows.count(), browser.inner_text("#shown")) == (100, "153 of 153")
    browser.click("#more")
    assert rows.count() == 153
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    browser.fill("#filter", "GONE-14")
    assert (rows.count(), browser.inner_text("#shown")) == (11, "11 of 153")
    browser.select_option("#kind", "unverified")
    assert rows.count() == 0
    browser.fill("#filter", "")
    assert site.url("/members") in rows.inner_text()

    browser.select_option("#kind", "")
    assert browser.locator("#findings q").first.text_content() == MARKUP
    assert (browser.locator("img").count(), browser.locator("script").count()) == (0, 1)
    assert browser.locator("figcaption").all_inner_texts() == ["Pages by depth", "Pages by status", "Top words"]
    headings = browser.locator("h2").all_inner_texts()
    assert headings == [
        "Start here",
        "Findings",
        "Changes since the last run",
        "Redirects",
    ]
    assert (requests, errors) == ([address], [])


def test_html_holds_every_one_of_100_000_places(serve, spidey_process, browser):
    run = spidey_process.check(serve({"/": "home"}).url(), *using("Many"), "--crawl-id", "night-7")
    report = run.folder / "report.html"
    assert report.stat().st_size < 5_000_000
    browser.goto(report.as_uri())
    assert re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC · crawl night-7", browser.inner_text(".eyebrow"))
    rows = browser.locator("#findings > li")

    browser.fill("#filter", "page-19999.html")
    assert browser.inner_text("#shown") == "5 of 20,004"
    assert "Linked from 1 of 20,000 places on 20,000 pages, probably in a shared template" in rows.first.inner_text()
    assert "page-19999.html line\xa09 Legal" in rows.first.inner_text()
    browser.select_option("#view", "page")
    assert browser.inner_text("#shown") == "1 of 20,000 pages"
    browser.click("#findings summary")
    browser.wait_for_selector("#findings .referrers li")
    assert browser.locator("#findings .referrers li").count() == 5

    browser.fill("#filter", "footer-3")
    browser.select_option("#view", "link")
    browser.click("#findings summary")
    browser.click("#findings button")
    assert browser.locator("#findings .referrers li").count() == 600
