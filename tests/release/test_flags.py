"""Every command and flag of 0.1.0 is still accepted. An unknown one would give exit 2."""

import json

import pytest

from tests.release.scenarios import POLL
from tests.release.site import FEEDS_YAML, HOME
from tests.release.snapshots import json_lines, written

pytestmark = pytest.mark.xdist_group("release")

START = f"{HOME}/chain/0"
STORE = ["--store", "sqlite:///store.db"]
INDEX = ["--index", "sqlite:///index.db"]
SETTING = ["-s", "LOG_LEVEL=ERROR", "--set", "CONCURRENT_REQUESTS=16"]
FORMATS = "json,html,csv,junit,markdown"
REPORTS = {"report.json", "run.json", "changes.json", "report.html", "report.csv", "report.junit.xml", "report.md"}

FIXED_OPTIONS = {
    "targets": "targets.txt",
    "max_depth": "inf",
    "max_pages": "10",
    "allowed_domain": "site.test",
    "include": "/chain/",
    "exclude": "/chain/2",
    "processors": "word-counter,broken-link-detector,file-output,link-checker,search-index",
    "max_size": "1MB",
    "user_agent": "Weaver/2",
    "crawl_id": "all",
}
# Those that `spidey resume` takes too.
FREE_OPTIONS = {
    "target_dir": "saved",
    "fail_on": "broken",
    "fail_after": "2",
    "concurrency": "2",
    "delay": "1ms",
    "timeout": "1m30s",
    "time_limit": "1h",
    "retries_on_error": "1",
    "header": "X-Team: weavers",
    "store": "sqlite:///store.db",
    "cache": "off",
    "index": "sqlite:///index.db",
    "cache_ttl": "7d",
    "keep": "all",
    "output_dir": "out",
    "formats": FORMATS,
}
SWITCHES = {
    "same_domain_only": True,
    "follow_error_pages": True,
    "allow_private": True,
    "fold_case": True,
    "check_external": True,
    "check_anchors": True,
    "tolerate_errors": True,
    "obey_robots": True,
    "verify_tls": True,
    "offline": False,
}


def flags(options):
    words = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if value is True:
            words.append(f"--{flag}")
        elif value is False:
            words.append(f"--no-{flag}")
        else:
            words += [f"--{flag}", value]
    return words


EVERY_OPTION = FIXED_OPTIONS | FREE_OPTIONS | SWITCHES


@pytest.fixture(autouse=True)
def input_files(user):
    user.write("targets.txt", f"{START}\n")
    user.write("spidey.toml", 'max_depth = 3\ndelay = "10ms"\n')


def assert_the_chain_was_crawled(user):
    assert [page["url"] for page in user.json("out/report.json")["pages"]] == [START, f"{HOME}/chain/1"]
    assert {path.name for path in (user.folder / "out").iterdir()} >= REPORTS
    assert len(user.files("saved")) == 2


def test_crawl(user, site):
    user.spidey("crawl", START, *flags(EVERY_OPTION), *SETTING, "--config", "spidey.toml", "-q", "-O", "pages.jsonl")
    assert_the_chain_was_crawled(user)
    first, _ = json_lines(user.read("pages.jsonl"))
    assert first.keys() >= {"url", "depth", "state", "status", "redirect_to", "error"}


def test_check_with_the_switches_the_other_way(user, site):
    opposites = {name: not value for name, value in SWITCHES.items() if name != "offline"}
    options = flags(EVERY_OPTION | opposites)
    user.spidey("check", "--url", START, *options, *SETTING, "--config", "spidey.toml", "--quiet", "-O", "pages.csv")
    assert_the_chain_was_crawled(user)


def test_scrapy_crawl(user, site):
    user.env["SCRAPY_SETTINGS_MODULE"] = "spidey_project.settings"
    arguments = []
    for name, value in {"url": START, "config": "spidey.toml", **EVERY_OPTION}.items():
        arguments += ["-a", f"{name}={value}"]
    user.scrapy("crawl", "spidey", *arguments, *SETTING, "-q", "-O", "pages.jsonl")
    assert_the_chain_was_crawled(user)


def test_the_commands_for_stored_crawls(user, site):
    submitted = user.spidey("submit", START, *flags(EVERY_OPTION), *SETTING, "--config", "spidey.toml", "-q")
    assert submitted.split() == ["all"]
    user.spidey("cancel", "all", *STORE, *SETTING)
    user.spidey("resume", "all", *flags(FREE_OPTIONS), "--no-tolerate-errors", *SETTING, "-q")
    assert_the_chain_was_crawled(user)

    (retry,) = user.spidey("retry", "all", *STORE, *SETTING).split()
    user.spidey("worker", "--idle-exit", "1s", "--header", FREE_OPTIONS["header"], *STORE, *SETTING)
    (crawl,) = json.loads(user.spidey("status", retry, "--json", *STORE, *SETTING))["crawls"]
    assert crawl["complete"]

    folders = ["--output-dir", "again", "--target-dir", "saved"]
    user.spidey("report", "all", "--wait", "-q", *folders, "--formats", FORMATS, *STORE, *INDEX, *SETTING)
    assert user.read("again/report.json") == user.read("out/report.json")
    user.spidey("prune", "--keep", "1", *STORE, *SETTING)


def test_replay(user):
    document = "see http://a.test/gone"
    user.write("pages.txt", document)
    user.write("index.txt", f"http://a.test 0 {len(document)}\n")
    user.write("targets.txt", "http://a.test\n")
    options = {
        "index": "index.txt",
        "pages": "pages.txt",
        "targets": "targets.txt",
        "allowed_domain": "a.test",
        "max_depth": "3",
        "max_pages": "10",
        "include": "test",
        "exclude": "zip",
        "concurrency": "2",
        "time_limit": "1h",
        "processors": "word-counter",
        "fold_case": True,
        "output_dir": "out",
        "formats": "json",
    }
    printed = user.spidey("replay", *flags(options), *SETTING)
    assert printed.splitlines()[:2] == ["http://a.test -> explored", "http://a.test/gone -> dead"]


def test_demo(user):
    user.spidey("demo", "--output-dir", "out", *STORE)
    assert user.json("out/report.json")["complete"]


def test_feeds_search_and_serve(user, site):
    user.write("feeds.yaml", FEEDS_YAML)
    user.write("export.jsonl", written("export.jsonl").decode())
    common = ["--config", "feeds.yaml", *STORE, *SETTING]
    user.spidey("feeds", "import", "export.jsonl", *common, *INDEX)
    user.spidey(*POLL, "-q", *STORE, *SETTING, *INDEX)
    user.spidey("feeds", "list", "--json", *common)
    user.spidey("feeds", "export", *common)
    user.spidey("feeds", "reindex", *common, *INDEX)

    filters = {"lang": "en", "resource_id": "7", "since": "2020-03-01", "until": "2020-03-02", "limit": "5"}
    hits = user.spidey("search", "weav*", "-moth", "--json", *flags(filters), "--offset", "0", *common, *INDEX)
    assert [hit["url"] for hit in json.loads(hits)] == [f"{HOME}/news/weavers"]

    options = {"host": "127.0.0.1", "token": "silk", "allowed_host": "site.test", "header": "X-Team: weavers"}
    with user.serving(*flags(options), *common, *INDEX) as web:
        web.headers["Authorization"] = "Bearer silk"
        assert web.json("/api/crawls")["crawls"] == []
