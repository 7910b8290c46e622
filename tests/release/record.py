"""How the fixtures were made. With `mongod` on the path:

    git worktree add ../release ec03100
    python -m tests.release.record ../release

They stand for stores that users have, so they are never made again to get a test to pass.
"""

import json
import runpy
import sys
import tempfile
import time
from pathlib import Path

from tests.release import snapshots
from tests.release.commands import Project
from tests.release.scenarios import (
    CHECK,
    CRAWL,
    NAMED,
    NIGHTLY,
    PAUSED_CHECKS,
    POLL,
    QUERIES,
    SAVING,
    THIRD_NIGHT_FAILS,
    edit_overnight,
)
from tests.release.site import FEEDS_YAML, HOME, Site


def keep(name, data):
    """Both stores must give the same bytes, so one copy serves."""
    path = snapshots.FIXTURES / "written" / name
    if path.exists():
        assert path.read_bytes() == data, name
    path.write_bytes(data)


def keep_json(name, value):
    keep(name, json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")


def pause(project, site, name, command, held):
    site.hold = held
    with project.running(*command, *NAMED) as process:
        assert site.holding.wait(60)
        # Time for the round's other pages to commit.
        time.sleep(2)
        process.terminate()
        assert process.wait() == 4
    answered = [hit.visit for hit in site.page_hits if hit.status]
    keep_json(f"{name}.answered.json", sorted(answered, key=str))
    snapshots.save(project, name)


def finished(project, site, name):
    project.spidey(*CRAWL, *SAVING, *NAMED)
    keep("saving.report.json", project.read("out/report.json"))
    project.write("status.json", project.spidey("status", "--json"))
    snapshots.save(project, name)


def submitted(project, site, name):
    project.spidey("submit", f"{HOME}/", "--crawl-id", "old")
    snapshots.save(project, name)
    project.spidey(*CRAWL, "--output-dir", "out")
    keep("crawl.report.json", project.read("out/report.json"))


def paused_crawl(project, site, name):
    pause(project, site, name, [*CRAWL, *SAVING], [f"{HOME}/facts.txt", None])


def paused_check(project, site, name):
    held, secret = PAUSED_CHECKS[name]
    pause(project, site, name, [*CHECK, *secret], held)


def nightly(project, site, name):
    project.spidey(*NIGHTLY, *THIRD_NIGHT_FAILS)
    keep("check.report.json", project.read("latest/report.json"))
    project.spidey(*NIGHTLY, *THIRD_NIGHT_FAILS)
    snapshots.save(project, name)
    edit_overnight(site)
    project.spidey(*NIGHTLY, *THIRD_NIGHT_FAILS, code=3)
    keep("third-night.changes.json", project.read("latest/changes.json"))


def feeds(project, site, name):
    project.write("feeds.yaml", FEEDS_YAML)
    project.spidey(*POLL)
    project.spidey("crawl", f"{HOME}/members.html", "--processors", "search-index", *NAMED)
    keep("export.jsonl", project.spidey("feeds", "export").encode())
    keep_json("hits.json", {query: json.loads(project.spidey("search", query, "--json")) for query in QUERIES})
    project.write("feeds.json", project.spidey("feeds", "list", "--json"))
    snapshots.save(project, name)


SCENARIOS = {
    "finished": finished,
    "submitted": submitted,
    "paused-crawl": paused_crawl,
    **dict.fromkeys(PAUSED_CHECKS, paused_check),
    "nightly": nightly,
    "feeds": feeds,
}


def main(release):
    for folder in ("sqlite", "mongo", "written"):
        (snapshots.FIXTURES / folder).mkdir(parents=True)
    replica_set = runpy.run_path(str(release / "scripts/local_cluster.py"))["ReplicaSet"]
    with tempfile.TemporaryDirectory() as scratch, replica_set(Path(scratch), 1) as members:
        for name, scenario in SCENARIOS.items():
            for mongo_url in (None, members.url(name)):
                project = Project(Path(tempfile.mkdtemp(dir=scratch)).resolve(), mongo_url, release)
                assert project.spidey("--version").split() == ["Spidey", "0.1.0"]
                with Site() as site:
                    scenario(project, site, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
