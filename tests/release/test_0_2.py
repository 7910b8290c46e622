"""What release 0.2.0 stored (see record_0_2.py)."""

import json

import pytest

from tests.release.record_0_2 import STORY
from tests.release.scenarios import CHECK, NIGHTLY, edit_overnight
from tests.release.site import HOME, page, rss
from tests.release.snapshots import json_lines, known_keys, restore

pytestmark = pytest.mark.xdist_group("release")


@pytest.fixture
def run(project, spidey):
    """Runs a command in the project's folder, in this process."""
    store = ["--store", project.mongo_url] if project.mongo_url else []
    return lambda *arguments: spidey(*arguments, *store)


def test_checks_baselines_and_mirrors_go_on(project, site, run):
    restore(project, "0.2.0-sites")
    assert run("resume", "old").code == 3
    assert project.json("out/report.json")["complete"]
    assert f"{HOME}/staff.html" not in [hit.url for hit in site.page_hits]
    assert run(*CHECK, "--baseline", "known.txt").code == 0

    edit_overnight(site)
    assert run(*NIGHTLY).code == 3
    links = project.json("latest/changes.json")["links"]
    assert (links["new"], links["fixed"]) == ([f"{HOME}/typo.html"], [f"{HOME}/gone.html"])

    site.routes[f"{HOME}/chain/2"] = page("Edited")
    assert run("mirror", f"{HOME}/chain/0", "copy").code == 0
    assert b"Edited" in project.read("copy/chain/2.html")


def test_entries_revisions_and_alerts_go_on(project, site, run):
    restore(project, "0.2.0-news")
    then = json_lines(project.read("export.jsonl").decode())
    assert known_keys(json_lines(run("feeds", "export").out), then) == then
    found = [len(json.loads(run("search", *query, "--json").out)) for query in (["seven"], ["twelve"], ["tarantula"])]
    assert found == [1, 0, 1]

    # The link moves to https and loses its tracking, which only a migrated store connects with the old one.
    moved = STORY.format(home=HOME.replace("http:", "https:"), number="seven").replace("?utm_source=rss", "")
    site.routes[f"{HOME}/rss.xml"] = rss(moved)
    run("feeds", "poll", "--once")
    now = json_lines(run("feeds", "export").out)
    assert [(each["key"], each["revisions"]) for each in now] == [(each["key"], each["revisions"]) for each in then]
    assert run("search", "silk OR tarantula", "--new", "mine").out == ""
