"""Starting, stopping and repeating crawls, in a browser."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from playwright.sync_api import expect

from scripts.local_cluster import free_port
from spidey_project.store import open_store
from tests.site import Reply, page
from tests.support import wait_until
from tests.web.visiting import LINK_CHECK, button, crawls, figure, finished, link, start


def test_a_site_is_checked_again_and_edited(tab, server, serve, spidey_process):
    site = serve({"/": page("/a", "/gone"), "/a": "silk"})
    expect(tab.get_by_text("No sites yet")).to_be_visible()
    tab.get_by_label("URL", exact=True).fill(site.url())
    button(tab, "Start").dblclick()
    expect(figure(tab, "Broken links")).to_have_text("1")
    assert len(crawls(server)) == 1

    del site.routes["/a"]
    button(tab, "Check again").click()
    expect(figure(tab, "Newly broken")).to_have_text("1")
    # The preset has the options of the command, so the two share a history.
    assert spidey_process.check(site.url()).json("changes.json")["links"]["new"] == []

    link(tab, "Sites").click()
    expect(tab.locator(".sites > li")).to_contain_text(["2 broken links as many as before"], use_inner_text=True)
    link(tab, site.url()).click()
    expect(tab.get_by_role("img", name="Oldest first: 1, 2, 2")).to_be_visible()
    expect(tab.get_by_text("Checks links to other sites")).to_be_visible()

    link(tab, "Edit").click()
    expect(tab.get_by_label("URL", exact=True)).to_have_value(site.url())
    start(tab, site.url(), Requests_at_once="2")
    expect(figure(tab, "Newly broken")).to_have_text("0")

    link(tab, "History").click()
    link(tab, "Edit").click()
    expect(tab.get_by_label("Requests at once")).to_have_value("2")
    start(tab, site.url(), Never_URLs_that_match="gone\nother")
    expect(tab.get_by_role("alert")).to_contain_text("begins a new series of runs. You changed Never URLs that match,")
    expect(tab.get_by_label("Never URLs that match")).to_have_value("gone\nother")
    assert len(crawls(server)) == 4
    button(tab, "Start anyway").click()
    expect(tab.get_by_text("Not checked: 1 excluded link")).to_be_visible()
    link(tab, "Sites").click()
    expect(tab.locator(".sites > li")).to_contain_text(["Never requests URLs that match gone, other", "Link check"])


def test_the_same_form_starts_one_crawl_however_it_is_timed(server, serve):
    form = {"url": serve({"/": "Home"}).url(), "form_id": "a", **LINK_CHECK}

    def post(form):
        return server.post("/new", data=form).headers["location"]

    with ThreadPoolExecutor(4) as pool:
        [path] = set(pool.map(post, [form] * 4))
    wait_until(lambda: server.get(f"/api{path}").json()["complete"])
    assert post(form | {"form_id": "b"}) != path


def test_a_crawl_that_reaches_no_page_has_failed(tab, serve):
    down = serve()
    down.fallback = Reply(status=503, headers={"Retry-After": "0"})
    for url, cause in ((f"http://127.0.0.1:{free_port()}/", "connection-refused"), (down.url(), "503")):
        start(tab, url)
        expect(tab.get_by_role("alert")).to_contain_text(cause)
        expect(tab.locator(".eyebrow .tag")).to_have_text("failed")
        for untruth in ("Broken links", "Nothing changed", "Changes since"):
            expect(tab.get_by_text(untruth)).to_have_count(0)
        link(tab, "Back to the form").click()
        expect(tab.get_by_label("URL", exact=True)).to_have_value(url)
    link(tab, "Sites").click()
    expect(tab.locator(".sites .tag")).to_have_text(["failed", "failed"])
    expect(tab.locator(".sites")).not_to_contain_text("broken")


def test_a_stopped_crawl_says_what_was_done_and_why(tab, server, serve):
    release = threading.Event()
    paths = [f"/{number}" for number in range(7)]
    site = serve({"/": page(*paths), **dict.fromkeys(paths[:3], "quick")})
    site.fallback = lambda hit: (hit.path == "/robots.txt" or release.wait(120), "slow")[1]
    start(tab, site.url())
    expect(tab.get_by_text("4 of 8 known URLs done")).to_be_visible()
    button(tab, "Cancel").click()
    expect(tab.get_by_text("It was cancelled after 4 of the 8 URLs")).to_be_visible()
    expect(figure(tab, "HTML pages")).to_have_text("4")
    expect(figure(tab, "Not reached")).to_have_text("4")
    expect(tab.locator(".good")).to_have_count(0)
    expect(tab.get_by_text("No broken links")).to_have_count(0)

    # Long enough for the worker's heartbeat to have dropped the crawl, and for it to be no longer new.
    path = tab.url.removeprefix(server.origin)
    wait_until(lambda: server.get("/api/crawls").json()["workers"][0]["crawls"] == [])
    tab.wait_for_timeout(3000)
    resumed = server.post(f"{path}/resume", follow_redirects=True).text
    assert "Starting" in resumed
    assert "no worker" not in resumed
    assert server.get(f"/api{path}").json()["waiting"] is None

    tab.goto(f"{server.origin}/new")
    start(tab, site.url())
    expect(tab).to_have_url(server.origin + path)
    server.post(f"{path}/cancel")
    tab.goto(f"{server.origin}/new")
    start(tab, site.url(), Time_limit="1s")
    expect(tab.get_by_text("It reached its time limit after")).to_be_visible()
    release.set()
    button(tab, "Resume").click()
    expect(tab.get_by_text("No broken links were found.")).to_be_visible()


def test_the_form_names_its_fields_and_honours_what_is_ticked(tab, server, serve):
    other = serve(host="127.0.0.2")
    site = serve({"/my docs/a b.html".replace(" ", "%20"): page(other.url("/gone"), text="silk")})
    url = f"{site.origin}/my docs/a b.html"
    tab.get_by_text("More options").click()
    for label, bad in (("Depth", "deep"), ("Only URLs that match", "(")):
        tab.get_by_label(label).fill(bad)
        start(tab, url)
        expect(tab.get_by_role("alert")).to_contain_text(f"{label}: ")
        expect(tab.get_by_label(label)).to_be_focused()
        expect(tab.get_by_label(label)).to_have_attribute("aria-invalid", "true")
        expect(tab.get_by_label("URL", exact=True)).to_have_value(url)
        tab.get_by_label(label).fill("")
        tab.locator("details").evaluate("details => details.open = true")

    tab.get_by_label("Word count").check()
    expect(tab.get_by_label("Check links to other sites")).not_to_be_checked()
    tab.get_by_label("Check links to other sites").check()
    button(tab, "Start").click()
    expect(link(tab, other.url("/gone"))).to_be_visible()
    expect(tab.get_by_text("Top words")).to_be_visible()
    assert [crawl["url"] for crawl in crawls(server)] == [[url.replace(" ", "%20")]]


def test_live_areas_go_on_and_keep_the_focus(tab, server, serve, spidey_process):
    gate = threading.Semaphore(2)
    paths = [f"/{number}" for number in range(40)]
    site = serve({"/": page(*paths), "/robots.txt": ""})
    site.fallback = lambda hit: (gate.acquire(timeout=120), "page")[1]
    start(tab, site.url())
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


def test_a_crawl_with_secrets_or_files_is_not_repeated(start_server, serve, spidey_process, tmp_path):
    server, site = start_server("--header", "Cookie: a=secret1"), serve({"/": "Private"})
    (tmp_path / "index.html").write_text("Home")
    spidey_process("check", "index.html", "--crawl-id", "disk")
    signed_in = finished(server, url=site.url(), header="Cookie: a=secret1", processors="page-text")
    for path in ("/crawls/disk", signed_in):
        assert "Check again" not in server.get(path).text
        assert server.post(f"{path}/again").status_code == 422
        assert server.get("/new", params={"like": path.rpartition("/")[2]}).status_code == 422
    assert server.get(f"{signed_in}/files/pages.jsonl").status_code == 404
    assert len(crawls(server)) == 2


def test_the_form_takes_the_keep_and_baseline_of_a_series_that_it_joins(server, serve, spidey_process, tmp_path):
    site = serve({"/": page("/gone")})
    own = ("--baseline", "known.txt", "--update-baseline", "--keep", "all", "--crawl-id", "cron")
    spidey_process("check", site.url(), "--no-check-external", *own)

    def run(form_id):
        path = server.post("/new", data={"url": site.url(), "form_id": form_id, **LINK_CHECK}).headers["location"]
        wait_until(lambda: server.get(f"/api{path}").json()["exit_code"] is not None)
        return server.get(f"{path}/files/run.json").json()

    joined = run("a")
    assert (joined["counts"]["accepted"], joined["seconds"]) == (1, None)
    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        assert store.crawls.get(joined["crawl_id"]).options["keep"] == "inf"
    (tmp_path / "known.txt").unlink()
    assert server.get("/crawls/cron/files/baseline.txt").text.endswith("/ -> /gone\n")
    assert run("b")["counts"]["broken"] == 1


def test_a_repeated_check_keeps_its_baseline_and_writes_none_of_its_files(server, serve, spidey_process, tmp_path):
    site = serve({"/": page("/gone")})
    files = ("--baseline", "known.txt", "--update-baseline", "--warc", "a.warc", "--output-dir", "own")
    spidey_process("check", site.url(), "--crawl-id", "cron", *files)
    before = {name: (tmp_path / name).read_bytes() for name in ("known.txt", "a.warc", "own/run.json")}
    site.routes["/"] = page("/gone", "/lost")
    path = server.post("/crawls/cron/again").headers["location"]
    wait_until(lambda: server.get(f"/api{path}").json()["exit_code"] == 3)
    assert server.get(f"{path}/files/changes.json").json()["links"]["new"] == [site.url("/lost")]
    assert {name: (tmp_path / name).read_bytes() for name in before} == before


def test_the_table_of_pages_waits_for_the_run_and_then_appears(tab, serve):
    release = threading.Event()
    site = serve({"/": page("/slow"), "/slow": lambda hit: (release.wait(120), "slow")[1]})
    start(tab, site.url())
    expect(tab.get_by_text("1 of 2 known URLs done")).to_be_visible()
    link(tab, "Pages").click()
    expect(tab.get_by_text("This is shown once the run has ended or stopped.")).to_be_visible()
    release.set()
    expect(tab.locator("tbody th")).to_have_text([site.url(), site.url("/slow")])
