import json
import sqlite3

import pytest
from scrapy.exceptions import DropItem, IgnoreRequest

from scripts.local_cluster import free_port
from spidey_project.processors.file_output import file_name
from tests.own_processors import CUSTOM
from tests.site import Raw, page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--max-dept", "2"], ["--max-dept", "--max-depth"]),
        (["--max-depth", "deep"], ["max_depth", "deep"]),
        (["--processors", "word-count"], ["word-count", "word-counter"]),
        (["--targets", "absent.txt"], ["absent.txt"]),
        (["--config", "absent.toml"], ["absent.toml"]),
        (["--store", "postgres://u:secret@db.test/x"], ["store", "u:***@"]),
        (["-s", "SPIDEY_LEASE_SECONDS=x"], ["SPIDEY_LEASE_SECONDS"]),
        (["--targets", "~no-such-user/t"], ["~no-such-user"]),
        (["-s", "oops"], ["NAME=VALUE"]),
        (["-s", "CONCURRENT_REQUESTS=many"], ["CONCURRENT_REQUESTS"]),
        (["-s", "LOG_LEVEL=loud"], ["LOG_LEVEL"]),
        (["-s", 'SPIDEY_PROCESSORS={"a": "no.Such"}', "--processors", "a"], ["'a'", "no"]),
    ],
)
def test_bad_usage_stops_before_any_request(serve, spidey, options, words):
    site = serve()
    spidey("crawl", site.url(), *options).assert_one_line(2, *words)
    assert site.hits == []


@pytest.mark.parametrize("words", [["resume", "a", "--max-depth"], ["resume", "a", "--config"], ["status", "--strict"]])
def test_another_commands_option_is_not_taken_for_a_typing_error(spidey, words):
    spidey(*words).assert_one_line(2, f"`spidey {words[0]}` does not take {words[-1]}")


def test_a_dead_host(spidey):
    run = spidey.crawl(f"127.0.0.1:{free_port()}")
    run.assert_one_line(1, "connection-refused")
    assert run.json("run.json")["exit_code"] == 1 and run.pages["/"]["state"] == "failed"


@pytest.mark.parametrize("option", ["--output-dir", "--target-dir", "--store"])
def test_an_unwritable_folder_is_found_before_any_request(serve, spidey, tmp_path, option):
    site = serve()
    (tmp_path / "file").touch()
    value = "sqlite:///file/x.db" if option == "--store" else "file/x"
    spidey("crawl", site.url(), "--processors", "file-output", option, value).assert_one_line(1, "file/x")
    assert site.hits == []


@pytest.mark.parametrize(("damage", "word"), [("garbage", "damaged"), ("holes", "damaged"), ("newer", "newer")])
def test_a_store_that_cannot_be_used_is_left_untouched(serve, spidey, tmp_path, damage, word):
    site, path = serve({"/": "home"}), tmp_path / ".spidey/spidey.db"
    spidey.crawl(site.url(), "--crawl-id", "a")
    if damage == "newer":
        connection = sqlite3.connect(path)
        connection.execute("PRAGMA user_version = 999")
        connection.close()
    else:
        kept = 8192 if damage == "holes" else 0
        path.write_bytes(path.read_bytes()[:kept].ljust(path.stat().st_size, b"\xaa"))
    before = path.read_bytes()
    for command in (["crawl", site.url()], ["status"], ["report", "a"], ["resume", "a"], ["prune", "--keep", "1"]):
        spidey(*command).assert_one_line(1, word)
    assert path.read_bytes() == before


def test_a_finished_id_rewrites_its_reports_and_refuses_other_options(serve, spidey):
    site = serve({"/": page("/a", text="word")})
    first = spidey.crawl(site.url(), "--crawl-id", "night")
    site.hits.clear()
    again = spidey.crawl(site.url(), "--crawl-id", "night", "--concurrency", 1)
    assert first.report_bytes == again.report_bytes == spidey.reporting("report", "night").report_bytes
    spidey.crawl(site.url(), "--crawl-id", "night", "--max-depth", 1).assert_one_line(2, "max_depth")
    spidey("report", "nigt").assert_one_line(2, "night")
    assert site.hits == [] and b"night" not in first.report_bytes


def test_a_time_limit_pauses_and_resume_needs_the_same_headers(serve, spidey):
    site = serve({"/": page("/a", "/slow"), "/slow": page("/b", delay=600)})
    paused = spidey.crawl(site.url(), "--crawl-id", "c", "--time-limit", "1.5s", "--timeout", 600, "--header", "A: b")
    paused.assert_one_line(4, "spidey resume c")
    assert (paused.report["complete"], paused.pages["/slow"]["state"]) == (False, "ready")
    status = json.loads(spidey("status", "c", "--json").out)
    assert (status["status"], status["jobs"]) == ("paused", {"open": 1, "in_progress": 0, "done": 2, "failed": 0})

    site.routes["/slow"].delay = 0
    spidey("resume", "c").assert_one_line(2, "header")
    spidey("resume", "c", "--header", "A: other").assert_one_line(2, "header")
    assert spidey("resume", "c", "--header", "A: b").code == 0
    assert sorted(site.paths) == ["/", "/a", "/b", "/slow", "/slow"]
    assert paused.report_bytes == spidey.crawl(site.url()).report_bytes


