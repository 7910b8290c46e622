"""Starting, stopping and repeating crawls."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from scripts.local_cluster import free_port
from spidey_project.store import open_store
from tests.site import Reply, page
from tests.support import wait_until
from tests.web.visiting import LINK_CHECK, crawls, finished


def test_a_site_is_checked_again_and_edited(visitor, server, serve, spidey_process):
    site = serve({"/": page("/a", "/gone"), "/a": "silk"})
    assert "No sites yet" in visitor.text
    visitor.start(site.url())
    visitor.wait_for_results()
    assert visitor.figure("Broken links") == "1"

    del site.routes["/a"]
    visitor.press("Check again")
    visitor.wait_for_results()
    assert visitor.figure("Newly broken") == "1"
    # The preset has the options of the command, so the two share a history.
    assert spidey_process.check(site.url()).json("changes.json")["links"]["new"] == []

    visitor.follow("Sites")
    assert visitor.texts(".sites > li .count") == ["2 broken links as many as before"]
    visitor.follow(site.url())
    assert visitor.page.xpath("//*[@role='img']/@aria-label") == ["Oldest first: 1, 2, 2"]
    assert "Checks links to other sites" in visitor.text

    visitor.follow("Edit")
    assert visitor.field("URL").value == site.url()
    visitor.fill("Requests at once", "2")
    visitor.press("Start")
    visitor.wait_for_results()
    assert visitor.figure("Newly broken") == "0"

    visitor.follow("History")
    visitor.follow("Edit")
    assert visitor.field("Requests at once").value == "2"
    visitor.fill("Never URLs that match", "gone\r\nother")
    visitor.press("Start")
    [alert] = visitor.texts("[role=alert]")
    assert "begins a new series of runs. You changed Never URLs that match," in alert
    assert visitor.field("Never URLs that match").value == "gone\nother"
    assert len(crawls(server)) == 4
    visitor.press("Start anyway")
    visitor.wait_for("Not checked: 1 excluded link")
    visitor.follow("Sites")
    edited, original = visitor.texts(".sites > li")
    assert "Never requests URLs that match gone, other" in edited
    assert "Link check" in original


def test_the_same_form_starts_one_crawl_however_it_is_timed(server, serve):
    form = {"url": serve({"/": "Home"}).url(), "form_id": "a", **LINK_CHECK}

    def post(form):
        return server.post("/new", data=form).headers["location"]

    with ThreadPoolExecutor(4) as pool:
        [path] = set(pool.map(post, [form] * 4))
    wait_until(lambda: server.get(f"/api{path}").json()["complete"])
    assert post(form | {"form_id": "b"}) != path


def test_a_crawl_that_reaches_no_page_has_failed(visitor, serve):
    down = serve()
    down.fallback = Reply(status=503, headers={"Retry-After": "0"})
    for url, cause in ((f"http://127.0.0.1:{free_port()}/", "connection-refused"), (down.url(), "503")):
        visitor.start(url)
        visitor.wait_for_results()
        [alert] = visitor.texts("[role=alert]")
        assert cause in alert
        assert visitor.texts(".eyebrow .tag") == ["failed"]
        for untruth in ("broken links", "nothing changed", "changes since"):
            assert untruth not in visitor.text.lower()
        visitor.follow("Back to the form")
        assert visitor.field("URL").value == url
    visitor.follow("Sites")
    assert visitor.texts(".sites .tag") == ["failed", "failed"]
    assert "broken" not in visitor.text


def test_a_stopped_crawl_says_what_was_done_and_why(visitor, server, serve):
    release = threading.Event()
    paths = [f"/{number}" for number in range(7)]
    site = serve({"/": page(*paths), **dict.fromkeys(paths[:3], "quick")})
    site.fallback = lambda hit: (hit.path == "/robots.txt" or release.wait(120), "slow")[1]
    visitor.start(site.url())
    visitor.wait_for("4 of 8 known URLs done")
    visitor.press("Cancel")
    visitor.wait_for("It was cancelled after 4 of the 8 URLs")
    assert (visitor.figure("HTML pages"), visitor.figure("Not reached")) == ("4", "4")
    assert visitor.texts(".good") == []
    assert "no broken links" not in visitor.text.lower()

    # Long enough for the worker's heartbeat to have dropped the crawl, and for it to be no longer new.
    path = visitor.url.path
    wait_until(lambda: server.get("/api/crawls").json()["workers"][0]["crawls"] == [])
    time.sleep(3)
    visitor.press("Resume")
    assert "Starting" in visitor.text
    assert "no worker" not in visitor.text
    assert server.get(f"/api{path}").json()["waiting"] is None

    visitor.open("/new")
    visitor.start(site.url())
    assert visitor.url.path == path
    visitor.press("Cancel")
    visitor.open("/new")
    visitor.fill("Time limit", "1s")
    visitor.start(site.url())
    visitor.wait_for("It reached its time limit after")
    release.set()
    visitor.press("Resume")
    visitor.wait_for("No broken links were found.")


def test_the_form_names_its_fields(visitor):
    url = "http://127.0.0.1:9/my docs/a b.html"
    for label, bad in (("Depth", "deep"), ("Only URLs that match", "(")):
        visitor.fill(label, bad)
        visitor.start(url)
        assert visitor.refusal(label).startswith(f"{label}: ")
        assert visitor.field("URL").value == url
        assert visitor.texts("details[open] summary") == ["More options"]
        visitor.fill(label, "")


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
