"""What a visitor does on the web page."""

from pathlib import Path

from tests.support import wait_until

PHONE = {"width": 360, "height": 700}
LINK_CHECK = {"preset": "check", "check_anchors": "on", "obey_robots": "on"}


def finished(server, **options):
    """Run a crawl by the API, and give the path of its page."""
    started = server.post("/api/crawls", json=options)
    assert started.status_code == 201, started.text
    path = f"/crawls/{started.json()['crawl_id']}"
    wait_until(lambda: server.get(f"/api{path}").json()["exit_code"] is not None)
    return path


def crawls(server):
    return server.get("/api/crawls").json()["crawls"]


def start(tab, url, **fields):
    for label, value in fields.items():
        tab.get_by_label(label.replace("_", " ")).fill(value)
    tab.get_by_label("URL", exact=True).fill(url)
    tab.keyboard.press("Enter")


def link(tab, name):
    return tab.get_by_role("link", name=name, exact=True)


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def figure(tab, name):
    return tab.locator(".figures div", has=tab.get_by_text(name, exact=True)).locator("dd")


def download(tab, name):
    """Give the name that the browser would save it under, and its content."""
    with tab.expect_download() as started:
        link(tab, name).click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def fits(tab):
    """Whether the page is no wider than the screen."""
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
