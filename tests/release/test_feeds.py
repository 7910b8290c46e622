"""Feed entries that 0.1.0 stored, indexed and exported."""

import json
from urllib.parse import quote

import pytest

from tests.release.scenarios import POLL, QUERIES
from tests.release.site import FEEDS_YAML, HOME, atom, rss
from tests.release.snapshots import json_lines, restore, written, written_json

pytestmark = pytest.mark.xdist_group("release")

# The export's other keys are the poller's own state, and a hit's depend on the ranking.
ENTRY_KEYS = ("url", "feed", "title", "summary", "content", "chunks", "author", "number", "language", "resource_id")
DATE_KEYS = ("published", "updated")
HIT_KEYS = ("url", "title", "published")

NEW_URL = f"{HOME}/news/moult"
NEW_ITEM = f"""<item><title>Moulting time</title><link>{NEW_URL}</link>
<content:encoded>The young ones shed their skins.</content:encoded></item>"""


def picked(rows, keys):
    return [{key: row[key] for key in keys} for row in sorted(rows, key=lambda row: row["url"])]


def assert_the_same_entries(entries):
    then = json_lines(written("export.jsonl"))
    assert picked(entries, ENTRY_KEYS + DATE_KEYS) == picked(then, ENTRY_KEYS + DATE_KEYS)
    assert [entry["url"] for entry in entries if entry.get("revisions")] == []


def assert_the_same_hits(hits, query):
    assert picked(hits, HIT_KEYS) == picked(written_json("hits.json")[query], HIT_KEYS)


def assert_a_poll_adds_only_the_new_item(project, site):
    # Both feeds change, so that their old items are read again and not passed over after a 304.
    site.routes[f"{HOME}/rss.xml"] = rss(NEW_ITEM)
    site.routes[f"{HOME}/atom.xml"] = atom("<!-- written again -->")
    project.spidey(*POLL)
    entries = json_lines(project.spidey("feeds", "export"))
    assert [entry["title"] for entry in entries if entry["url"] == NEW_URL] == ["Moulting time"]
    assert_the_same_entries([entry for entry in entries if entry["url"] != NEW_URL])


def test_old_entries_are_found_and_listed(project, site):
    restore(project, "feeds")
    assert_the_same_hits(json.loads(project.spidey("search", "bridge", "--json")), "bridge")
    with project.serving("--no-worker") as web:
        for query in QUERIES:
            assert_the_same_hits(web.json(f"/api/search?q={quote(query)}"), query)
        keys = ("url", "entries")
        assert picked(web.json("/api/feeds"), keys) == picked(project.json("feeds.json"), keys)
    assert site.hits == []


def test_the_next_poll_adds_no_duplicate_and_no_revision(project, site):
    restore(project, "feeds")
    assert_a_poll_adds_only_the_new_item(project, site)


def test_an_export_imports_whole(project, site):
    project.write("feeds.yaml", FEEDS_YAML)
    project.write("export.jsonl", written("export.jsonl").decode())
    project.spidey("feeds", "import", "export.jsonl")
    assert_the_same_entries(json_lines(project.spidey("feeds", "export")))
    assert_the_same_hits(json.loads(project.spidey("search", "tarantula", "--json")), "tarantula")
    assert_a_poll_adds_only_the_new_item(project, site)
