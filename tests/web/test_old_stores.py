"""The reader on what earlier releases stored."""

import json

import pytest

from tests.release.commands import Project
from tests.release.snapshots import restore


@pytest.mark.parametrize("name", ["feeds", "0.2.0-news"])
def test_every_old_story_is_listed_as_unread(name, store_url, start_server, spidey_process, tmp_path):
    project = Project(tmp_path, store_url if store_url.startswith("mongodb") else None)
    restore(project, name)
    store = ["--store", project.mongo_url] if project.mongo_url else []
    server = start_server("--no-poll", "--no-worker", *store)
    entries = [json.loads(line) for line in spidey_process("feeds", "export", *store).out.splitlines()]
    listed = server.get("/news?show=unread").text
    assert entries and all(each["title"] in listed for each in entries)
    assert sum(feed["unread"] for feed in server.get("/api/feeds").json()) == len(entries)