def test_a_failure_without_tolerance_is_printed_with_its_url_and_can_be_resumed(serve, spidey):
    site = serve({"/": page("/bad")})
    strict = spidey.crawl(site.url(), "--crawl-id", "c", "--processors", "fussy", "--no-tolerate-errors", *CUSTOM)
    strict.assert_one_line(1, site.url("/bad"), "KeyError")
    assert spidey("resume", "c", "--tolerate-errors", *CUSTOM).code == 0
    assert strict.pages["/bad"] == {"url": site.url("/bad"), "depth": 1, "state": "failed", "error": "processor-error"}


def test_a_file_that_cannot_be_saved_is_never_tolerated(serve, spidey, tmp_path):

    site = serve({"/": page("/a"), "/a": "a"})
    obstacle = tmp_path / "files" / file_name(site.url("/a"))
    obstacle.mkdir(parents=True)
    run = spidey.crawl(site.url(), "--crawl-id", "c", "--processors", "file-output", "--target-dir", "files")
    run.assert_one_line(1, "cannot write")
    obstacle.rmdir()
    assert spidey("resume", "c").code == 0 and obstacle.read_text() == "a"


def test_status_and_prune(serve, spidey, tmp_path):
    assert "No crawls" in spidey("status").out and list(tmp_path.iterdir()) == []
    site = serve({"/": "home"})
    for name in "abc":
        spidey.crawl(site.url(), "--crawl-id", name)
    assert spidey("prune", "--keep", 2).code == 0
    assert [line.split()[:2] for line in spidey("status").out.splitlines()[1:]] == [
        ["b", "complete"],
        ["c", "complete"],
    ]


def test_the_advice_of_status_names_the_store(serve, spidey):
    store = ("--store", "sqlite:///other.db")
    spidey("submit", serve().url(), "--crawl-id", "a", *store)
    assert "`spidey resume a --store sqlite:///other.db`" in spidey("status", *store).out


def test_output_has_no_control_codes_and_quiet_prints_only_findings(serve, spidey):
    site = serve({"/": page("/gone"), "/fine": "fine"})
    assert "\x1b" not in spidey.crawl(site.url()).out
    assert spidey.crawl(site.url("/fine"), "--quiet").out == ""
    assert spidey.crawl(site.url(), "--quiet").out.count("\n") == 2
    site.routes["/gone"] = Raw([])
    assert "connection-failed" in spidey.crawl(site.url(), "--quiet").out


def test_an_offline_check_does_not_pass_links_that_it_could_not_try(serve, spidey):
    site = serve({"/": page("/new")})
    spidey.crawl(site.url(), "--max-depth", 0)
    assert [each["kind"] for each in spidey.check(site.url(), "--offline").findings] == ["not-cached"]


def test_the_demo(spidey):
    run = spidey.reporting("demo")
    assert (run.code, len(run.findings)) == (0, 3)


class Meddler:
    """A user's own Scrapy component, in every role, that finds every way to lose a page."""

    def process_request(self, request):
        if request.url.endswith("/ignored"):
            raise IgnoreRequest
        return request.replace(url="http://127.0.0.2:9/") if request.url.endswith("/rewritten") else None

    def process_spider_input(self, response):
        if response.url.endswith("/spider-error"):
            raise ValueError

    async def process_spider_output(self, response, result):
        async for item in result:
            if not item.url.endswith("/swallowed"):
                yield item

    def process_item(self, item):
        if item.url.endswith("/dropped"):
            raise DropItem("unwanted")
        if item.url.endswith("/item-error"):
            raise ValueError
        return item


def test_every_way_out_of_scrapy_settles_its_page(serve, spidey):
    lost = ["/ignored", "/rewritten", "/spider-error", "/swallowed", "/item-error"]
    site = serve({"/": page(*lost, "/dropped"), "/dropped": page("/child")})
    roles = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES")
    settings = [word for role in roles for word in ("-s", f'{role}={{"{__name__}.Meddler": 500}}')]
    run = spidey.crawl(site.url(), *settings, "-s", "LOG_ENABLED=0")
    assert [path for path, entry in run.pages.items() if entry["state"] == "failed"] == lost
    assert run.code == 0 and "/child" in run.pages


def test_a_cache_that_is_gone_does_not_stop_pruning(serve, spidey, tmp_path):
    site = serve({"/": "home"})
    spidey.crawl(site.url(), "--cache", "sqlite:///cache.db")
    (tmp_path / "cache.db").write_text("no longer a store" * 99)
    assert spidey.crawl(site.url(), "--keep", 1).code == 0
    assert len(json.loads(spidey("status", "--json").out)["crawls"]) == 1


def test_a_resume_from_another_folder_finds_the_cache(serve, spidey, tmp_path, monkeypatch):
    site, store = serve({"/": "home"}), ("--store", f"sqlite:///{tmp_path}/s.db")
    options = (*store, "--cache", "sqlite:///cache.db")
    spidey.crawl(site.url(), *options)
    assert spidey.crawl(site.url(), *options, "--offline", "--crawl-id", "c", "--time-limit", 0).code == 4
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert spidey("resume", "c", *store).code == 0
    assert not any((tmp_path / "elsewhere").iterdir())


@pytest.mark.parametrize("version", [0, 2, 999])
def test_another_programs_database_is_named_as_that(spidey, tmp_path, version):
    connection = sqlite3.connect(tmp_path / "theirs.db")
    connection.executescript(f"CREATE TABLE places (url); PRAGMA user_version = {version}")
    connection.close()
    spidey("status", "--store", "sqlite:///theirs.db").assert_one_line(1, "another program's")
