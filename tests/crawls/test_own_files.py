"""Spidey replaces and deletes only what it wrote, and a folder holds one run's files."""

import json
import resource

import pytest

from tests.processors.mirror.copies import tree
from tests.site import Reply, page
from tests.support import wait_until, write_files

RECORD = ".spidey-files.json"
ALWAYS = {RECORD, "changes.json", "report.json", "run.json"}
EVERYTHING = ("--formats", "html,csv,junit,markdown", "--processors", "page-text", "--output-dir", "out")


@pytest.mark.parametrize("name", ["sitemap.xml", "report.html", "run.json"])
def test_a_users_file_among_the_reports_is_not_touched_and_the_crawl_is_kept(serve, spidey, tmp_path, name):
    site = serve({"/": "Home"})
    write_files(tmp_path / "site", {name: "mine"})
    spidey("audit", site.url(), "--output-dir", "site", "--crawl-id", "c").assert_one_line(1, f"site/{name}")
    assert tree(tmp_path / "site") == {name: b"mine"}
    site.hits.clear()
    assert (spidey.reporting("report", "c").code, site.hits) == (0, [])


@pytest.mark.parametrize("has_record", [True, False], ids=["this release", "0.2.0"])
def test_a_reused_folder_loses_the_earlier_runs_files_and_no_other(serve, spidey, tmp_path, has_record):
    url = serve({"/": "<html lang=en>Home"}).url()
    spidey("audit", url, *EVERYTHING)
    write_files(tmp_path / "out", {"notes.txt": "mine", "links.csv": "mine now"})
    if not has_record:
        (tmp_path / "out" / RECORD).unlink()
    assert spidey("check", url, "--output-dir", "out", "--formats", "json", "--crawl-id", "c").code == 0
    assert set(tree(tmp_path / "out")) == {*ALWAYS, "notes.txt", "links.csv"}
    for format in ("csv", "markdown"):
        spidey("report", "c", "--formats", format)
    assert {"report.csv", "report.md"} < set(tree(tmp_path / "out"))


@pytest.mark.parametrize("most_bytes", [0, 2000])
def test_on_a_full_disk_no_earlier_report_stands_for_the_run(serve, spidey_process, tmp_path, most_bytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    command = ("check", serve({"/": "Home"}).url(), "--output-dir", "out", "--formats", "junit")
    spidey_process(*command)
    assert spidey_process(*command, preexec_fn=limit).code == 1
    left = tree(tmp_path / "out")
    assert left.keys() <= {RECORD, "run.json"}
    assert [json.loads(left[name])["exit_code"] for name in left if name == "run.json"] == [1] * bool(most_bytes)


def test_two_runs_do_not_write_one_folder(serve, spidey, spidey_process):
    slow, other = serve({"/": Reply(delay=60)}), serve({"/": "Home"})
    process = spidey_process.start("mirror", slow.url(), "copy", "--output-dir", "out")
    wait_until(lambda: slow.paths)
    spidey("mirror", other.url(), "copy").assert_one_line(1, "another run is writing in copy")
    spidey("check", other.url(), "--output-dir", "out").assert_one_line(1, "another run is writing in out")
    assert (other.hits, tree(spidey.folder / "out")) == ([], {})
    process.kill()
    process.wait()
    assert spidey("mirror", other.url(), "copy", "--output-dir", "out").code == 0


@pytest.mark.parametrize("name", ["index.html", "docs/a.html", "docs"])
def test_a_mirror_replaces_no_file_of_a_users(serve, spidey, tmp_path, name):
    site = serve({"/": page("/docs/a"), "/docs/a": "A"})
    write_files(tmp_path / "copy", {name: "mine"})
    spidey("mirror", site.url(), "copy", "--crawl-id", "c").assert_one_line(1, f"copy/{name}", "report c --mirror-dir")
    assert tree(tmp_path / "copy") == {name: b"mine"}
    assert spidey("report", "c", "--mirror-dir", "other").code == 0
    (tmp_path / "other/index.html").write_text("edited")
    spidey("mirror", site.url(), "other").assert_one_line(1, "other/index.html was changed")


@pytest.mark.parametrize("record_format", [1, 2])
def test_another_sites_copy_and_archive_stay(serve, spidey, tmp_path, record_format):
    one, other = serve({"/": "One"}), serve({"/": "Other"})
    spidey("mirror", one.url(), "copy", "--warc", "a.warc.gz")
    if record_format == 1:
        (tmp_path / "copy/.spidey-mirror.json").write_text(json.dumps({"format": 1, "files": {"/": "index.html"}}))
    write_files(tmp_path, {"notes.txt": "mine"})
    before = tree(tmp_path / "copy"), (tmp_path / "a.warc.gz").read_bytes()
    spidey("mirror", other.url(), "copy").assert_one_line(1, f"a copy of 127.0.0.1:{one.port}")
    for name in ("a.warc.gz", "notes.txt"):
        spidey("mirror", other.url(), "new", "--warc", name).assert_one_line(1, name)
    assert (tree(tmp_path / "copy"), (tmp_path / "a.warc.gz").read_bytes(), tree(tmp_path / "new")) == (*before, {})
    one.routes["/"] = "One, again"
    assert spidey("mirror", one.url(), "copy", "--warc", "a.warc.gz").code == 0
    assert (tmp_path / "copy/index.html").read_text() == "One, again"
