"""Feeds that release 0.1.0 itself has polled, polled again by today's code."""

import json
import subprocess

import pytest

from tests.news.feeds.documents import article, prose, rss
from tests.news.feeds.newsroom import Newsroom
from tests.site import Reply
from tests.support import ROOT, SPIDEY, environment, outside_data

RELEASE = "ec03100"
RUSSIAN = "Переговоры прошли в дружественной обстановке, и стороны договорились о новой встрече"
# Release 0.1.0 read each of these in another way than today's code does.
MISREAD = (
    {"title": "Caption", "link": "/caption", "description": "Teaser", "media:description": "A photo"},
    {"title": "Why </p> is optional", "content": "No link and no guid."},
    {"title": "Script", "link": "/script", "content": '<p>One</p><script src="x.js"/><p>Two</p>'},
    {"title": "Alert", "content": "North", "pubDate": "Tue, 03 Mar 2020 10:00:00 AEST"},
    {"title": "Alert", "content": "South", "pubDate": "March 3rd, 2020"},
    {"title": "Dated", "link": "/dated", "description": "Teaser", "pubDate": "3 Mar 2020 10:00 SGT"},
    {"title": "Both", "link": "/both", "description": "T", "pubDate": "March 3rd, 2020", "updated": "2020-03-04"},
)
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><author><name>Desk</name></author>
    <entry><title>PDF</title><link type="application/pdf" href="/a.pdf"/><link href="/pdf"/><content>A</content></entry>
    <entry><id>2</id><title>Two</title><author><name>A</name></author><author><name>B</name></author>
      <content>&lt;p&gt;Escaped&lt;/p&gt;</content></entry></feed>"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = folder / "release.tar"
    command = ["git", "archive", "-o", archive, RELEASE, "spidey_project"]
    if subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
        pytest.skip("the release is not in this copy's history")
    subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
    return folder


def run_release(release, news, *arguments):
    command = [*SPIDEY, "feeds", *arguments, "--store", news.store, "--config", "feeds.yaml"]
    env = environment(PYTHONPATH=str(release))
    return subprocess.run(command, cwd=news.spidey.folder, env=env, capture_output=True, check=True).stdout


def assert_an_upgrade_adds_nothing(release, news, site):
    """Return the entries by title, as they are after the first poll. An import of the old export must fare alike."""
    run_release(release, news, "poll", "--once")
    export = run_release(release, news, "export")
    old = [json.loads(line) for line in export.splitlines()]
    assert {entry["format"] for entry in old} == {1}
    for before, entry in zip(old, news.entries(), strict=True):
        assert entry == entry | before | {"format": 2}

    (news.spidey.folder / "old.jsonl").write_bytes(export)
    restored = Newsroom(news.spidey, "sqlite:///restored.db")
    restored("feeds", "import", "old.jsonl")
    for reply in site.routes.values():
        reply.body += b"\n" if isinstance(reply.body, bytes) else "\n"
    for each in news, restored:
        assert "0 failed. Entries new or updated: 0." in each.poll().out
        assert [(entry["key"], entry["revisions"]) for entry in each.entries()] == [(e["key"], []) for e in old]
    return {entry["title"]: entry for entry in news.entries()}


def test_real_feeds(release, local, serve):
    site = serve({f"/{path.name}": Reply(path.read_bytes()) for path in outside_data("feeds").glob("*.xml")})
    local.subscribe(*map(site.url, site.routes), fetch_articles="never")
    entries = assert_an_upgrade_adds_nothing(release, local, site)
    assert all(entry["feed_title"] for entry in entries.values())


def test_what_the_release_misread_is_put_right_with_no_revision(release, news, serve):
    plain = "<rss><channel><item><title>{}</title></item></channel></rss>"
    japanese = '<?xml version="1.0" encoding="ISO-2022-JP"?>' + plain.format("東京の天気")
    site = serve(
        {
            "/rss": rss(*MISREAD),
            "/atom": Reply(ATOM),
            "/json": Reply(json.dumps({"items": [{"id": "1", "title": "JSON", "summary": "<p>Short</p>"}]})),
            "/japanese": Reply(japanese.encode("iso-2022-jp")),
            "/mislabelled": Reply(plain.format(RUSSIAN).encode("cp1251"), content_type="text/xml; charset=utf-8"),
        }
    )
    site.fallback = article(prose("ships"))
    news.subscribe(*map(site.url, site.routes))
    entries = assert_an_upgrade_adds_nothing(release, news, site)
    assert {"Why </p> is optional", "東京の天気", RUSSIAN} <= entries.keys()
    assert prose("ships") in entries["Caption"]["content"]
    assert [entries[title]["content"] for title in ("Script", "Two", "JSON")] == ["One\n\nTwo", "Escaped", "Short"]
    assert (entries["PDF"]["url"], entries["PDF"]["author"]) == (site.url("/pdf"), "Desk")
    assert entries["Dated"]["published"] == "2020-03-03T02:00:00+00:00"
    assert [site.paths.count(path) for path in ("/dated", "/both")] == [1, 1]


def test_an_edit_around_the_upgrade_is_a_revision(release, news, serve):
    item = {"title": "Mayor resigns", "link": "/resigns", "guid": "42", "content": "Quit."}
    site = serve({"/rss": rss(item)})
    news.subscribe(site.url("/rss"))
    run_release(release, news, "poll", "--once")
    site.routes["/rss"] = rss(item | {"title": "Mayor stays", "link": "/stays"})
    news.poll()
    [entry] = news.entries()
    assert entry["revisions"] == [{"title": "Mayor resigns", "content": "Quit.", "seen": None}]
    assert "unknown time" in news("feeds", "show", entry["url"], "--diff").out
