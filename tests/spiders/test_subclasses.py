"""Users' spiders that build on Spidey's."""

import json
import signal

import pytest

from scripts.local_cluster import free_port
from tests.site import Reply, page, redirect
from tests.support import SPIDEY, wait_until


@pytest.fixture
def site(serve, monkeypatch):
    site = serve({"/": page("/a", "/old", "/gone", text="<title>Home</title>"), "/old": redirect("/a")})
    site.routes |= {"/a": page("/b", text="<title>A</title>"), "/b": page("/c", text="<title>B</title>"), "/c": "far"}
    monkeypatch.setenv("SITE", site.url())
    return site


@pytest.fixture
def crawl(project, site):
    project.add_spiders("ours", "own_spiders.py")

    def start(spider, *arguments, **options):
        words = [f"-a{name}={value}" for name, value in ({"output_dir": "o"} | options).items()]
        return project.start("crawl", spider, *words, *arguments)

    def run(*arguments, **options):
        return project.finish(start(*arguments, **options), "o")

    run.start = start
    return run


def test_its_items_are_exported_and_its_report_is_spideys(crawl, project, site):
    run = crawl("titles", "-O", "items.jsonl")
    assert (run.code, run.err) == (0, "")
    assert [item["title"] for item in project.lines("items.jsonl")] == ["Home", "A", "B"]
    report = run.report_bytes
    assert crawl("spidey", url=site.url(), max_depth=2).report_bytes == report


def test_it_may_lie_in_the_projects_own_folder_of_spiders(project_copy, site):
    project_copy.add_spiders("spidey_project", "own_spiders.py")
    run = project_copy("crawl", "titles", "-O", "items.jsonl")
    assert (run.code, run.err, len(project_copy.lines("items.jsonl"))) == (0, "", 3)


def test_a_selector_finds_nothing_in_an_image(crawl, project, site):
    site.routes |= {
        "/": "<title>Home</title><img src=a.png>",
        "/a.png": Reply(b"\x89PNG\x1a", content_type="image/png"),
    }
    run = crawl("titles", "-O", "items.jsonl")
    assert (run.code, run.err) == (0, "")
    assert run.pages["/a.png"]["state"] == "fetched"
    assert [item["title"] for item in project.lines("items.jsonl")] == ["Home"]


def test_an_argument_wins_over_options_and_start_urls(crawl, site):
    assert list(crawl("titles", max_depth=1, url=site.url("/a")).pages) == ["/a", "/b"]
    crawl("titles", max_dept=1).assert_one_line(2, "max_dept", "max_depth")


def test_a_get_request_adds_a_link_that_is_checked(crawl, project, site):
    site.routes["/"] = Reply('{"next": "/hidden"}', content_type="application/json")
    run = crawl("asking", "-O", "items.jsonl", url=site.url(), fail_on="broken")
    assert run.code == 3
    assert [(each["url"], each["referrers"][0]["page"]) for each in run.findings] == [(site.url("/hidden"), site.url())]
    assert project.lines("items.jsonl") == [{"url": site.url(), "class": "JsonResponse"}]
    assert "closed as finished" in run.out


def test_a_page_fails_if_parse_raises_or_its_item_cannot_be_exported(crawl, site):
    site.routes |= {"/": page("/a", "/empty"), "/empty": ""}
    run = crawl("unwritable", "-O", "items.jsonl", url=site.url())
    errors = {each["url"]: (each["error"], each["detail"]) for each in run.json("run.json")["errors"]}
    assert errors[site.url("/a")][0] == "component-error"
    assert errors[site.url("/empty")] == (
        "component-error",
        "Unwritable.parse raised ZeroDivisionError: division by zero",
    )


@pytest.mark.parametrize("export", ["-o", "-O"])
def test_no_item_is_lost_to_sigkill(crawl, project, site, export):
    leaves = [f"/{number}" for number in range(150)]
    site.routes = {"/": page(*leaves)} | dict.fromkeys(leaves, Reply("leaf", delay=0.05))
    command = ("titles", export, "items.jsonl", "-acrawl_id=c")
    process = crawl.start(*command)
    wait_until(lambda: len(site.paths) > 90)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    project("resume", "c", program=SPIDEY).assert_one_line(2, "titles", "crawl_id=c")

    assert crawl(*command).code == 0
    assert {item["url"] for item in project.lines("items.jsonl")} == set(map(site.url, site.routes))
    assert len(site.paths) < len(site.routes) + 80


def test_a_resume_sets_aside_an_export_that_cannot_be_added_to(crawl, project, site):
    site.routes["/a"].delay = 600
    command = ("titles", "-O", "items.json", "-acrawl_id=c")
    process = crawl.start(*command)
    wait_until(lambda: "/a" in site.paths)
    process.terminate()
    project.finish(process).assert_one_line(4, "titles", "crawl_id=c")
    site.routes["/a"].delay = 0
    crawl(*command).assert_one_line(0, "items.1.json")
    titles = [item["title"] for name in ("1.json", "json") for item in json.loads(read(project, f"items.{name}"))]
    assert titles == ["Home", "A", "B"]


def read(project, name):
    return (project.folder / name).read_text()


def test_runspider_gives_the_true_exit_code_and_can_be_quiet(crawl, project, site):
    def code(*arguments):
        return project("runspider", "ours/spiders/own_spiders.py", *arguments).code

    quiet = project("runspider", "ours/spiders/own_spiders.py", "-q")
    assert (quiet.code, quiet.err) == (0, "")
    assert code("-a", f"url=127.0.0.1:{free_port()}") == 1
    assert code("-a", "max_dept=1") == 2
    assert code("-a", "fail_on=broken") == 3


def test_a_signal_pauses_a_spider_that_runs_on_twisteds_reactor(crawl, project, site):
    site.routes["/a"].delay = 600
    process = project.start("runspider", "ours/spiders/own_spiders.py", "-a", "output_dir=o")
    wait_until(lambda: "/a" in site.paths)
    process.terminate()
    run = project.finish(process, "o")
    assert (run.code, run.report["complete"]) == (4, False)


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["parse", "--spider", "spidey", "--nocolour"], "'status': 200"),
        (["parse", "--spider", "titles", "--nocolour"], "'title': 'Home'"),
        (["parse", "--spider", "worker"], "Scraped Items"),
        (["fetch", "--spider", "titles"], "<title>Home</title>"),
        (["shell", "--spider", "titles", "-c", "list(spider.parse(response))"], "'title': 'Home'"),
    ],
)
def test_scrapys_tools_borrow_the_spider_and_start_no_crawl(crawl, project, site, command, printed):
    done = project(*command, site.url(), "-s", "DOWNLOAD_DELAY=0")
    assert printed in done.out
    assert site.paths == ["/"]
    assert not (project.folder / ".spidey").exists()
