"""Crawls that 0.1.0 finished, paused or queued, and the pages that it cached."""

import json

import pytest

from tests.release.commands import wait_until
from tests.release.scenarios import CRAWL, NAMED, SAVING
from tests.release.site import HOME
from tests.release.snapshots import known_keys, restore, written, written_json

pytestmark = pytest.mark.xdist_group("release")


def assert_saved_files(project, site, folder):
    names = written_json("saving.report.json")["results"]["file-output"]
    bodies = {name: site.routes[url].body for url, name in names.items()}
    assert project.files(folder) == bodies


def test_a_new_crawl_writes_the_same_report(user, site):
    user.spidey(*CRAWL, "--output-dir", "out")
    assert user.read("out/report.json") == written("crawl.report.json")


def test_a_new_crawl_saves_the_same_files(user, site):
    user.spidey(*CRAWL, *SAVING, "--output-dir", "out")
    assert user.read("out/report.json") == written("saving.report.json")
    assert_saved_files(user, site, "out/files")


def test_a_finished_crawl_is_listed_and_reported_with_no_request(project, site):
    restore(project, "finished")
    status_then = project.json("status.json")
    run_then = project.json("out/run.json")

    status = json.loads(project.spidey("status", "--json"))
    assert known_keys(status, status_then) == status_then

    project.spidey("report", "old", "--output-dir", "again")
    assert project.read("again/report.json") == written("saving.report.json")
    assert_saved_files(project, site, "again/files")
    assert site.hits == []

    run = project.json("again/run.json")
    assert run.keys() >= run_then.keys()
    for key in ("crawl_id", "exit_code", "complete", "error", "created", "counts"):
        assert known_keys(run[key], run_then[key]) == run_then[key]


def test_the_server_shows_a_finished_crawl(project, site):
    restore(project, "finished")
    (crawl,) = project.json("status.json")["crawls"]
    with project.serving() as web:
        assert known_keys(web.json("/api/crawls")["crawls"], [crawl]) == [crawl]
        assert known_keys(web.json("/api/crawls/old"), crawl) == crawl
        assert web.get("/api/crawls/old/report") == written("saving.report.json")
        assert HOME.removeprefix("http://") in web.get("/").decode()
    assert site.hits == []


def test_a_paused_crawl_ends_with_the_unbroken_report(project, site):
    restore(project, "paused-crawl")
    project.spidey(*CRAWL, *SAVING, *NAMED)
    assert project.read("out/report.json") == written("saving.report.json")
    assert_saved_files(project, site, "out/files")
    assert [hit.url for hit in site.page_hits] == [f"{HOME}/facts.txt"]


def test_a_worker_finishes_a_submitted_crawl(project, site):
    restore(project, "submitted")
    with project.running("worker"):
        project.spidey("report", "old", "--wait", "--output-dir", "out")
    assert project.read("out/report.json") == written("crawl.report.json")


def test_the_worker_of_the_server_finishes_a_submitted_crawl(project, site):
    restore(project, "submitted")
    with project.serving("--worker") as web:
        wait_until(lambda: web.json("/api/crawls/old")["complete"])
        assert web.get("/api/crawls/old/report") == written("crawl.report.json")


def test_the_cache_serves_an_offline_crawl(project, site):
    restore(project, "finished")
    project.spidey(*CRAWL, "--offline", "--output-dir", "offline")
    assert project.read("offline/report.json") == written("crawl.report.json")
    assert site.hits == []


def test_cached_pages_are_revalidated(project, site):
    restore(project, "finished")
    project.spidey(*CRAWL, *SAVING, "--output-dir", "next")
    assert project.read("next/report.json") == written("saving.report.json")
    assert_saved_files(project, site, "next/files")

    pages = written_json("saving.report.json")["pages"]
    good = {page["url"] for page in pages if page.get("status") == 200}
    assert {hit.url for hit in site.page_hits if hit.status == 304} == good
    assert [hit.url for hit in site.page_hits if hit.status == 200] == []
    assert project.json("next/changes.json")["pages"]["added"] == []
    assert project.json("next/changes.json")["pages"]["changed"] == []
