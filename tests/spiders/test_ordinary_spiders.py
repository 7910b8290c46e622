"""An ordinary spider does here just what it does in a new Scrapy project."""

import json
from collections import Counter
from itertools import pairwise

import pytest

from tests.site import Reply, page, redirect
from tests.spiders.conftest import Project
from tests.support import SCRAPY

QUICK = ("-s", "DOWNLOAD_DELAY=0")
# A new project's consoles would listen on a port.
NO_CONSOLES = ("-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0")


@pytest.fixture
def site(serve, monkeypatch):
    outside = serve(host="127.0.0.2")
    site = serve()
    site.outside = outside
    site.routes = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /private", content_type="text/plain"),
        "/": page("/a", "/a#again", "/old", "/flaky", "/private", "/gone", outside.url(), text="<title>Home</title>"),
        "/a": page("/b", text="<title>A</title>"),
        "/b": page("/c"),
        "/c": page("/"),
        "/old": redirect("/new"),
        "/new": "<title>New</title>",
        "/flaky": Reply(status=503),
        "/sitemap.xml": Reply(f"<urlset><url><loc>{site.url('/c')}</loc></url></urlset>", content_type="text/xml"),
        "/login": Reply("<input name=token value=t1>", headers={"Set-Cookie": "visit=1"}),
        "/session": redirect("/account", 302, **{"Set-Cookie": "member=1"}),
        "/account": lambda hit: f"cookies: {hit.headers['Cookie']}",
    }
    monkeypatch.setenv("SITE", site.origin)
    return site


@pytest.fixture
def ours(project, site):
    project.add_spiders("ours", "ordinary_spiders.py")
    return project


@pytest.fixture
def fresh(tmp_path, site):
    assert Project(tmp_path)("startproject", "fresh").code == 0
    project = Project(tmp_path / "fresh")
    project.add_spiders("fresh", "ordinary_spiders.py")
    return project


def taken(site):
    """The requests since the last call, with all that they carried."""
    hits, site.hits = site.hits, []
    return Counter((hit.method, hit.path, tuple(sorted(hit.headers.items())), hit.body) for hit in hits)


@pytest.mark.parametrize(("spider", "count"), [("tutorial", 6), ("rules", 3), ("listed", 1), ("member", 1)])
def test_the_same_items_and_requests(ours, fresh, site, spider, count):
    results = []
    for project in (fresh, ours):
        assert project("crawl", spider, "-O", "items.jsonl", *QUICK, *NO_CONSOLES).code == 0
        items = sorted(project.lines("items.jsonl"), key=json.dumps)
        results.append((items, taken(site)))
    assert results[1] == results[0]
    assert len(results[1][0]) == count
    assert site.outside.hits == []


def test_every_setting_is_that_of_a_new_project(project_copy, fresh):
    dump = """if True:
        import json, scrapy.utils.project as project
        print(json.dumps(project.get_project_settings().copy_to_dict(), default=str))"""
    theirs, mine = (json.loads(each("-c", dump, program=SCRAPY[:1]).out) for each in (fresh, project_copy))
    assert {name for name in mine if mine[name] != theirs.get(name)} == {
        *("BOT_NAME", "COMMANDS_MODULE", "NEWSPIDER_MODULE", "SETTINGS_MODULE", "SPIDER_MODULES"),
        *("REMOTE_CONTROL_ENABLED", "TELNETCONSOLE_ENABLED"),
        *("SPIDEY_PROCESSORS", "SPIDEY_PROGRESS"),
    }


def test_the_delay_and_autothrottle_act(ours, site):
    done = ours("crawl", "listed", "-s", "AUTOTHROTTLE_ENABLED=1", "-s", "AUTOTHROTTLE_START_DELAY=0")
    # Scrapy varies a delay of one second by up to a half.
    assert min(later.started - earlier.started for earlier, later in pairwise(site.hits)) >= 0.45
    assert "AutoThrottle" in done.err


@pytest.mark.parametrize(("setting", "again"), [("HTTPCACHE_ENABLED=1", []), ("JOBDIR=job", ["/"])])
def test_the_http_cache_and_jobdir_spare_a_second_run(ours, site, setting, again):
    ours("crawl", "rules", "-s", setting, *QUICK)
    assert "/b" in site.paths
    site.hits.clear()
    ours("crawl", "rules", "-s", setting, *QUICK)
    assert site.paths == again


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["shell", "SITE/old", "-c", "response.css('title::text').get()"], "New"),
        (["fetch", "SITE/old"], "<title>New</title>"),
        (["parse", "SITE/a", "--spider", "tutorial", "--nocolour"], "'title': 'A'"),
        (["check", "tutorial"], "Ran 2 contracts"),
        (["runspider", "ours/spiders/ordinary_spiders.py", "-O", "-:jsonl"], "member=1"),
    ],
    ids=lambda value: value[0],
)
def test_scrapys_other_commands(ours, site, command, printed):
    done = ours(*(word.replace("SITE", site.origin) for word in command), *QUICK, "--nolog")
    assert done.code == 0
    assert printed in done.out + done.err


def test_genspider_makes_a_spider_that_runs(project_copy, site):
    assert project_copy("genspider", "made", site.url("/a")).code == 0
    assert project_copy("crawl", "made", *QUICK).code == 0
    assert site.paths == ["/a"]
