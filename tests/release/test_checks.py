"""Checks that 0.1.0 paused, and a nightly series that it began."""

import pytest

from tests.release.scenarios import CHECK, NAMED, NIGHTLY, PAUSED_CHECKS, THIRD_NIGHT_FAILS, edit_overnight
from tests.release.site import HOME, TICKET
from tests.release.snapshots import known_keys, restore, written_json

pytestmark = pytest.mark.xdist_group("release")

WAYS_TO_GO_ON = {"resume": ["resume", "old"], "original-command": [*CHECK, *NAMED]}


def findings(report):
    return sorted(report["results"]["link-checker"], key=lambda finding: finding["url"])


def assert_the_same_findings(report):
    then = findings(written_json("check.report.json"))
    assert report["complete"]
    assert known_keys(findings(report), then) == then


@pytest.mark.parametrize(
    ("name", "way"),
    [
        ("check-in-first-walk", "resume"),
        ("check-in-first-walk", "original-command"),
        ("check-in-second-walk", "resume"),
        ("check-in-externals", "original-command"),
    ],
)
def test_a_paused_check_goes_on_where_it_stopped(project, site, name, way):
    restore(project, name)
    project.spidey(*WAYS_TO_GO_ON[way], *PAUSED_CHECKS[name].secret, code=3)
    assert_the_same_findings(project.json("out/report.json"))

    visits = [hit.visit for hit in site.page_hits]
    answered = written_json(f"{name}.answered.json")
    assert [visit for visit in visits if visit in answered] == []
    # The site has not set the cookie again, so it can only have come from the store.
    assert [f"{HOME}/gate", TICKET] in answered + visits


def test_a_streak_counts_on(project, site):
    restore(project, "nightly")
    edit_overnight(site)
    # Only a link that is broken for exactly the third time gives exit 3.
    project.spidey(*NIGHTLY, *THIRD_NIGHT_FAILS, code=3)

    changes = project.json("latest/changes.json")
    then = written_json("third-night.changes.json")
    for key in ("new", "still_broken", "fixed"):
        assert sorted(changes["links"][key]) == sorted(then["links"][key])
    assert changes["pages"]["removed"] == []
    assert f"{HOME}/members.html" in changes["pages"]["changed"]
    assert f"{HOME}/silk.html" not in changes["pages"]["changed"]
    assert f"{HOME}/silk.html" not in changes["pages"]["added"]


def test_no_known_broken_link_is_new(project, site):
    restore(project, "nightly")
    project.spidey(*NIGHTLY, code=0)
    report = project.json("latest/report.json")
    assert_the_same_findings(report)

    links = project.json("latest/changes.json")["links"]
    broken = [finding["url"] for finding in findings(report) if finding["verdict"] == "broken"]
    assert sorted(links["still_broken"]) == broken
    assert links["new"] == []
    assert links["fixed"] == []
