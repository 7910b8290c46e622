"""How the fixtures of release 0.2.0 were made. With `mongod` on the path:

    git worktree add ../release 738a163
    python -m tests.release.record_0_2 ../release

It needs that release's dependencies. Like those of `record`, they are never made again to get a test to pass.
"""

import runpy
import sys
import tempfile
from pathlib import Path

from tests.release import snapshots
from tests.release.commands import Project
from tests.release.record import pause
from tests.release.scenarios import CHECK, NIGHTLY
from tests.release.site import HOME, Site, rss

STORY = """<item><title>Silk prices</title><link>{home}/news/silk?utm_source=rss</link>
<guid>{home}/news/silk</guid><pubDate>Wed, 04 Mar 2020 09:00:00 GMT</pubDate>
<content:encoded>Prices rose by {number} percent at the weavers' market on Monday.</content:encoded></item>"""


def sites(project, site, name):
    project.spidey(*CHECK, "--baseline", "known.txt", "--update-baseline", "--output-dir", "accepted")
    project.spidey(*NIGHTLY, code=3)
    project.spidey("mirror", f"{HOME}/chain/0", "copy", "--output-dir", "mirrored")
    pause(project, site, name, [*CHECK, "--exclude", "shop"], [f"{HOME}/facts.txt", None])
    # It has the earlier commands' requests too, so it is of no use.
    (snapshots.FIXTURES / "written" / f"{name}.answered.json").unlink()


def news(project, site, name):
    project.spidey("feeds", "add", f"{HOME}/rss.xml")
    for number in ("twelve", "seven"):
        site.routes[f"{HOME}/rss.xml"] = rss(STORY.format(home=HOME, number=number))
        project.spidey("feeds", "poll", "--once")
    project.spidey("search", "silk OR tarantula", "--new", "mine")
    project.write("export.jsonl", project.spidey("feeds", "export"))
    snapshots.save(project, name)


def main(release):
    replica_set = runpy.run_path(str(release / "scripts/local_cluster.py"))["ReplicaSet"]
    with tempfile.TemporaryDirectory() as scratch, replica_set(Path(scratch), 1) as members:
        for scenario in (sites, news):
            for mongo_url in (None, members.url(scenario.__name__)):
                project = Project(Path(tempfile.mkdtemp(dir=scratch)).resolve(), mongo_url, release)
                assert project.spidey("--version").split() == ["Spidey", "0.2.0"]
                with Site() as site:
                    scenario(project, site, f"0.2.0-{scenario.__name__}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
